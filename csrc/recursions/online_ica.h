/* OnlineICA: Newton steps on the likelihood, with a score function fitted to each output.
 *
 * It is young until it has seen what as many independent samples as its reservoir holds are worth.
 * So long, it replays the reservoir, which is thinned to span the whole past, and each pass ends in
 * a full step. After that, every few samples end in a step that falls as 2 / t.
 */
#include "../core/course.h"
#include "ica/newton.h"

enum {
    ICA_REPLAYS = 32, /* for each new sample */
    ICA_PERIOD = 16,  /* samples for each step, once grown */
    NEWS_SHARE = 64,  /* a pass is worth making once one in this many samples is new */
    ICA_LONG_PERIOD = 4 * ICA_PERIOD,
};

/* A share of a full step that is too small to be worth its cost. */
#define TINY_STEP K(1. / 128)

static inline front ica_front(online_ica s) {
    return (front){s.B, PLAIN, NULL, s.correlations, s.guard, s.centring};
}

static inline void online_ica_start(size_t n, real *state) {
    const online_ica s = online_ica_layout(n, state);
    const front f = ica_front(s);
    guard_start(n, &f);
    *s.young = *s.predictor.redundancy = ONE;
    FOR(i, n) s.innovation_gains[i] = ONE;
}

/* A large value is no part of a sub-Gaussian source, and its cube would outweigh all else. */
static inline real cubic_trust(size_t n, online_ica s, lesson l, const num *z) {
    const real usual = splat(GAUSSIAN_FOURTH_MOMENT);
    const mask large = fourth_order_trust(l.top, usual) < 1;
    if (!RARELY(any(large))) return ONE;
    real top = ZERO;
    FOR(i, n) top = larger(s.cubic[i] * extent(z[i]), top);
    return pick(large, fourth_order_trust(top, usual), ONE);
}

/* Coloured samples repeat each other, so outputs and innovations can take turns. */
static inline void gather_in_turn(size_t n, online_ica s, real *work, real weight, const num *z,
                                  const num *innovation) {
    const mask coloured = *s.predictor.redundancy > 1;
    const real turn = as_count(*s.phase, ICA_LONG_PERIOD) % 2 ? weight : -weight;
    const real of_innovation = when(coloured, weight + turn);
    const real of_output = pick(coloured, weight - turn, weight);
    if (any(of_output > 0)) gather_outputs(n, s, work, of_output, z);
    if (any(of_innovation > 0))
        gather_innovations(n, s, work, of_innovation, *s.guard.damping, innovation);
}

/* The grown lanes that end this sample with a step. Tiny steps are saved up. */
static inline mask step_is_due(size_t n, online_ica s, mask grown) {
    if (tick(s.phase, ICA_LONG_PERIOD)) return grown;
    const size_t phase = as_count(*s.phase, ICA_LONG_PERIOD);
    if (phase % (ICA_PERIOD / 2)) return NONE;
    if (phase % ICA_PERIOD) grown &= is_brisk(n, s);
    return grown & (*s.weight > TINY_STEP);
}

/* The gain from the first channel, which turning the outputs does not change. */
static inline real overall_gain(size_t n, online_ica s) {
    const real unit = larger(s.guard.usual_move[0], splat(TINY));
    real sum = ZERO;
    FOR(i, n) sum += power(clamp(scale(unit, s.B[i]), splat(REACH)));
    return larger(root(sum) / unit, splat(TINY));
}

/* All lanes visit the slots in turn, and each fills one as often as keeps its past evenly spanned.
 */
static inline void keep_sample(size_t n, online_ica s, lesson l, const num *innovation) {
    const reservoir r = s.reservoir;
    const size_t slots = CBSS_SLOTS(n), slot = as_count(*r.next_slot, slots - 1);
    *r.filled = larger(*r.next_slot + 1, *r.filled);
    tick(r.next_slot, (int)slots);

    /* The credit is counted in samples seen, which spares a division. */
    const real price = larger(*s.centring.seen, splat(K(slots)));
    *r.credit += when(l.usable, splat(K(slots)));
    const mask kept = l.usable & (*r.credit >= price);
    if (!any(kept)) return;
    *r.credit -= when(kept, price);
    *r.news += when(kept, ONE);

    /* Until the level is known, a sample counts as loud. */
    const real size = root(*s.guard.level) / overall_gain(n, s);
    r.sizes[slot] = pick(kept, pick(l.age >= K(WINDOW), size, splat(1 / TINY)), r.sizes[slot]);
    FOR(i, n) {
        AT(r.samples, i, slot) = pick_num(kept, s.guard.last[i], AT(r.samples, i, slot));
        AT(r.innovations, i, slot) = pick_num(kept, innovation[i], AT(r.innovations, i, slot));
    }
}

/* Replays the next few slots, and returns the lanes in which that ended a pass. A lane joins a pass
 * if it has kept enough new samples since its last. */
static inline mask replay(size_t n, online_ica s, const front *f, real *work) {
    const reservoir r = s.reservoir;
    const size_t filled = as_count(*r.filled, CBSS_SLOTS(n)), first = as_count(*r.replayed, filled);
    const size_t end = first + ICA_REPLAYS < filled ? first + ICA_REPLAYS : filled;
    *r.replayed = splat(end < filled ? K(end) : 0);
    if (!any(*s.young > 0)) return NONE;
    if (first == 0) {
        mask joins =
            (*s.young > 0) & (*s.guard.measured == K(n)) & (K(NEWS_SHARE) * *r.news >= *r.filled);
        *r.replaying = when(joins, ONE);
        *r.news = when(negated(joins), *r.news);
    }
    const mask replaying = *r.replaying > 0;
    if (!any(replaying)) return NONE;

    num *u = take(&work, n), *y = take(&work, n), *mean = take(&work, n);
    /* Few coloured samples cannot show an offset, though it would spoil their fit. */
    const mask coloured = *s.predictor.redundancy > 1;
    FOR(i, n) mean[i] = pick_num(coloured, s.centring.lasting[i], s.centring.mean[i]);
    const real gain = overall_gain(n, s), usual_size = 1 / gain;
    for (size_t slot = first; slot < end; slot++) {
        VECTORISED
        FOR(i, n) u[i] = within_reach(f, i, sub(AT(r.samples, i, slot), mean[i]));
        apply(n, s.B, u, y);
        const real fit = spike_fit(peak(n, y));
        FOR(i, n) y[i] = scale(fit, y[i]);
        /* The first gains are a guess, so what they make a spike is no sign of a sparse source. */
        const mask spike = (fit < 1) & (*s.centring.seen >= K(WINDOW));
        const real own =
            RARELY(any(spike)) ? pick(spike, spike_weight(n, s.guard, u, fit), fit) : fit;
        const real size = gain * smaller(r.sizes[slot], usual_size);
        const real weight = *r.replaying * attention_at(size * size) * own;
        gather_outputs(n, s, work, weight, y);
        if (any(coloured))
            gather_innovations(n, s, work, when(coloured, weight), ONE, r.innovations + slot * n);
    }
    if (end < filled) return NONE;
    *r.replaying = ZERO;
    return replaying;
}

static inline void online_ica_step(size_t n, real *state, real *work, const num *x, num *y) {
    const online_ica s = online_ica_layout(n, state);
    const front f = ica_front(s);
    num *u = take(&work, n), *z = take(&work, n), *innovation = take(&work, n);

    const lesson l = guard_step(n, &f, work, n, *s.memory, x, u, y, z);
    predict(n, s.predictor, l, u, z, innovation);
    const mask grown = *s.young == 0;
    if (any(grown))
        gather_in_turn(n, s, work, when(grown, l.rate * cubic_trust(n, s, l, z)), z, innovation);
    keep_sample(n, s, l, innovation);

    const mask passed = replay(n, s, &f, work), due = passed | step_is_due(n, s, grown);
    const real maturity = K(CBSS_SLOTS(n)) * *s.predictor.redundancy;
    if (any(due)) {
        ica_move(n, s, work, due);
        const real seen = *s.centring.seen + *s.guard.weight;
        fit_predictor(n, s.predictor, due, l.age);
        *s.young = pick(due, when(seen < smaller(*s.memory, maturity), ONE), *s.young);
    }

    /* A slow signal is not to be taken for drift, and steps of a younger age could swap outputs. */
    const real window = K(WINDOW) * larger(*s.predictor.redundancy * (1 / COLOURED), ONE);
    const mask reviewed = guard_review(n, &f, work, n, l, window, when(grown, maturity));
    review_course(n, &f, s.course, work, reviewed, *s.memory, window, maturity);
    mask noise = has_risen(s.guard, reviewed);
    if (!RARELY(any(noise & grown))) return;
    FOR(i, n)
        noise &=
            looks_gaussian(s.moments[CUBIC_Y * n + i], s.moments[POWER * n + i], splat(SLIGHT));
    set_clock_back(s.guard, noise & grown, ZERO, maturity);
}

static inline void online_ica_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    const online_ica s = online_ica_layout(n, state);
    copy(n * n, s.B, B);
    copy(n, s.centring.mean, mean);
    (void)work;
}
