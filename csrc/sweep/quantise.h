/* Fixed-point words, for the input and for the adapted coefficients of any recursion. */
#ifndef CBSS_QUANTISE_H
#define CBSS_QUANTISE_H

#include "../core/number.h"

/* To the nearest whole number, ties to even. */
static inline real nearest(real a) {
    const scalar whole = 1 / SCALAR_EPSILON; /* from here on there are no fractions */
    real shift = pick(a < 0, splat(-whole), splat(whole));
    return pick(absolute(a) < whole, (a + shift) - shift, a);
}

/* Rounds to multiples of format[0], and saturates at -format[1] and one step below format[1]. */
static inline void quantise(size_t count, const real format[2], real *values) {
    const real step = format[0], range = format[1], inverse = 1 / step;
    FOR(i, count) {
        real held = smaller(range - step, larger(-range, nearest(values[i] * inverse) * step));
        values[i] = pick(step > 0, held, values[i]);
    }
}

#endif
