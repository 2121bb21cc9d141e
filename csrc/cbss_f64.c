/* The recursions for double samples. */
#define CBSS_TYPE _f64
#define CBSS_BITS 64
#define CBSS_COMPLEX 0
#include "core/stream.h"
