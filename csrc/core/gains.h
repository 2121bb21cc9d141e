/* Macchi and Moreau's automatic gain control, eq. 22 and 23. */
#ifndef CBSS_GAINS_H
#define CBSS_GAINS_H

#include "number.h"

static inline void track_gains(size_t n, real step, const num *restrict y, real *restrict gamma,
                               real *restrict lambda) {
    FOR(i, n) {
        gamma[i] += step * (1 - power(y[i]));
        lambda[i] = root(gamma[i]);
    }
}

#endif
