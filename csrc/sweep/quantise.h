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

/* Rounds to multiples of format[0], and saturates at -format[1] and one step below format[1].
 * Returns the lanes in which it did saturate. */
static inline mask quantise(size_t count, const real format[2], real *values) {
    mask saturated = NONE;
    const real step = format[0], range = format[1], inverse = 1 / step;
    FOR(i, count) {
        const real rounded = nearest(values[i] * inverse) * step;
        saturated |= (rounded > range - step) | (rounded < -range);
        values[i] = pick(step > 0, smaller(range - step, larger(-range, rounded)), values[i]);
    }
    return saturated & (step > 0);
}

#endif
