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

static inline front subspace_front(subspace s) {
    return (front){s.gains, DIAGONAL, NULL, s.guard, s.centring};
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

/* Writes Y = R F for the filters F, and the inverse of each channel's noise. With the leverage h,
 *
 *   diag R^-1 = (1 - h) / noise + diag F (F^H R F)^-1 F^H,      h = diag (basis F^H).
 */
static inline void weigh_channels(size_t n, size_t sources, subspace s, real *work, num *Y,
                                  real *weights) {
    num *A = take(&work, n * n), *E = take(&work, n * n);
    copy(n * n, s.R, A);
    FOR(i, n) AT(A, i, i) = as_num(ridged_power(AT(A, i, i)));
    FOR(k, sources) apply(n, A, s.filters + k * n, Y + k * n);
    FOR(i, n * n) E[i] = as_num(ZERO);
    set_unit_diagonal(n, E);
    divide_right(n, n, E, A);
    FOR(i, n) weights[i] = re(AT(E, i, i));

    cross_products(n, sources, s.filters, Y, A);
    copy(n * sources, s.filters, E);
    divide_right(n, sources, E, A);
    FOR(i, n) {
        real explained = smaller(row_inner(n, sources, i, E, s.filters), weights[i]);
        real leverage = smaller(row_inner(n, sources, i, s.basis, s.filters), ONE);
        real shared = larger(1 - 1 / (weights[i] * ridged_power(AT(s.R, i, i))), ZERO);
        real weight = (weights[i] - CORRECTION * explained) / (1 - CORRECTION * leverage);
        weights[i] = weight * smaller(shared / LEAST_SHARED, ONE);
    }
}

/* One power iteration. A basis or filters that rounding has spoilt are not taken. */
static inline void subspace_move(size_t n, size_t sources, subspace s, real *work, mask due) {
    num *Y = take(&work, n * n);
    real *weights = take_reals(&work, n);
    weigh_channels(n, sources, s, work, Y, weights);

    num *basis = take(&work, n * n), *S = take(&work, n * n), *filters = Y;
    orthonormalise(n, sources, Y);
    cross_products(n, sources, Y, s.basis, S);
    FOR(k, sources) apply_rectangle(n, sources, Y, S + k * sources, basis + k * n);
    orthonormalise(n, sources, basis);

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

static inline void subspace_step(size_t n, real *state, real *work, const num *x, num *y) {
    const subspace s = subspace_layout(n, state);
    const front f = subspace_front(s);
    const size_t sources = as_count(*s.sources, n);
    num *u = take(&work, n), *w = take(&work, n), *z = take(&work, n);

    const lesson l = guard_step(n, &f, work, sources, *s.memory, x, u, w, z);
    FOR(k, n) y[k] = k < sources ? scale(*s.open, dot_conj(n, w, s.filters + k * n)) : as_num(ZERO);
    track_moments(n, l.rate, z, s.R);
    guard_review(n, &f, work, sources, l, splat(WINDOW), ZERO);
    if (!tick(s.phase, (int)subspace_period(n)) || !sources) return;

    /* An age of 0 follows a cut of the gains, which R has yet to learn of. */
    const mask due = (*s.centring.seen > K(n)) & (*s.guard.age > K(sources));
    if (any(due & (*s.open == 0))) level_channels(n, s, work, due & (*s.open == 0));
    subspace_move(n, sources, s, work, due);
    *s.open = pick(due, ONE, *s.open);
}

static inline void subspace_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    const subspace s = subspace_layout(n, state);
    FOR(k, n)
        FOR(i, n)
            AT(B, i, k) = scale(*s.open * re(AT(s.gains, k, k)), conjugate(AT(s.filters, k, i)));
    copy(n, s.centring.mean, mean);
    (void)work;
}
