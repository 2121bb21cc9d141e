/* What stands between the input and every safe recursion. It guarantees that
 *
 *   the recursion learns from centred outputs of bounded size and steady level;
 *   the gain from any channel to any output is bounded, so the matrix stays invertible;
 *   outputs that stay too loud are cut, and outputs that stay too quiet keep the steps large;
 *   nothing is learnt from silence, or while too few channels move.
 *
 * It knows a channel only by how far that usually moves between samples, so units do not matter.
 * guard_step runs before the recursion learns from a sample, and guard_review, in review.h, after.
 */
#ifndef CBSS_GUARD_H
#define CBSS_GUARD_H

#include "centring.h"
#include "pause.h"

enum {
    GROSS = 3,      /* a spike this many times SPIKE adds to the strain; a smaller one eases it */
    RUN = 2,        /* more strain than this is a run of spikes, from which nothing is learnt */
    MOST_SWAY = 64, /* usual samples that one may count for in a fourth-order term */
};

/* Input is held within this many usual moves of its mean, so that no output can overflow. */
#define REACH (DEEPEST_CUT * RANGE)

/* Smaller input counts as zero, so that no gain can overflow. */
#define TINY (SCALAR_MIN / (SCALAR_EPSILON * SCALAR_EPSILON))

typedef struct {
    mask usable; /* it is no repeat, and enough channels move */
    real age;    /* before this sample */
    real oldest; /* that the age can get */
    real fit;    /* the factor that brought a spike down to SPIKE */
    real top;    /* the peak of what is learnt from */
    real weight; /* of this sample; less for a fault and in a pause, and 0 if there is no lesson */
    real rate;   /* for running averages, with the weight in it */
} lesson;

static inline void guard_start(size_t n, const front *f) {
    *f->guard.level = *f->guard.damping = *f->guard.attention = *f->guard.pace = ONE;
    centring_start(n, f->centring);
}

static inline num within_reach(const front *f, size_t channel, num u) {
    return clamp(u, REACH * f->guard.usual_move[channel]);
}

static inline num centred(const front *f, size_t channel, num x) {
    return within_reach(f, channel, sub(x, f->centring.mean[channel]));
}

/* The factor that brings a peak down to at most SPIKE. */
static inline real spike_fit(real top) {
    return RARELY(any(top > K(SPIKE))) ? K(SPIKE) / larger(top, splat(SPIKE)) : ONE;
}

/* The weight in a fourth-order term of a sample with the peak `top`, if |y|^4 is `usual`. */
static inline real fourth_order_trust(real top, real usual) {
    const real most = K(MOST_SWAY) * usual, found = (top * top) * (top * top);
    return RARELY(any(found > most)) ? most / larger(found, most) : ONE;
}

/* A spike that shows in several channels may be all there is of a sparse source, and counts in
 * full. One in a single channel is a fault, and counts for less the larger it is. */
static inline real spike_weight(size_t n, guard g, const num *u, real fit) {
    real top = ZERO, rest = ZERO;
    FOR(i, n) {
        real size = extent(u[i]) / larger(g.usual_move[i], splat(TINY));
        rest = larger(smaller(size, top), rest);
        top = larger(size, top);
    }
    return larger(smaller(K(SPIKE) * rest / larger(top, ONE), ONE), fit);
}

/* Pulses that are too rare to hold the gains down would leave the noise between them at unit power,
 * where it rules the fit. So what a sparse source's spike loses to the limit, up to a gross one,
 * comes off the overall gain. An outlier can do no more harm than that. Once the outputs have one
 * source's power too much between them, the spikes are not rare, and the recursion sees to them. */
static inline void make_room(size_t n, const front *f, mask sparse, real top) {
    const scalar gross = K(GROSS * SPIKE);
    const real counted = smaller(top, splat(gross)), lost = counted * counted - K(SPIKE * SPIKE);
    const real rate = K(2. / n) / (*f->guard.age + gross * gross);
    const mask rare = total(n, f->guard.shortfall) > -1;
    rescale(n, f, 1 / root(1 + when(sparse & rare, rate * lost)));
}

/* The weight of a sample that is a spike, or follows some. */
static inline real weigh_spike(size_t n, const front *f, const num *u, real counted, real top) {
    const guard g = f->guard;
    const real fit = spike_fit(top), own = spike_weight(n, g, u, fit);
    *g.strain = larger(*g.strain + (counted - K(GROSS) * (counted * fit)), ZERO);
    const real weight = when(*g.strain <= K(RUN), counted * own * *g.attention);
    const mask sparse = (weight > 0) & (own == 1) & (fit < 1);
    make_room(n, f, sparse, top);
    return larger(when(sparse, 1 - fit), weight); /* it is no part of a pause */
}

/* A channel's first gain and mean come from its closest pair of successive values, which a spike
 * cannot be part of. The first move is from the silence before the stream, and is overwritten. */
static inline void measure_channels(size_t n, const front *f, const num *x) {
    const guard g = f->guard;
    *g.measured = ZERO;
    FOR(i, n) {
        real move = extent(sub(x[i], g.last[i]));
        mask counts = (move >= TINY) & (g.moves[i] < K(FIRST_MOVES));
        mask closest = counts & ((move < g.usual_move[i]) | (g.moves[i] < 2));
        g.usual_move[i] = pick(closest, move, g.usual_move[i]);
        AT(f->M, i, i) = pick_num(closest, as_num(1 / larger(move, splat(TINY))), AT(f->M, i, i));
        centring_guess(f->centring, i, closest, x[i]);
        g.moves[i] += when(counts, ONE);
        *g.measured += when(g.moves[i] == K(FIRST_MOVES), ONE);
    }
}

/* Writes the centred input u, the output y, and the version z of M u to learn from. At least
 * `needed` channels must move. */
static ALWAYS_INLINE lesson guard_step(size_t n, const front *f, real *work, size_t needed,
                                       real memory, const num *input, num *restrict u,
                                       num *restrict y, num *restrict z) {
    const guard g = f->guard;
    num *x = take(&work, n);
    VECTORISED
    FOR(i, n) {
        x[i] = pick_num(extent(input[i]) < TINY, as_num(ZERO), input[i]);
        u[i] = centred(f, i, x[i]);
    }
    num *w = f->Qt ? take(&work, n) : y;
    through(n, f, u, w);
    if (f->Qt) apply_transposed(n, f->Qt, w, y);

    mask fresh = NONE;
    for (size_t i = 0; i < n && any(negated(fresh)); i++) fresh |= extent(sub(x[i], g.last[i])) > 0;
    const real counted = when(fresh & (*g.measured >= K(needed)), ONE);
    if (RARELY(any(*g.measured < K(n)))) measure_channels(n, f, x);

    const real top = peak(n, w), fit = spike_fit(top), share = counted * fit, damping = *g.damping;
    VECTORISED
    FOR(i, n) {
        g.travel[i] += extent(sub(x[i], g.last[i]));
        g.last[i] = x[i];
        g.sum[i] = add(g.sum[i], scale(share, u[i]));
        g.power[i] += counted * power(scale(fit, y[i]));
        z[i] = scale(damping, sub(scale(fit, w[i]), f->centring.residue[i]));
    }
    if (RARELY(any(is_quiet(g)))) listen(n, g, counted, z);
    *g.count += counted;
    *g.weight += share;
    real weight = share * *g.attention;
    if (RARELY(any((top > K(SPIKE)) | (*g.strain > 0))))
        weight = weigh_spike(n, f, u, counted, top);

    const real age = *g.age, oldest = smaller(memory, splat(OLDEST));
    *g.age = smaller(age + counted * *g.pace, oldest);
    const mask usable = fresh & (*g.held == 0);
    const real rate = weight * (2 / (age + K(2 * n)));
    return (lesson){usable, age, oldest, fit, damping * fit * top, weight, rate};
}

#endif
