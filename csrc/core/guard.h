/* What the safe recursions share: centring, scaling, a limit on spikes, and the clock that makes
 * steps fall. Nothing here mixes channels, so it does not whiten.
 */
#ifndef CBSS_GUARD_H
#define CBSS_GUARD_H

#include "state.h"

enum {
    FIRST_MOVES = 4, /* changes a channel must show before its scale is known */
    SPIKE = 8,       /* outputs have unit power; a recursion learns from none above this */
    SETBACK = 64,    /* samples of age that a spike costs, so a new level is learnt quickly */
};

/* Past this age, updates would drown in rounding. */
#define OLDEST K(1 / (32 * SCALAR_EPSILON))

static inline num without_subnormals(num a) {
    return pick_num(extent(a) < SCALAR_MIN, as_num(ZERO), a);
}

/* u = gain (x - mean) */
static inline void guard_centre(size_t n, guard g, const num *x, num *restrict u) {
    FOR(i, n) u[i] = scale(g.gain[i], sub(x[i], g.mean[i]));
}

/* A channel's first scale and mean come from its closest pair of successive values, which a
 * spike cannot be part of. A scale that is too small is mended within a few samples. */
static inline void guard_measure(size_t n, size_t needed, guard g, const num *x) {
    mask waiting = *g.ready == 0;
    real measured = ZERO;
    FOR(i, n) {
        real move = extent(sub(x[i], g.last[i]));
        mask counts = waiting & (move >= SCALAR_MIN) & (g.moves[i] < K(FIRST_MOVES));
        real gain = when(counts, 1 / pick(counts, move, ONE));
        g.mean[i] = pick_num(gain > g.gain[i], x[i], g.mean[i]);
        g.gain[i] = larger(gain, g.gain[i]);
        g.moves[i] += when(counts, ONE);
        measured += when(g.moves[i] == K(FIRST_MOVES), ONE);
    }
    *g.ready = when(measured >= K(needed), ONE);
}

typedef struct {
    mask fresh; /* not a repeat */
    mask live;  /* fresh, and the guard is ready */
} admission;

/* Writes the centred, scaled sample to u, and tells whether there is anything to learn from it.
 * A repeat of the previous sample teaches nothing, so digital silence leaves the state alone. */
static inline admission guard_admit_some(size_t n, size_t needed, guard g, real *work,
                                         const num *input, num *restrict u) {
    num *x = take(&work, n);
    FOR(i, n) x[i] = without_subnormals(input[i]);
    guard_centre(n, g, x, u);
    real move = ZERO;
    FOR(i, n) move = larger(extent(sub(x[i], g.last[i])), move);
    admission sample = {move > 0, (move > 0) & (*g.ready > 0)};
    if (any(*g.ready == 0)) guard_measure(n, needed, g, x);
    copy(n, x, g.last);
    return sample;
}

static inline admission guard_admit(size_t n, guard g, real *work, const num *x, num *restrict u) {
    return guard_admit_some(n, n, g, work, x, u);
}

/* Shrinks y to at most SPIKE, keeping its direction, and returns the factor. */
static inline real limit_spike(size_t n, const num *y, num *restrict limited) {
    real top = peak(n, y), factor = ONE;
    copy(n, y, limited);
    if (any(top > K(SPIKE))) {
        factor = K(SPIKE) / larger(top, splat(SPIKE));
        FOR(i, n) limited[i] = scale(factor, y[i]);
    }
    return factor;
}

/* Updates the mean and the age, and returns the rate for running averages. */
static inline real guard_learn(size_t n, guard g, mask live, real memory, real spike_factor) {
    real rate = when(live, 2 / (*g.age + K(2 * n)));
    real pull = rate * spike_factor;
    FOR(i, n) g.mean[i] = add(g.mean[i], scale(pull, sub(g.last[i], g.mean[i])));
    real age = *g.age + when(live, pick(spike_factor < 1, splat(-SETBACK), ONE));
    *g.age = smaller(larger(age, ZERO), smaller(memory, splat(OLDEST)));
    return rate;
}

/* More channels make a gradient noisier: `crowding` starts the step that much lower, and leaves
 * its tail as it is. */
static inline real falling_step(schedule set, guard g, mask live, scalar crowding) {
    real halving = PARTS * *set.halving; /* complex sources have about half the kurtosis */
    return when(live, *set.step * halving / (crowding * halving + *g.age));
}

/* Any mixture of sources that share a sign of kurtosis has that sign too. Taking a multiple of
 * |y|^2 - 1 from |y|^4 cancels the effect of an error in the gains. */
static inline real kurtosis_sign(size_t n, schedule set, guard g, real rate, const num *y) {
    real sum = ZERO;
    FOR(i, n) sum += power(y[i]) * (power(y[i]) - 2 * GAUSSIAN_FOURTH_MOMENT);
    /* It forgets sooner than the other averages, since the first outputs are far from unit power.
     */
    *g.fourth +=
        smaller(4 * rate, ONE) * ((sum * (1 / K(n)) + 2 * GAUSSIAN_FOURTH_MOMENT) - *g.fourth);
    real found = pick(*g.fourth > GAUSSIAN_FOURTH_MOMENT, ONE, -ONE);
    return pick(*set.kurtosis_sign == 0, found, *set.kurtosis_sign);
}

/* Turns a demixing matrix for u into one for x - mean. */
static inline void guard_demixing(size_t n, guard g, const num *for_u, num *B, num *mean) {
    FOR(k, n)
        FOR(i, n) AT(B, i, k) = scale(g.gain[k], AT(for_u, i, k));
    copy(n, g.mean, mean);
}

#endif
