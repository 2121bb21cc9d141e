/* The sweep for double samples. */
#define CBSS_TYPE _f64
#define CBSS_BITS 64
#define CBSS_COMPLEX 0
#define CBSS_LANES
#include "run.h"
