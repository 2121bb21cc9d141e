/* The recursions for float samples. */
#define CBSS_TYPE _f32
#define CBSS_BITS 32
#define CBSS_COMPLEX 0
#include "core/stream.h"
