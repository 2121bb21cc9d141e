/* Finds the offset of the input, at next to no cost to a signal that has none.
 *
 * Four estimates stand in a row, each steadier than the one before: the mean of the last block of
 * samples, a recent mean, a lasting mean, and zero. A steadier one gives way only to a difference
 * that chance would not explain. Differences are judged at the outputs, so neither units nor the
 * mixture matter, and all channels are treated alike, which keeps the mixture as it is.
 */
#ifndef CBSS_CENTRING_H
#define CBSS_CENTRING_H

#include "front.h"

enum {
    WINDOW = 128, /* samples in the recent mean, unless the recursion asks for more */
    FEWEST = 12,  /* samples in a block that tells an offset from a swing */

    /* Squared standard errors at which a difference begins to count. */
    SHOWN = 16,
    SUDDEN = 48, /* for one block to overrule the recent mean */

    /* In windows. */
    CONVINCING = 8, /* how long a difference must be shown before the outputs follow it */
    SETTLED = 16,   /* how long it takes to know how far the signal's own mean wanders */
    REMEMBERED = 64 /* how long that knowledge is kept */
};

/* The least power that a pause is taken to have. */
#define HUSH K(1. / 64)

/* The largest power in an output of `difference`, in units of that output's wander. Also writes
 * those outputs. */
static inline real excursion(size_t n, const front *f, const num *difference, num *outputs) {
    through(n, f, difference, outputs);
    real most = ZERO;
    FOR(i, n) most = larger(power(clamp(outputs[i], splat(RANGE))) / f->centring.wander[i], most);
    return most;
}

/* From 0, while `found` is within `chance`, towards 1. */
static inline real belief(real found, real chance) {
    real ratio = chance / larger(PARTS * found, chance);
    return 1 - ratio * ratio;
}

static inline void centring_start(size_t n, centring c) {
    FOR(i, n) c.wander[i] = ONE;
}

/* Takes x as the first guess at a channel's offset. */
static inline void centring_guess(centring c, size_t i, mask where, num x) {
    c.mean[i] = pick_num(where, x, c.mean[i]);
    c.recent[i] = pick_num(where, x, c.recent[i]);
    c.earlier[i] = pick_num(where, x, c.earlier[i]);
    c.lasting[i] = pick_num(where, x, c.lasting[i]);
}

typedef struct {
    real count;      /* of its samples, at least 1 */
    real weight;     /* in samples; 0 in the lanes that have no block */
    real variance;   /* about its own mean, in an average output */
    const num *mean; /* of the input, less the offset in use */
} block;

/* Moves the recent and the lasting mean. `earlier` trails the recent one, by `trend` on average.
 * Writes what is left of that gap, in which steps and drift have no part. */
static inline void follow_block(size_t n, const front *f, real *work, block b, real quick,
                                num *restrict wobble) {
    const centring c = f->centring;
    num *surprise = take(&work, n), *outputs = take(&work, n);
    FOR(i, n) surprise[i] = add(b.mean[i], sub(c.mean[i], c.recent[i]));
    const real variance = larger(larger(b.variance, *c.variance), ONE);
    const mask telling = (b.weight > 0) & (b.count >= K(FEWEST)) & (*c.seen > K(SETTLED * WINDOW));
    const real chance = K(SUDDEN) * variance / b.count;
    const real leap = when(telling, belief(excursion(n, f, surprise, outputs), chance));
    *c.span += b.weight;
    const real slow = b.weight / (*c.span + 1);
    FOR(i, n) {
        num step = scale(leap, surprise[i]);
        c.lasting[i] = add(c.lasting[i], scale(slow, add(b.mean[i], sub(c.mean[i], c.lasting[i]))));
        c.recent[i] = add(add(c.recent[i], step), scale(quick, sub(surprise[i], step)));
        c.earlier[i] = add(c.earlier[i], step);
        num gap = sub(c.recent[i], c.earlier[i]);
        c.earlier[i] = add(c.earlier[i], scale(quick, gap));
        wobble[i] = sub(gap, c.trend[i]);
        c.trend[i] = add(c.trend[i], scale(quick, wobble[i]));
    }
}

/* `wander` is how much more an output's mean varies than that of independent samples would. */
static inline void follow_wander(size_t n, const front *f, real *work, block b, real window,
                                 const num *wobble) {
    const centring c = f->centring;
    num *outputs = take(&work, n);
    through(n, f, wobble, outputs);
    const real rate = b.weight / smaller(*c.seen + 1, K(REMEMBERED) * window);
    const real per_chance = 4 * window / larger(*c.variance, splat(HUSH));
    FOR(i, n) {
        real found = per_chance * power(clamp(outputs[i], splat(RANGE)));
        found = smaller(found, K(2 * SHOWN) * c.wander[i]);
        c.wander[i] = larger(c.wander[i] + rate * (found - c.wander[i]), ONE);
    }
}

/* Sets the mean in use, and the offset that it is suspected of leaving in the outputs. */
static inline void choose_mean(size_t n, const front *f, real *work, mask due, real window,
                               real quick) {
    const centring c = f->centring;
    num *change = take(&work, n), *outputs = take(&work, n), *of_lasting = take(&work, n);
    const real chance = larger(*c.variance, splat(HUSH)) / (2 * window);
    FOR(i, n) change[i] = add(sub(c.recent[i], c.lasting[i]), c.trend[i]);
    const real found = excursion(n, f, change, outputs);
    const real shown = belief(found, K(SHOWN) * chance);

    /* A change that would make a spike of every sample cannot wait. */
    *c.conviction += quick * K(1. / CONVINCING) * (shown - *c.conviction);
    *c.conviction = pick(due & (peak(n, outputs) > K(SPIKE)), ONE, *c.conviction);
    const real followed = when(*c.conviction > K(0.5), shown);
    *c.span = smaller(*c.span * (1 - followed * quick), splat(OLDEST));

    /* Over the first samples, an offset that was whitened to unit power must still count. */
    const real by_chance = K(SHOWN) / (*c.span + K(4 * SHOWN));
    const real offset = larger(belief(excursion(n, f, c.lasting, of_lasting), by_chance), followed);

    /* Learning need not wait, since a false alarm is a harmless filter. For a signal that is smooth
     * enough to have a longer window, that filter adds next to no noise, and stays on. */
    const real suspected = pick(window > K(WINDOW), ONE, shown);
    FOR(i, n) {
        mask alive = f->guard.moves[i] == K(FIRST_MOVES); /* a constant is its own mean */
        num left = add(scale(suspected - followed, outputs[i]),
                       scale(suspected * (1 - offset), of_lasting[i]));
        c.residue[i] = pick_num(due & alive, clamp(left, splat(SPIKE)), c.residue[i]);
        num mean = add(scale(offset, c.lasting[i]), scale(followed, change[i]));
        c.mean[i] = pick_num(due & alive, mean, c.mean[i]);
    }
}

static inline void centring_review(size_t n, const front *f, real *work, block b, real window) {
    const centring c = f->centring;
    num *wobble = take(&work, n);
    *c.seen = smaller(*c.seen + b.weight, splat(16 * OLDEST));
    const real quick = b.weight / smaller(*c.seen + 1, window);
    *c.variance += quick * (smaller(b.variance, splat(SPIKE * SPIKE)) - *c.variance);
    follow_block(n, f, work, b, quick, wobble);
    follow_wander(n, f, work, b, window, wobble);
    choose_mean(n, f, work, b.weight > 0, window, quick);
}

#endif
