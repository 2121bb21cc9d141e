/* The scores of complex sources. */
#define CBSS_TYPE _c64
#define CBSS_BITS 32
#define CBSS_COMPLEX 1
#include "energy.h"
