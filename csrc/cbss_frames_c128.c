/* The frame accumulator for complex double samples. */
#define CBSS_TYPE _c128
#define CBSS_BITS 64
#define CBSS_COMPLEX 1
#include "core/frames.h"
