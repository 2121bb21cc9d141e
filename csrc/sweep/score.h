/* How well a demixing matrix separates. */
#ifndef CBSS_SCORE_H
#define CBSS_SCORE_H

#include "../core/matrix.h"

/* The sum of a row or column of powers over its largest, less one. The largest never enters the
 * sum, so that small results keep their digits. */
static inline real leakage(size_t n, const real *powers, size_t stride, real if_empty) {
    real top = powers[0], rest = ZERO;
    for (size_t j = 1; j < n; j++) {
        rest += smaller(powers[j * stride], top);
        top = larger(powers[j * stride], top);
    }
    return pick(top > 0, rest / top, if_empty);
}

/* Macchi and Moreau's eq. 32, its second sum taken over column maxima. */
static inline real separation_index(size_t n, const real *powers) {
    real sum = ZERO;
    FOR(i, n) sum += leakage(n, powers + i, n, splat(K(n - 1)));
    FOR(k, n) sum += leakage(n, powers + k * n, 1, ZERO);
    return K(0.5) * sum;
}

#endif
