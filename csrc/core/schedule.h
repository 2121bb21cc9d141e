/* The step and the signs of the safe recursions that climb a fourth-order contrast. */
#ifndef CBSS_SCHEDULE_H
#define CBSS_SCHEDULE_H

#include "course.h"

enum {
    NIMBLE = 4,    /* |y|^4 is forgotten this much sooner, as the first outputs are far too loud */
    POOLING = 512, /* samples until an output's own kurtosis begins to outweigh that of all */
};

/* A step, kept apart so that bounding it costs no second division. */
typedef struct {
    real above, below;
} fraction;

/* More channels make a gradient noisier: `crowding` starts the step that much lower, and leaves
 * its tail as it is. */
static inline fraction falling_step(schedule set, lesson l, scalar crowding) {
    real halving = PARTS * *set.halving; /* complex sources have about half the kurtosis */
    return (fraction){l.weight * (*set.step * halving), crowding * halving + l.age};
}

static inline void tails_start(size_t n, schedule set, tails t) {
    *t.pooled = ONE;
    FOR(i, n) t.signs[i] = pick(*set.kurtosis_sign == 0, -ONE, *set.kurtosis_sign);
}

/* The |y|^4 that a bounded step can take for usual. It grows fast, since all that a sparse source
 * has to show is in its largest values. */
static inline real generous_fourth(tails t) { return K(0.5) * (*t.pooled * *t.pooled); }

/* Follows each output's mean of |y|^4, with the weight `trust` for this sample.
 * Taking a multiple of |y|^2 - 1 from it cancels the effect of an error in the gain. */
static inline void track_tails(size_t n, tails t, real rate, real trust, const num *z) {
    rate = smaller(K(NIMBLE) * rate, ONE) * trust;
    const scalar twice = 2 * GAUSSIAN_FOURTH_MOMENT;
    VECTORISED
    FOR(i, n) t.fourth[i] += rate * (power(z[i]) * (power(z[i]) - twice) + twice - t.fourth[i]);
}

/* The factors p of the nonlinearity p y. A Gaussian's share cancels between outputs of one sign.
 * Between others it would add noise, and spread a sub-Gaussian source into a silent output. */
static inline void signed_powers(size_t n, tails t, const num *z, real *p) {
    FOR(i, n) p[i] = t.signs[i] * (power(z[i]) - GAUSSIAN_FOURTH_MOMENT);
}

/* Gives each output its sign of kurtosis, after `seen` samples. At first they go by all outputs
 * together, which is less noisy. */
static inline void review_tails(size_t n, const front *f, schedule set, tails t, mask due,
                                real seen) {
    if (!any(due)) return;
    mask noise = has_risen(f->guard, due);
    FOR(i, n) noise &= looks_gaussian(t.fourth[i], ONE, splat(SLIGHT));
    start_over(f, noise);

    const real pooled = total(n, t.fourth) * K(1. / n);
    const real pooling = K(POOLING) / larger(seen, splat(POOLING));
    *t.pooled = pick(due, larger(pooled, ONE), *t.pooled);
    FOR(i, n) {
        mask heavy = t.fourth[i] + pooling * (pooled - t.fourth[i]) > GAUSSIAN_FOURTH_MOMENT;
        real sign = pick(*set.kurtosis_sign == 0, pick(heavy, ONE, -ONE), *set.kurtosis_sign);
        t.signs[i] = pick(due, sign, t.signs[i]);
    }
}

#endif
