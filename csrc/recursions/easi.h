/* Normalised EASI: Cardoso and Laheld, "Equivariant adaptive source separation". */
#include "../core/schedule.h"

/* With g_i = -p_i y_i, where the paper's p_i is the sign of kurtosis times |y_i|^2,
 *
 *   B <- B - mu [ (y y^H - I) / (1 + mu y^H y) + trust (g y^H - y g^H) / (1 + c mu |y|^4) ] B.
 *
 * The paper has c = 1, which lets many large outputs make turns so wide that B grows. Its one sign
 * may as well be in `trust`. The bracket has rank two apart from I, so this costs N^2. The state
 * holds the transpose, Bt.
 */
static inline void easi_update(size_t n, real *work, fraction mu, real trust, scalar c,
                               const real *p, const num *y, num *restrict Bt) {
    num *y_conj = take(&work, n), *g_conj = take(&work, n), *yB = take(&work, n),
        *gB = take(&work, n);
    FOR(i, n) y_conj[i] = conjugate(y[i]), g_conj[i] = scale(p[i], y_conj[i]);
    real fourth = power(y[0]) * power(y[0]);
    for (size_t i = 1; i < n; i++) fourth += power(y[i]) * power(y[i]);
    const real white = mu.above / (mu.below + mu.above * energy(n, y));
    const real turn = trust * mu.above / (mu.below + c * mu.above * fourth);
    apply(n, Bt, y_conj, yB);
    apply(n, Bt, g_conj, gB);
    FOR(i, n) {
        num of_yB = scale(turn * p[i] - white, y[i]), of_gB = scale(turn, y[i]);
        FOR(k, n) {
            num change = sub(add(scale(white, AT(Bt, k, i)), mul(yB[k], of_yB)), mul(gB[k], of_gB));
            AT(Bt, k, i) = add(AT(Bt, k, i), change);
        }
    }
}

/* ---- As published ---- */

static inline void easi_published_start(size_t n, real *state) {
    set_unit_diagonal(n, easi_published_layout(n, state).Bt);
}

static inline void easi_published_step(size_t n, real *state, real *work, const num *x, num *y) {
    easi_published s = easi_published_layout(n, state);
    real *p = take_reals(&work, n);
    apply_transposed(n, s.Bt, x, y);
    FOR(i, n) p[i] = power(y[i]);
    easi_update(n, work, (fraction){*s.step, ONE}, *s.kurtosis_sign, 1, p, y, s.Bt);
}

static inline void easi_published_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    transpose(n, easi_published_layout(n, state).Bt, B);
    (void)work, (void)mean;
}

/* ---- Safe ---- */

static inline front easi_front(easi s) {
    return (front){s.Bt, TRANSPOSED, NULL, NULL, s.guard, s.centring};
}

static inline void easi_start(size_t n, real *state) {
    const easi s = easi_layout(n, state);
    const front f = easi_front(s);
    guard_start(n, &f);
    tails_start(n, s.schedule, s.tails);
}

static inline void easi_step(size_t n, real *state, real *work, const num *x, num *y) {
    const easi s = easi_layout(n, state);
    const front f = easi_front(s);
    num *u = take(&work, n), *z = take(&work, n);
    real *p = take_reals(&work, n);

    const lesson l = guard_step(n, &f, work, n, *s.schedule.memory, x, u, y, z);
    const real trust = fourth_order_trust(l.top, generous_fourth(s.tails));
    track_tails(n, s.tails, l.rate, trust, z);
    signed_powers(n, s.tails, z, p);
    easi_update(n, work, falling_step(s.schedule, l, K(n) / 2), trust, 4, p, z, s.Bt);
    const mask reviewed = guard_review(n, &f, work, n, l, splat(WINDOW), ZERO);
    review_course(n, &f, s.course, work, reviewed, *s.schedule.memory, splat(WINDOW), ZERO);
    review_tails(n, &f, s.schedule, s.tails, reviewed, *s.centring.seen);
}

static inline void easi_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    const easi s = easi_layout(n, state);
    transpose(n, s.Bt, B);
    copy(n, s.centring.mean, mean);
    (void)work;
}
