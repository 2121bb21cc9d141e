/* What the guard does every few samples. */
#ifndef CBSS_REVIEW_H
#define CBSS_REVIEW_H

#include "guard.h"

enum {
    PERIOD = 32, /* samples between reviews */
    SLOWEST = 8, /* how many times slower the clock runs while a direction is lacking */

    /* Runs of gross spikes are ridden out for this share of the time, and at most so long. */
    PATIENCE_SHARE = 128,
    MOST_PATIENCE = 256,

    DEAF_SHARE = 4, /* an output may be deaf for this part of the stream; talkers pause for less */
};

/* The share of its usual power under which an output is silent. */
#define HEARD K(1. / 8)

/* The outputs' power may stray by this factor before that is taken for a change of level. */
#define STEADY K(1.25)

/* A passage may be this much quieter, and still count in full. */
#define SUBDUED K(1.5)

typedef struct {
    mask due;
    real weight; /* of the block; 0 in the other lanes */
    real each;   /* 1 over the count of its samples */
    real rate;   /* of running averages, for the whole block */
    real power;  /* of an average output, with spikes fitted */
} review;

/* How much further than usual the channels moved. */
typedef struct {
    real least, mean;
} rise;

static inline real block_rate(size_t n, real weight, real age) {
    return weight / (weight + K(n) + K(0.5) * age);
}

/* Follows each channel's usual move, and holds learning while too few channels move. */
static inline rise review_channels(size_t n, guard g, review r, size_t needed) {
    real moving = ZERO, least = splat(REACH), sum = ZERO;
    FOR(i, n) {
        mask moved = (g.travel[i] > 0) & (g.moves[i] == K(FIRST_MOVES));
        real ratio = pick(moved, r.each * g.travel[i] / larger(g.usual_move[i], splat(TINY)), ONE);
        moving += when(moved, ONE);
        least = pick(moved, smaller(ratio, least), least);
        ratio = smaller(ratio, splat(SPIKE));
        sum += when(moved, ratio);
        real usual = g.usual_move[i] * root(1 + r.rate * (ratio * ratio - 1));
        g.usual_move[i] = pick(moved, larger(usual, splat(TINY)), usual);
    }
    *g.held = pick(r.due & (*g.count >= K(PERIOD / 2)), when(moving < K(needed), ONE), *g.held);
    return (rise){least, sum / larger(moving, ONE)};
}

/* The weight of a passage at this level. It falls as fast as the passage's fourth moment, since
 * samples near zero would otherwise make any source look super-Gaussian. */
static inline real attention_at(real level) {
    const real share = smaller(SUBDUED * level, ONE);
    return share * share;
}

/* A level that changes makes any source look super-Gaussian. So the recursion is shown a loud
 * passage at the usual level, and a quiet one counts for less; the guard moves the overall gain
 * for it. Outputs are loud only as far as the channels are, since one new source is no change of
 * level. A very young recursion follows the level by itself. Returns the lanes that go on learning.
 */
static inline mask review_level(size_t n, const front *f, review r, real rise) {
    const guard g = f->guard;
    const real found = smaller(r.power, larger(2 * (rise * rise), ONE)), before = *g.level;
    const real blend = r.weight / (r.weight + K(PERIOD));
    *g.level += pick(found > 2 * before, smaller(2 * blend, ONE), blend) * (found - before);
    const mask old = *g.age >= K(WINDOW);
    const real loud = smaller(1 + 2 * (*g.level - STEADY), *g.level);
    const real loudness = pick(old, smaller(STEADY * *g.level, larger(loud, ONE)), ONE);

    /* The level of a passage that began in this block is not known yet, and one that ended in it
     * lingers. */
    const real heard = smaller(smaller(before, *g.level), 2 * found / larger(loudness, ONE));
    const real attention = pick(old, attention_at(heard), ONE);
    const mask awake = (*g.held == 0) & negated(review_pause(n, f, r.due));
    *g.attention = pick(r.due, when(awake, attention), *g.attention);
    *g.damping = pick(r.due, 1 / root(larger(loudness, ONE)), *g.damping);
    const real rate = block_rate(n, r.weight, *g.age + when(loudness < 1, *g.lull));
    const real gain = 1 / root(1 + when(awake, rate) * (loudness - 1));
    rescale(n, f, gain);
    rescale_quiet(n, g, gain);
    return awake;
}

/* How far the outputs lack a direction, from 0 to 1: they lack the power of one between them, or
 * they are more correlated than by chance. */
static inline real review_lack(size_t n, const front *f, review r, mask awake) {
    const guard g = f->guard;
    if (f->form == DIAGONAL) return ZERO;
    FOR(i, n) {
        const real found = r.each * g.power[i];
        g.presence[i] += r.weight / (r.weight + K(WINDOW)) * (found - g.presence[i]);
        g.shortfall[i] += when(awake, r.rate) * (1 - found - g.shortfall[i]);
    }
    real lack = larger(total(n, g.shortfall), ZERO);
    if (f->correlations) {
        real shared = -K(n * n) / (*g.age + K(n));
        FOR(k, n)
            FOR(i, k) shared += power(AT(f->correlations, i, k));
        lack = larger(2 * shared, lack);
    }
    return smaller(lack, ONE);
}

/* The clock slows while samples count for little or a direction is lacking, so steps stay large.
 * The gain that rises in a pause must slow down all the same, or it would soon fill with noise. */
static inline void review_pace(guard g, review r, mask awake, real lack, real oldest) {
    const real pace = smaller(1 / (1 + K(SLOWEST - 1) * (lack * lack)), *g.attention);
    *g.pace = pick(r.due, pace, *g.pace);
    const real idle = when(awake, r.weight * larger(K(1. / SLOWEST) - pace, ZERO));
    *g.lull = pick(r.due, smaller(*g.lull + idle, oldest - *g.age), *g.lull);
}

static inline void set_clock_back(guard g, mask where, real factor, real youngest) {
    *g.age = pick(where, smaller(larger(factor * *g.age, youngest), *g.age), *g.age);
}

/* An output whose source pauses is silent because its channels cancel. One that would be too quiet
 * even if they did not is deaf: its gain is left from something loud that has gone. Gains rise only
 * as fast as the clock lets them, so if that lasts, the clock counts from when it began. */
static inline void review_deafness(size_t n, const front *f, real *work, review r, mask awake,
                                   real youngest) {
    const guard g = f->guard;
    if (f->form == DIAGONAL) return;
    num *row = take(&work, n);
    real longest = ZERO;
    FOR(i, n) {
        mask deaf = g.presence[i] < HEARD;
        if (any(deaf)) {
            whole_row(n, f, i, row);
            FOR(k, n) row[k] = clamp(scale(r.each * g.travel[k], row[k]), ONE);
            deaf &= energy(n, row) < 1;
        }
        const real lasted = when(deaf, g.deafness[i] + when(awake, r.weight));
        g.deafness[i] = pick(r.due, lasted, g.deafness[i]);
        longest = larger(g.deafness[i], longest);
    }
    const real allowed = larger(*f->centring.seen * K(1. / DEAF_SHARE), splat(SHORTEST_PAUSE));
    set_clock_back(g, r.due & (longest > allowed), ZERO,
                   larger(longest * K(1. / SLOWEST), youngest));
}

/* A run of spikes that goes on, and is not mended by a new mean, is the new signal. What all
 * channels gained comes off the overall gain. A channel that is out of reach is brought nearer;
 * once none is, the rest is cut from the direction of the last sample. The clock goes back as far
 * as the run is too loud. */
static inline void give_way(size_t n, const front *f, real *work, mask lasting, real jump,
                            real youngest) {
    const guard g = f->guard;
    num *u = take(&work, n), *y = take(&work, n);
    FOR(i, n) u[i] = centred(f, i, g.last[i]);
    through(n, f, u, y);
    const real top = peak(n, y);
    lasting &= top > K(SPIKE);
    jump = smaller(jump, top);

    mask in_reach = lasting;
    FOR(k, n) {
        mask beyond = (g.moves[k] > 0) & (extent(u[k]) >= REACH * g.usual_move[k]);
        real factor = pick(lasting, larger(jump, pick(beyond, splat(RANGE), ONE)), ONE);
        g.usual_move[k] *= factor;
        FOR(i, n) *entry(n, f, i, k) = scale(1 / factor, *entry(n, f, i, k));
        in_reach &= negated(beyond);
    }
    through(n, f, u, y);
    FOR(i, n) y[i] = pick_num(in_reach, y[i], as_num(ZERO));
    cut(n, f, work, y);
    set_clock_back(g, lasting, spike_fit(top), youngest);
}

/* Writes the mean of the block's input to `mean`. */
static inline block summarise(size_t n, const front *f, real *work, review r, num *mean) {
    num *outputs = take(&work, n);
    const real fit = larger(r.each * *f->guard.weight, splat(1 / (REACH * RANGE)));
    FOR(i, n) mean[i] = scale(r.each, f->guard.sum[i]);
    through(n, f, mean, outputs);
    FOR(i, n) mean[i] = scale(1 / fit, mean[i]), outputs[i] = clamp(outputs[i], splat(RANGE));
    const real variance = larger(r.power - energy(n, outputs) * K(1. / n), ZERO) / (fit * fit);
    return (block){larger(*f->guard.count, ONE), r.weight, variance, mean};
}

/* The lanes in which a signal has just risen well above what was learnt from. */
static inline mask has_risen(guard g, mask reviewed) { return reviewed & (*g.level > K(RISEN)); }

/* For when that was only noise, so that there is nothing to lose and all to learn. */
static inline void start_over(const front *f, mask where) {
    *f->guard.age = when(negated(where), *f->guard.age);
    *f->centring.seen = when(negated(where), *f->centring.seen);
}

/* Reviews the samples since the last review: every PERIOD, and at every sample while the
 * recursion is new or spikes go on. The mean is followed over `window` samples, and the clock goes
 * back no further than to `youngest`. Returns the lanes that were reviewed. */
static ALWAYS_INLINE mask guard_review(size_t n, const front *f, real *work, size_t needed,
                                       lesson l, real window, real youngest) {
    const guard g = f->guard;
    mask lasting = NONE, due = (*f->centring.seen < K(PERIOD / 2)) & (l.weight > 0);
    if (RARELY(any(*g.strain > K(RUN)))) {
        const mask in_run = *g.strain > K(RUN);
        real patience = smaller(*f->centring.seen * K(1. / PATIENCE_SHARE), splat(MOST_PATIENCE));
        *g.burden += when(in_run & (l.fit < 1), ONE);
        lasting = in_run & (*g.burden > patience);
        *g.burden = pick(lasting, patience, *g.burden);
        due |= in_run & (*g.strain <= K(RUN + 1)); /* a run starts a new block */
        *g.strain = smaller(*g.strain, splat(SPIKE));
    }
    if (tick(g.phase, PERIOD)) due |= *g.count >= K(PERIOD / 2);
    due |= lasting;
    if (!RARELY(any(due))) return NONE;

    const real weight = when(due, *g.weight), each = 1 / larger(*g.count, ONE);
    const real rate = block_rate(n, weight, *g.age);
    const review r = {due, weight, each, rate, each * total(n, g.power) * K(1. / n)};
    num *mean = take(&work, n);
    const block b = summarise(n, f, work, r, mean);
    const rise moves = review_channels(n, g, r, needed);
    const mask awake = review_level(n, f, r, moves.mean);
    review_pace(g, r, awake, review_lack(n, f, r, awake), l.oldest);
    review_deafness(n, f, work, r, awake, youngest);
    centring_review(n, f, work, b, window);
    if (any(lasting)) give_way(n, f, work, lasting, moves.least, youngest);
    bound_gains(n, f, work, due);

    *g.burden = larger(*g.burden - weight * K(1. / PATIENCE_SHARE), ZERO);
    const mask kept = negated(due);
    FOR(i, n) {
        g.travel[i] = when(kept, g.travel[i]);
        g.power[i] = when(kept, g.power[i]);
        g.sum[i] = pick_num(kept, g.sum[i], as_num(ZERO));
    }
    *g.count = when(kept, *g.count);
    *g.weight = when(kept, *g.weight);
    return due;
}

#endif
