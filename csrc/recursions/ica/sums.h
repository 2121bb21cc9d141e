/* The weighted sums that one step of OnlineICA is made from. */
#ifndef CBSS_ICA_SUMS_H
#define CBSS_ICA_SUMS_H

#include "../../core/review.h"

/* The soft nonlinearity is y / sqrt(SOFTNESS + |y|^2): a sign, with its corner rounded. */
#define SOFTNESS K(0.15)

/* Per output, the means of |y|^2; of f y* and |f|^2 for the soft f; of its f'; of the same two
 * products for the cubic; and, if complex, of y^2. An innovation has the first four. */
enum { POWER, SOFT_Y, SOFT_POWER, SOFT_SLOPE, CUBIC_Y, CUBIC_POWER, SQUARE_RE, SQUARE_IM };
enum { MOMENTS = CBSS_MOMENTS(PARTS), INNOVATION_MOMENTS = CBSS_SOFT_MOMENTS };

typedef struct {
    real gain, slope; /* f / y and f', each times the weight */
} softened;

/* Adds a sample of power p to the first four sums of its output, which lie n apart. */
static ALWAYS_INLINE softened add_soft(size_t n, real weight, real p, real *restrict sums) {
    const real soft = 1 / root(SOFTNESS + p), soft_power = p * (soft * soft), gain = weight * soft;
    const real slope = gain * (1 - soft_power * K(1. / PARTS));
    sums[POWER * n] += weight * p;
    sums[SOFT_Y * n] += gain * p;
    sums[SOFT_POWER * n] += weight * soft_power;
    sums[SOFT_SLOPE * n] += slope;
    return (softened){gain, slope};
}

/* Adds to E[y y^H], E[f y^H], E[f'_i |y_k|^2] and the moments. */
static inline void gather_outputs(size_t n, online_ica s, real *work, real weight, const num *y) {
    num *weighted_y = take(&work, n), *weighted_f = take(&work, n);
    real *slope = take_reals(&work, n), *sums = s.moment_sums;
    VECTORISED
    FOR(i, n) {
        const softened soft = add_soft(n, weight, power(y[i]), sums + i);
        num cubic = scale(power(y[i]), y[i]);
#if CBSS_COMPLEX
        /* Less E[y^2] y*, it measures the true kurtosis of sources that are not circular. */
        num square = {s.moments[SQUARE_RE * n + i], s.moments[SQUARE_IM * n + i]};
        cubic = sub(cubic, mul_conj(square, y[i]));
        square = mul(y[i], y[i]);
        sums[SQUARE_RE * n + i] += weight * square.re;
        sums[SQUARE_IM * n + i] += weight * square.im;
#endif
        const num weighted_cubic = scale(weight, cubic);
        sums[CUBIC_Y * n + i] += inner(weighted_cubic, y[i]);
        sums[CUBIC_POWER * n + i] += inner(weighted_cubic, cubic);
        slope[i] = soft.slope;
        weighted_y[i] = scale(weight, y[i]);
        weighted_f[i] = pick_num(s.cubic[i] > 0, weighted_cubic, scale(soft.gain, y[i]));
    }
    FOR(k, n) {
        const num y_k = y[k];
        const real p = power(y_k);
        VECTORISED
        FOR(i, n) {
            AT(s.yy, i, k) = add(AT(s.yy, i, k), mul_conj(weighted_y[i], y_k));
            AT(s.fy, i, k) = add(AT(s.fy, i, k), mul_conj(weighted_f[i], y_k));
            AT(s.slope_sums, i, k) += slope[i] * p;
        }
    }
    *s.weight += weight;
}

/* With e the outputs' innovations at unit power, adds to E[g e^H] and the moments of e. As
 * g = f(e) - E[f'] e has a mean slope of zero, Gaussian noise does not bias it. */
static inline void gather_innovations(size_t n, online_ica s, real *work, real weight, real gain,
                                      const num *innovation) {
    num *e = take(&work, n), *g = take(&work, n);
    apply(n, s.B, innovation, e);
    FOR(i, n) e[i] = scale(gain * s.innovation_gains[i], e[i]);
    const real fit = spike_fit(peak(n, e));
    VECTORISED
    FOR(i, n) {
        e[i] = scale(fit, e[i]);
        const softened soft = add_soft(n, weight, power(e[i]), s.innovation_sums + i);
        g[i] = scale(soft.gain - weight * s.innovation_moments[SOFT_SLOPE * n + i], e[i]);
    }
    add_outer(n, g, e, s.ge);
}

#endif
