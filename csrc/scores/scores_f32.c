/* The scores of real sources. */
#define CBSS_TYPE _f32
#define CBSS_BITS 32
#define CBSS_COMPLEX 0
#include "energy.h"
