/* Joint diagonalisation of complex matrices. */
#define CBSS_TYPE _c128
#define CBSS_BITS 64
#define CBSS_COMPLEX 1
#include "../core/build.h"
#include "jacobi.h"
#include "regress.h"

const cbss_joint EXPORTED(cbss_joint) = {rotate, regress};
