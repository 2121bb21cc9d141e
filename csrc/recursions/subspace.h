/* A stage for when there are more sensors than sources. The first `sources` outputs are coordinates
 * in the subspace that holds the sources, and the rest are zero.
 *
 * It is a factor analysis: each channel counts by the inverse of its own noise, so units do not
 * matter. The basis moves only out of its own span, never within it, and the filters are its left
 * inverse that lets the least noise through. So the separator that follows sees a steady mixture.
 * Until the first basis is found, the outputs are silent.
 */
#include "../core/review.h"

/* How far a channel's noise is corrected for its own part in the outputs. With all of it, the
 * estimate could settle on a channel with no noise at all. */
#define CORRECTION K(15. / 16)

/* A channel counts for less if the others explain less than this share of it, so that one which is
 * dead or holds only noise does not pass for a source. */
#define LEAST_SHARED K(0.25)

enum {
    FIRST_ROUNDS = 4,   /* in which the basis comes from far off */
    LEEWAY = 4,         /* how far from unit length it may stray after those */
    ABSENCE_SHARE = 64, /* a shorter part of the past does little to R */
};

static inline front subspace_front(subspace s) {
    return (front){s.gains, DIAGONAL, NULL, NULL, s.guard, s.centring};
}

/* Long enough for a first covariance, and to pay for its inverse. */
static inline size_t subspace_period(size_t n) { return 2 * n + PERIOD / 2; }

static inline void subspace_start(size_t n, real *state) {
    const subspace s = subspace_layout(n, state);
    const front f = subspace_front(s);
    const size_t sources = as_count(*s.sources, n);
    guard_start(n, &f);
    /* Every sensor has a part in every column, in case the first few are dead. */
    FOR(k, sources)
        FOR(i, n) AT(s.basis, i, k) = as_num(splat(K(i == k) + 1 / K(2 + i + k)));
    orthonormalise(n, sources, s.basis);
    copy(n * sources, s.basis, s.filters);
}

/* Brings each channel to unit power. That is done once, so that the coordinates stay. */
static inline void level_channels(size_t n, subspace s, real *work, mask opening) {
    real *gain = take_reals(&work, n);
    FOR(i, n) {
        real level = re(AT(s.R, i, i));
        gain[i] = 1 / root(pick(opening & (level > SCALAR_EPSILON), level, ONE));
        AT(s.gains, i, i) = scale(gain[i], AT(s.gains, i, i));
    }
    FOR(k, n)
        FOR(i, n) AT(s.R, i, k) = scale(gain[i] * gain[k], AT(s.R, i, k));
}

/* A channel's power, with as much noise as keeps R invertible. */
static inline real ridged_power(num power) {
    return re(power) + 64 * SCALAR_EPSILON * (re(power) + 1);
}

/* S = A^H B, for n by `sources` matrices. */
static inline void cross_products(size_t n, size_t sources, const num *A, const num *B, num *S) {
    FOR(k, sources)
        FOR(i, sources) S[k * sources + i] = dot_conj(n, B + k * n, A + i * n);
}

/* Per channel i, the real part of sum_k A_ik B_ik*. */
static inline real row_inner(size_t n, size_t sources, size_t i, const num *A, const num *B) {
    real sum = inner(AT(A, i, 0), AT(B, i, 0));
    for (size_t k = 1; k < sources; k++) sum += inner(AT(A, i, k), AT(B, i, k));
    return sum;
}

/* Writes the inverse of each channel's noise. With the filters F and the leverage h,
 *
 *   diag R^-1 = (1 - h) / noise + diag F (F^H R F)^-1 F^H,      h = diag (basis F^H).
 *
 * One spare channel cannot tell whose the noise is, so then all have the same share of it. Also
 * writes R F (F^H R F)^-1, the regression of the channels on the outputs.
 */
static inline void weigh_channels(size_t n, size_t sources, subspace s, real *work, real *weights,
                                  num *regression) {
    num *A = take(&work, n * n), *G = take(&work, n * n);
    copy(n * n, s.R, A);
    FOR(i, n) AT(A, i, i) = as_num(ridged_power(AT(A, i, i)));
    FOR(k, sources) apply(n, A, s.filters + k * n, regression + k * n);
    FOR(i, n * n) G[i] = as_num(ZERO);
    set_unit_diagonal(n, G);
    divide_right(n, n, G, A);
    FOR(i, n) weights[i] = re(AT(G, i, i));

    cross_products(n, sources, s.filters, regression, A);
    copy(n * sources, s.filters, G);
    divide_right(n, sources, G, A);
    cross_products(n, sources, s.filters, regression, A);
    divide_right(n, sources, regression, A);
    FOR(i, n) {
        const real level = ridged_power(AT(s.R, i, i));
        real explained = smaller(row_inner(n, sources, i, G, s.filters), weights[i]);
        real leverage = smaller(row_inner(n, sources, i, s.basis, s.filters), ONE);
        real shared = larger(1 - 1 / (weights[i] * level), ZERO);
        real weight = (weights[i] - CORRECTION * explained) / (1 - CORRECTION * leverage);
        weights[i] = (n > sources + 1 ? weight : 1 / level) * smaller(shared / LEAST_SHARED, ONE);
        weights[i] = when(s.idle[i] < K(subspace_period(n)), weights[i]);
    }
}

/* Moves the basis to the regression, but for what rounding would move within its span. */
static inline void follow_regression(size_t n, size_t sources, subspace s, real *work, num *basis) {
    num *S = take(&work, n * n), *within = take(&work, n);
    cross_products(n, sources, s.filters, basis, S);
    FOR(k, sources) {
        apply_rectangle(n, sources, s.basis, S + k * sources, within);
        FOR(i, n) AT(basis, i, k) = add(AT(s.basis, i, k), sub(AT(basis, i, k), within[i]));
    }
}

/* Makes the first few bases orthonormal, and eases a later one back if it strays far from that. */
static inline void anchor(size_t n, size_t sources, real *work, mask settled, num *basis) {
    num *Q = take(&work, n * n);
    copy(n * sources, basis, Q);
    orthonormalise(n, sources, Q);
    mask astray = NONE;
    FOR(k, sources) {
        real length = re(dot_conj(n, basis + k * n, Q + k * n));
        astray |= (length > K(LEEWAY)) | (K(LEEWAY) * length < 1);
    }
    const real pull = pick(settled, when(astray, splat(K(1. / (LEEWAY * LEEWAY)))), ONE);
    FOR(i, n * sources) basis[i] = add(basis[i], scale(pull, sub(Q[i], basis[i])));
}

/* One power iteration. A basis or filters that rounding has spoilt are not taken. */
static inline void subspace_move(size_t n, size_t sources, subspace s, real *work, mask due) {
    num *basis = take(&work, n * n);
    real *weights = take_reals(&work, n);
    weigh_channels(n, sources, s, work, weights, basis);
    follow_regression(n, sources, s, work, basis);
    anchor(n, sources, work, *s.rounds >= K(FIRST_ROUNDS), basis);

    num *filters = take(&work, n * n), *S = take(&work, n * n);
    FOR(k, sources)
        FOR(i, n) AT(filters, i, k) = scale(weights[i], AT(basis, i, k));
    cross_products(n, sources, basis, filters, S);
    divide_right(n, sources, filters, S);
    due &= is_finite(energy(n * sources, filters));
    FOR(i, n * sources) {
        s.basis[i] = pick_num(due, basis[i], s.basis[i]);
        s.filters[i] = pick_num(due, filters[i], s.filters[i]);
    }
}

/* Under 1 if the channels have next to nothing in common, as when there is only noise. */
static inline real common(size_t n, const num *R) {
    real shared = ZERO;
    FOR(k, n)
        FOR(i, k) shared += power(AT(R, i, k));
    return shared * (1 / (LEAST_SHARED * LEAST_SHARED));
}

/* Counts how long each channel has stood still while others moved, and returns how many live.
 * When one is back from a long absence, R is that of another array, and is forgotten. */
static inline real watch_channels(size_t n, subspace s, const num *before) {
    const real period = splat(K(subspace_period(n)));
    const real long_absence = larger(*s.guard.age * K(1. / ABSENCE_SHARE), period);
    mask fresh = NONE, back = NONE;
    FOR(i, n) fresh |= extent(sub(s.guard.last[i], before[i])) > 0;
    real living = ZERO;
    FOR(i, n) {
        const mask moved = extent(sub(s.guard.last[i], before[i])) > 0;
        back |= moved & (s.idle[i] > long_absence);
        s.idle[i] = when(negated(moved), s.idle[i] + when(fresh, ONE));
        living += when(s.idle[i] < period, ONE);
    }
    *s.guard.age = when(negated(back), *s.guard.age);
    return living;
}

static inline void subspace_step(size_t n, real *state, real *work, const num *x, num *y) {
    const subspace s = subspace_layout(n, state);
    const front f = subspace_front(s);
    const size_t sources = as_count(*s.sources, n);
    num *u = take(&work, n), *w = take(&work, n), *z = take(&work, n);

    num *before = take(&work, n);
    copy(n, s.guard.last, before);
    const lesson l = guard_step(n, &f, work, sources, *s.memory, x, u, w, z);
    const real living = watch_channels(n, s, before);
    FOR(k, n) y[k] = k < sources ? scale(*s.open, dot_conj(n, w, s.filters + k * n)) : as_num(ZERO);
    track_moments(n, l.rate, z, s.R);
    const mask risen =
        has_risen(s.guard, guard_review(n, &f, work, sources, l, splat(WINDOW), ZERO));
    if (RARELY(any(risen))) start_over(&f, risen & (common(n, s.R) < 1));
    if (!tick(s.phase, (int)subspace_period(n)) || !sources) return;

    /* An age of 0 follows a cut of the gains, which R has yet to learn of. */
    const mask due =
        (*s.centring.seen > K(n)) & (*s.guard.age > K(sources)) & (living >= K(sources));
    const mask opening = due & (*s.rounds == 0);
    if (any(opening)) level_channels(n, s, work, opening);
    subspace_move(n, sources, s, work, due);
    *s.rounds = smaller(*s.rounds + when(due, ONE), splat(FIRST_ROUNDS));

    /* Sources come out at about unit power. Mere noise is hushed, so the recursion sees them come.
     */
    const real presence = larger(smaller(common(n, s.R), ONE), splat(HUSH));
    *s.open = pick(due, root(splat(K(sources) / K(n))) * presence, *s.open);
}

static inline void subspace_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    const subspace s = subspace_layout(n, state);
    FOR(k, n)
        FOR(i, n)
            AT(B, i, k) = scale(*s.open * re(AT(s.gains, k, k)), conjugate(AT(s.filters, k, i)));
    copy(n, s.centring.mean, mean);
    (void)work;
}
