/* Joint diagonalisation of real matrices. */
#define CBSS_TYPE _f64
#define CBSS_BITS 64
#define CBSS_COMPLEX 0
#include "../core/build.h"
#include "jacobi.h"
#include "regress.h"

const cbss_joint EXPORTED(cbss_joint) = {rotate, regress};
