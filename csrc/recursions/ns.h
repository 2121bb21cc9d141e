/* Normalised separation: Macchi and Moreau, "Source separation without explicit decorrelation". */
#include "../core/gains.h"
#include "../core/schedule.h"

/* Adds mu dh to H, where dh is eq. 29 for N sources and mu carries the sign eps:
 *
 *   g_i   = 2 y_i^3 + beta sum_j (rho_ij y_j - y_i y_j^2)
 *   dh_ik = lambda_i [ g_i (x_k - lambda_i y_i V_ik)
 *                      + beta sum_j y_i y_j (lambda_j V_jk - lambda_i rho_ij V_ik) ]
 *
 * with V = E[z x^H], rho = E[y y^H] and sums over j != i. Terms are gathered by their factor
 * x_k, V_ik or sum_j, which costs N^2 operations. Circular complex sources halve the terms
 * that come from rho.
 *
 * `offset` adds beta offset y_i to g_i. That leaves the mean of dh alone, since the gains hold
 * E|y_i|^2 at 1, but can cancel much of its noise. The paper has beta = 1 and no offset.
 */
static inline void ns_climb(size_t n, real *work, real mu, scalar beta, real offset, const num *x,
                            const num *y, const real *lambda, const num *V, const num *rho,
                            num *restrict H) {
    num *rho_y = take(&work, n), *weights = take(&work, n), *weighted_V = take(&work, n);
    num *of_x = take(&work, n), *of_sum = take(&work, n);
    real *of_V = take_reals(&work, n);
    const scalar beta_rho = beta / PARTS;

    /* These sums take in j = i too; the factors of y_i below make up for that. */
    apply(n, rho, y, rho_y);
    FOR(j, n) weights[j] = scale(lambda[j], conjugate(y[j]));
    apply_transposed(n, V, weights, weighted_V);
    real others = beta * energy(n, y) + (beta_rho - beta * offset);
    FOR(i, n) {
        real size = mu * lambda[i];
        num cross = scale(splat(beta_rho), rho_y[i]), sized_y = scale(size, y[i]);
        num g = add(scale((2 + beta) * power(y[i]) - others, y[i]), cross);
        of_x[i] = scale(size, g);
        of_sum[i] = scale(splat(beta_rho), sized_y);
        of_V[i] = inner(add(g, cross), scale(lambda[i], sized_y));
    }
    FOR(k, n)
        FOR(i, n) {
            num h = add(AT(H, i, k), mul(of_sum[i], weighted_V[k]));
            AT(H, i, k) = sub(add(h, mul_conj(of_x[i], x[k])), scale(of_V[i], AT(V, i, k)));
        }
}

/* ---- As published: y = Lambda H x, with a unit diagonal in H ---- */

static inline void ns_published_start(size_t n, real *state) {
    ns_published s = ns_published_layout(n, state);
    set_unit_diagonal(n, s.H);
    set_unit_diagonal(n, s.R);
    set_unit_diagonal(n, s.rho);
    FOR(i, n) s.gamma[i] = s.lambda[i] = ONE;
}

static inline void ns_published_step(size_t n, real *state, real *work, const num *x, num *y) {
    ns_published s = ns_published_layout(n, state);
    num *V = take(&work, n * n);
    /* Already so, unless H was rounded; saying it lets the compiler drop the products with 1. */
    set_unit_diagonal(n, s.H);
    if (n <= CBSS_SMALL) set_unit_diagonal(n, s.rho);

    product(n, s.H, s.R, V);
    track_moments(n, *s.moment_step, x, s.R);
    apply(n, s.H, x, y);                       /* eq. 15 */
    FOR(i, n) y[i] = scale(s.lambda[i], y[i]); /* eq. 21 */
    real mu = *s.step * *s.kurtosis_sign;
    ns_climb(n, work, mu, 1, ZERO, x, y, s.lambda, V, s.rho, s.H);
    track_gains(n, *s.gain_step, y, s.gamma, s.lambda);
    track_moments(n, *s.moment_step, y, s.rho);
    if (n <= CBSS_SMALL) mirror(n, s.R), mirror(n, s.rho); /* likewise */
    set_unit_diagonal(n, s.H);
    set_unit_diagonal(n, s.rho);
}

static inline void ns_published_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    ns_published s = ns_published_layout(n, state);
    scale_rows(n, s.lambda, s.H, B);
    (void)work, (void)mean;
}

/* ---- Safe: y = B u, moved by eq. 29 taken relative to the outputs ---- */

/* Samples per move. Bounding the steps of single samples would bias heavy tails. */
enum { NS_PERIOD = 16 };

static inline front ns_front(ns s) { return (front){s.B, PLAIN, NULL, s.rho, s.guard, s.centring}; }

static inline void ns_start(size_t n, real *state) {
    const ns s = ns_layout(n, state);
    const front f = ns_front(s);
    guard_start(n, &f);
    tails_start(n, s.schedule, s.tails);
    set_unit_diagonal(n, s.rho);
    set_unit_diagonal(n, s.moments);
}

/* B <- (I + E) B, where E is the pending step, bounded. */
static inline void ns_move(size_t n, ns s, real *work, real barrier) {
    num *E = s.pending, *A = take(&work, n * n);
    real *gain = take_reals(&work, n);

    /* A relative step cannot bring back a source that B has lost, so a faint log det rho in the
     * contrast keeps B invertible. Its gradient is I - rho. */
    FOR(i, n * n) E[i] = sub(E[i], scale(barrier, s.rho[i]));
    FOR(i, n) AT(E, i, i) = add(AT(E, i, i), as_num(barrier));

    /* Measured in output power, a step is as long in every direction, however alike the outputs. */
    copy(n * n, s.moments, A);
    FOR(i, n) AT(A, i, i) = scale(splat(1 + 256 * SCALAR_EPSILON), AT(A, i, i));
    divide_right(n, n, E, A);
    real bound = 1 / larger(4 * peak(n * n, E), ONE);
    FOR(i, n * n) E[i] = scale(bound, E[i]);
    FOR(i, n) AT(E, i, i) = add(AT(E, i, i), as_num(ONE));

    /* The moments are carried along and give the gains, so neither lags behind B. */
    product(n, E, s.moments, A);
    FOR(k, n)
        FOR(i, n) AT(s.moments, i, k) = conjugate(AT(A, k, i));
    product(n, E, s.moments, A);
    FOR(i, n) gain[i] = 1 / root(re(AT(A, i, i)));
    FOR(k, n)
        FOR(i, n) AT(s.rho, i, k) = scale(gain[i] * gain[k], AT(A, i, k));
    mirror(n, s.rho);
    set_unit_diagonal(n, s.rho);
    copy(n * n, s.rho, s.moments);
    product(n, E, s.B, A);
    scale_rows(n, gain, A, s.B);
    FOR(i, n * n) s.pending[i] = as_num(ZERO);
}

static inline void ns_step(size_t n, real *state, real *work, const num *x, num *y) {
    const ns s = ns_layout(n, state);
    const front f = ns_front(s);
    num *u = take(&work, n), *z = take(&work, n);
    real *unit_gains = take_reals(&work, n);

    const lesson l = guard_step(n, &f, work, n, *s.schedule.memory, x, u, y, z);
    const fraction mu = falling_step(s.schedule, l, K(n * n) / 4);
    const real trust = fourth_order_trust(l.top, *s.tails.pooled);
    track_tails(n, s.tails, l.rate, trust, z);

    /* With beta below 2, two outputs on one source would be a local maximum. This offset gives
     * the least noise at beta = 3. */
    const real offset = (K(n) - K(2 + 1. / PARTS)) + *s.tails.pooled * K(1. / 3);
    const real uphill = s.tails.signs[0] * trust * mu.above / (mu.below * *s.tails.pooled);
    FOR(i, n) unit_gains[i] = ONE;
    ns_climb(n, work, uphill, 3, offset, z, z, unit_gains, s.rho, s.rho, s.pending);
    track_moments(n, l.rate, z, s.moments);
    if (tick(s.phase, NS_PERIOD)) ns_move(n, s, work, mu.above / mu.below * K(0.25 * NS_PERIOD));
    const mask reviewed = guard_review(n, &f, work, n, l, splat(WINDOW), ZERO);
    review_course(n, &f, s.course, work, reviewed, *s.schedule.memory, splat(WINDOW), ZERO);
    review_tails(n, &f, s.schedule, s.tails, reviewed, ZERO); /* one sign for all */
}

static inline void ns_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    const ns s = ns_layout(n, state);
    copy(n * n, s.B, B);
    copy(n, s.centring.mean, mean);
    (void)work;
}
