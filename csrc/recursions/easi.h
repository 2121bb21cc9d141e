/* Normalised EASI: Cardoso and Laheld, "Equivariant adaptive source separation". */
#include "../core/guard.h"

/* With g = -eps |y|^2 y,
 *
 *   B <- B - mu [ (y y^H - I) / (1 + mu y^H y) + (g y^H - y g^H) / (1 + c mu |y^H g|) ] B.
 *
 * The paper has c = 1, which lets many large outputs make turns so wide that B grows.
 * The bracket has rank two apart from I, so this costs N^2. The state holds the transpose, Bt.
 */
static inline void easi_update(size_t n, real *work, real mu, real eps, scalar c, const num *y,
                               num *restrict Bt) {
    num *y_conj = take(&work, n), *g_conj = take(&work, n), *yB = take(&work, n),
        *gB = take(&work, n);
    FOR(i, n) y_conj[i] = conjugate(y[i]), g_conj[i] = scale(power(y[i]), y_conj[i]);
    real fourth = power(y[0]) * power(y[0]);
    for (size_t i = 1; i < n; i++) fourth += power(y[i]) * power(y[i]);
    real white = mu / (1 + mu * energy(n, y)), turn = eps * mu / (1 + c * mu * fourth);
    apply(n, Bt, y_conj, yB);
    apply(n, Bt, g_conj, gB);
    FOR(i, n) {
        num of_yB = scale(turn * power(y[i]) - white, y[i]), of_gB = scale(turn, y[i]);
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
    apply_transposed(n, s.Bt, x, y);
    easi_update(n, work, *s.step, *s.kurtosis_sign, 1, y, s.Bt);
}

static inline void easi_published_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    transpose(n, easi_published_layout(n, state).Bt, B);
    (void)work, (void)mean;
}

/* ---- Safe ---- */

static inline void easi_start(size_t n, real *state) {
    set_unit_diagonal(n, easi_layout(n, state).Bt);
}

static inline void easi_step(size_t n, real *state, real *work, const num *x, num *y) {
    easi s = easi_layout(n, state);
    num *u = take(&work, n), *limited = take(&work, n);
    mask live = guard_admit(n, s.guard, work, x, u).live;
    apply_transposed(n, s.Bt, u, y);
    real mu = falling_step(s.schedule, s.guard, live, K(n) / 2);
    real rate = guard_learn(n, s.guard, live, *s.schedule.memory, limit_spike(n, y, limited));
    easi_update(n, work, mu, kurtosis_sign(n, s.schedule, s.guard, rate, limited), 4, limited,
                s.Bt);
}

static inline void easi_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    easi s = easi_layout(n, state);
    transpose(n, s.Bt, B);
    guard_demixing(n, s.guard, B, B, mean);
    (void)work;
}
