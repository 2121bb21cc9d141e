/* Tells a pause, in which only noise is heard, from a signal that has become quiet.
 *
 * A quiet signal must be followed, and noise must not be: it would fill the outputs and undo what
 * was learnt. Noise is steady and Gaussian in every output, which is just what no recursion can
 * learn from.
 */
#ifndef CBSS_PAUSE_H
#define CBSS_PAUSE_H

#include "front.h"

enum {
    RISEN = 4,             /* times the usual power; a quiet passage is as far below it */
    SHORTEST_PAUSE = 1024, /* the gain may go on rising between the pulses of a sparse source */
    LONGEST_PAUSE = 16,    /* times all that came before, since a signal may look like noise */
};

/* An excess kurtosis that chance and the jitter of a gain can give. */
#define SLIGHT K(0.4)

/* Over the root of the count, four standard errors of a Gaussian's excess kurtosis. */
#define KURTOSIS_CHANCE K(20)

/* Whether the mean of |y|^4 is within `slack` of that of a Gaussian with this power. Complex
 * signals stray half as far from it, whether by chance or by their nature. */
static inline mask looks_gaussian(real fourth, real power, real slack) {
    const real square = power * power;
    return absolute(fourth - GAUSSIAN_FOURTH_MOMENT * square) < slack * K(1. / PARTS) * square;
}

static inline mask is_quiet(guard g) { return K(RISEN) * *g.level < 1; }

static inline void listen(size_t n, guard g, real counted, const num *z) {
    const real weight = when(is_quiet(g), counted);
    *g.quiet_count += weight;
    FOR(i, n) {
        const real p = weight * power(z[i]);
        g.quiet_power[i] += p, g.quiet_fourth[i] += p * p;
    }
}

/* A gain that rises would pass for heavy tails. */
static inline void rescale_quiet(size_t n, guard g, real gain) {
    const real square = gain * gain;
    FOR(i, n) g.quiet_power[i] *= square, g.quiet_fourth[i] *= square * square;
}

/* The lanes in a pause. A passage begins anew when the level is far below that of its loud part. */
static inline mask review_pause(size_t n, const front *f, mask due) {
    const guard g = f->guard;
    if (!any(*g.quiet_count > 0)) return NONE;
    const real steady_fourth = GAUSSIAN_FOURTH_MOMENT * *g.level * total(n, g.quiet_power);
    const mask steady = K(RISEN) * steady_fourth > total(n, g.quiet_fourth);
    const mask goes_on = negated(due) | (is_quiet(g) & steady);

    const real count = when(goes_on, *g.quiet_count), each = 1 / larger(count, ONE);
    const real longest = K(LONGEST_PAUSE) * (*f->centring.seen - count);
    const real slack = K(0.5) * SLIGHT + KURTOSIS_CHANCE * root(each);
    mask noise = (count >= K(SHORTEST_PAUSE)) & (count < longest);
    *g.quiet_count = count;
    FOR(i, n) {
        g.quiet_power[i] = when(goes_on, g.quiet_power[i]);
        g.quiet_fourth[i] = when(goes_on, g.quiet_fourth[i]);
        noise &= looks_gaussian(each * g.quiet_fourth[i], each * g.quiet_power[i], slack);
    }
    return noise;
}

#endif
