/* One second-order predictor for all channels. A filter that they share leaves the mixture as it
 * is, and its error, the innovation, can be far from Gaussian where the signal is close to it.
 */
#ifndef CBSS_ICA_PREDICTOR_H
#define CBSS_ICA_PREDICTOR_H

#include "../../core/review.h"

enum {
    MOST_REDUNDANCY = 32, /* bounds how long OnlineICA stays young */
    WHITE_PRIOR = 4,      /* samples of white noise that the predictor is taken to have seen */
};

/* The predictor allows for this much white noise, so that it does not whiten down to rounding. */
#define PREDICTION_FLOOR K(1. / 256)

/* A redundancy below this counts as 1: the innovation is too like the signal to be worth its cost.
 */
#define COLOURED K(2)

/* Writes the innovation of the input u. z is its output. */
static inline void predict(size_t n, predictor p, lesson l, const num *u, const num *z,
                           num *restrict innovation) {
    VECTORISED
    FOR(i, n) {
        const num outputs[] = {z[i], p.past_outputs[i], p.past_outputs[n + i]};
        FOR(lag, 3) AT(p.lags, i, lag) += l.rate * (inner(z[i], outputs[lag]) - AT(p.lags, i, lag));
        num now = scale(l.fit, u[i]), *past = p.past_inputs + i;
        innovation[i] = sub(now, add(scale(p.taps[0], past[0]), scale(p.taps[1], past[n])));
        past[n] = past[0], past[0] = now;
        p.past_outputs[n + i] = outputs[1], p.past_outputs[i] = outputs[0];
    }
}

static inline real reflection(real ratio) {
    return smaller(larger(ratio, splat(PREDICTION_FLOOR - 1)), splat(1 - PREDICTION_FLOOR));
}

/* Levinson's recursion. */
static inline void fit_predictor(size_t n, predictor p, mask due, real age) {
    const real r[] = {total(n, p.lags), total(n, p.lags + n), total(n, p.lags + 2 * n)};
    const real level = r[0] * (1 + PREDICTION_FLOOR + K(WHITE_PRIOR) / (age + 1)) + SCALAR_EPSILON;
    const real first = reflection(r[1] / level), first_left = 1 - first * first;
    const real second = reflection((r[2] - first * r[1]) / (level * first_left));
    const real left = first_left * (1 - second * second);
    p.taps[0] = pick(due, first * (1 - second), p.taps[0]);
    p.taps[1] = pick(due, second, p.taps[1]);
    const real found = smaller(2 / left - 1, splat(MOST_REDUNDANCY));
    *p.redundancy = pick(due, pick(found > COLOURED, found, ONE), *p.redundancy);
}

#endif
