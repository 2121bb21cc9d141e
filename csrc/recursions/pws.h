/* Pre-whitened separation: Macchi and Moreau, "Source separation without explicit decorrelation",
 * section 2.1. A lower triangular W whitens, w = W x, and a unitary Q separates, y = Q w.
 *
 * Both are updated row by row, so the state holds their transposes, Wt and Qt.
 */
#include "../core/gains.h"
#include "../core/schedule.h"

enum { PWS_REPAIR_PERIOD = 64 };

/* Turns row j against each row above it, in a few strips, while it stays in registers. */
static ALWAYS_INLINE void rotate_strips(size_t strips, size_t n, size_t j, const real *restrict c,
                                        const num *restrict s, num *restrict rows) {
    strip held[4], *own = (strip *)(rows + j * n);
    FOR(k, strips) held[k] = own[k];
    FOR(i, j)
        FOR(k, strips) {
            strip *other = (strip *)(rows + i * n) + k, old = *other;
            *other = STRIP_ADD(STRIP_SCALE(c[i], old), STRIP_MUL(held[k], s[i]));
            held[k] = STRIP_SUB(STRIP_SCALE(c[i], held[k]), STRIP_MUL(old, conjugate(s[i])));
        }
    FOR(k, strips) own[k] = held[k];
}

static inline void rotate_rows(size_t n, size_t j, const real *c, const num *s, num *rows) {
    size_t k = 0;
    for (; k + 4 * STRIP <= n; k += 4 * STRIP) rotate_strips(4, n, j, c, s, rows + k);
    if (k + 2 * STRIP <= n) rotate_strips(2, n, j, c, s, rows + k), k += 2 * STRIP;
    if (k + STRIP <= n) rotate_strips(1, n, j, c, s, rows + k), k += STRIP;
    for (; k < n; k++)
        FOR(i, j) {
            num old = rows[i * n + k], own = rows[j * n + k];
            rows[i * n + k] = add(scale(c[i], old), mul(own, s[i]));
            rows[j * n + k] = sub(scale(c[i], own), mul_conj(old, s[i]));
        }
}

/* One Givens rotation per pair of outputs, up the gradient of eq. 5. There p is |y|^2, and mu
 * carries the sign. */
static inline void pws_rotate(size_t n, real *work, real mu, const real *p, const num *y, num *Qt) {
    real *c = take_reals(&work, n);
    num *s = take(&work, n);
    FOR(j, n) {
        FOR(i, j) {
            /* The tangent of half the angle gives an exact rotation with no trigonometry. */
            num t = scale(K(0.5) * mu * (p[i] - p[j]), mul_conj(y[i], y[j]));
            real twice_inverse = 2 / (1 + power(t));
            c[i] = twice_inverse - 1;
            s[i] = scale(twice_inverse, t);
        }
        rotate_rows(n, j, c, s, Qt);
    }
}

/* Rounding makes Q drift from unitary. A Newton step, Q <- (3 I - Q Q^H) Q / 2, undoes that. */
static inline void pws_repair(size_t n, real *work, num *Qt) {
    num *A = take(&work, n * n), *gram = take(&work, n * n);
    FOR(k, n)
        FOR(i, n) AT(A, i, k) = conjugate(AT(Qt, k, i));
    product(n, A, Qt, gram);
    product(n, Qt, gram, A);
    FOR(i, n * n) Qt[i] = add(Qt[i], scale(splat(K(0.5)), sub(Qt[i], A[i])));
}

/* B = Q W */
static inline void pws_combine(size_t n, real *work, const num *Qt, const num *Wt, num *B) {
    num *Bt = take(&work, n * n);
    product(n, Wt, Qt, Bt);
    transpose(n, Bt, B);
}

/* ---- As published: W = Lambda T, with T adapted by LMS and Lambda by eq. 21 to 23 ---- */

static inline void pws_published_start(size_t n, real *state) {
    pws_published s = pws_published_layout(n, state);
    set_unit_diagonal(n, s.Qt);
    set_unit_diagonal(n, s.Tt);
    FOR(i, n) s.gamma[i] = s.lambda[i] = ONE;
}

static inline void pws_published_step(size_t n, real *state, real *work, const num *x, num *y) {
    pws_published s = pws_published_layout(n, state);
    num *w = take(&work, n);
    real *p = take_reals(&work, n);
    FOR(i, n) {
        num residual = x[i];
        FOR(k, i) residual = add(residual, mul(AT(s.Tt, k, i), x[k]));
        num change = scale(*s.whitening_step, residual);
        FOR(k, i) AT(s.Tt, k, i) = sub(AT(s.Tt, k, i), mul_conj(change, x[k]));
        w[i] = scale(s.lambda[i], residual);
    }
    apply_transposed(n, s.Qt, w, y);
    track_gains(n, *s.gain_step, w, s.gamma, s.lambda);
    FOR(i, n) p[i] = power(y[i]);
    pws_rotate(n, work, *s.step * *s.kurtosis_sign, p, y, s.Qt);
    if (tick(s.phase, PWS_REPAIR_PERIOD)) pws_repair(n, work, s.Qt);
}

static inline void pws_published_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    pws_published s = pws_published_layout(n, state);
    num *Wt = take(&work, n * n);
    FOR(i, n)
        FOR(k, n) AT(Wt, k, i) = scale(s.lambda[i], AT(s.Tt, k, i));
    pws_combine(n, work, s.Qt, Wt, B);
    (void)mean;
}

/* ---- Safe: W is the inverse Cholesky factor of the running covariance ---- */

static inline front pws_front(pws s) {
    return (front){s.Wt, TRIANGULAR, s.Qt, NULL, s.guard, s.centring};
}

static inline void pws_start(size_t n, real *state) {
    const pws s = pws_layout(n, state);
    const front f = pws_front(s);
    guard_start(n, &f);
    tails_start(n, s.schedule, s.tails);
    set_unit_diagonal(n, s.Qt);
}

/* z = Q times what the guard made of w. That is mostly a multiple of y. */
static inline void turn_guarded(size_t n, pws s, real *work, lesson l, const num *y,
                                num *restrict z) {
    const real damping = *s.guard.damping;
    FOR(i, n) z[i] = scale(damping * l.fit, y[i]);
    if (!RARELY(any(peak(n, s.centring.residue) > 0))) return;
    num *residue = take(&work, n);
    apply_transposed(n, s.Qt, s.centring.residue, residue);
    FOR(i, n) z[i] = sub(z[i], scale(damping, residue[i]));
}

static inline void pws_step(size_t n, real *state, real *work, const num *x, num *y) {
    const pws s = pws_layout(n, state);
    const front f = pws_front(s);
    num *u = take(&work, n), *guarded_w = take(&work, n), *z = take(&work, n);
    real *p = take_reals(&work, n);

    const lesson l = guard_step(n, &f, work, n, *s.schedule.memory, x, u, y, guarded_w);
    turn_guarded(n, s, work, l, y, z);
    rewhiten(n, work, 1 - l.rate, l.rate, guarded_w, s.Wt);

    const real top = peak(n, z);
    const real trust = fourth_order_trust(top, generous_fourth(s.tails));
    track_tails(n, s.tails, l.rate, trust, z);
    signed_powers(n, s.tails, z, p);
    const fraction mu = falling_step(s.schedule, l, K(n) / 2);
    const real bounded = mu.above / (mu.below + 4 * mu.above * ((top * top) * (top * top)));
    pws_rotate(n, work, trust * bounded, p, z, s.Qt);
    if (tick(s.phase, PWS_REPAIR_PERIOD)) pws_repair(n, work, s.Qt);
    const mask reviewed = guard_review(n, &f, work, n, l, splat(WINDOW), ZERO);
    review_course(n, &f, s.course, work, reviewed, *s.schedule.memory, splat(WINDOW), ZERO);
    review_tails(n, &f, s.schedule, s.tails, reviewed, *s.centring.seen);
}

static inline void pws_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    const pws s = pws_layout(n, state);
    pws_combine(n, work, s.Qt, s.Wt, B);
    copy(n, s.centring.mean, mean);
}
