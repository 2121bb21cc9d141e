/* A stage for when there are more sensors than sources: it tracks the strongest subspace of its
 * input. The first `sources` outputs are coordinates in that subspace, and the rest are zero.
 *
 * The basis Q moves only out of its own span, never within it, so the separator that follows sees
 * a steady mixture. Until the first basis is found, the outputs are silent.
 */
#include "../core/guard.h"

enum { SUBSPACE_PERIOD = 16 };

static inline void subspace_start(size_t n, real *state) {
    subspace s = subspace_layout(n, state);
    const size_t sources = as_count(*s.sources, n);
    /* Every sensor has a part in every column, in case the first few are dead. */
    FOR(k, sources)
        FOR(i, n) AT(s.Q, i, k) = as_num(splat(K(i == k) + 1 / K(2 + i + k)));
    orthonormalise(n, sources, s.Q);
    set_unit_diagonal(n, s.R);
}

static inline real trace(size_t n, const num *R) {
    real sum = re(R[0]);
    for (size_t i = 1; i < n; i++) sum += re(AT(R, i, i));
    return sum;
}

/* Q <- R Q (Q^H R Q)^-1, made orthonormal: a power iteration that leaves Q^H Q alone. */
static inline void subspace_move(size_t n, size_t sources, subspace s, real *work, mask live) {
    num *Y = take(&work, n * n), *S = take(&work, n * n);
    num ridge = as_num(256 * SCALAR_EPSILON * trace(n, s.R));
    FOR(k, sources) {
        apply(n, s.R, s.Q + k * n, Y + k * n);
        add_multiple(n, ridge, s.Q + k * n, Y + k * n);
        FOR(i, sources) S[k * sources + i] = dot_conj(n, Y + k * n, s.Q + i * n);
    }
    divide_right(n, sources, Y, S);
    orthonormalise(n, sources, Y);
    FOR(i, n * sources) s.Q[i] = pick_num(live, Y[i], s.Q[i]);
    *s.open = pick(*s.guard.age >= K(2 * n + SUBSPACE_PERIOD), ONE, *s.open);
}

static inline void subspace_step(size_t n, real *state, real *work, const num *x, num *y) {
    subspace s = subspace_layout(n, state);
    const size_t sources = as_count(*s.sources, n);
    real *scratch = work;
    num *u = take(&scratch, n), *centred = take(&scratch, n), *limited = take(&scratch, n);
    FOR(i, n) centred[i] = sub(without_subnormals(x[i]), s.guard.mean[i]);
    FOR(k, n) y[k] = k < sources ? scale(*s.open, dot_conj(n, centred, s.Q + k * n)) : as_num(ZERO);

    /* One gain for all channels, since their relative power decides the subspace. */
    mask live = guard_admit_some(n, sources, s.guard, scratch, x, u).live;
    real gain = ZERO;
    FOR(i, n) gain = larger(s.guard.gain[i], gain);
    real level = gain / root(trace(n, s.R));
    FOR(i, n) u[i] = scale(when(live, level), centred[i]);
    real spike_factor = limit_spike(n, u, limited);
    real rate = guard_learn(n, s.guard, live, *s.memory, spike_factor);
    FOR(i, n) u[i] = scale(when(live, gain * spike_factor), centred[i]);
    track_moments(n, rate, u, s.R);
    if (tick(s.phase, SUBSPACE_PERIOD)) subspace_move(n, sources, s, work, live);
}

static inline void subspace_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    subspace s = subspace_layout(n, state);
    FOR(k, n)
        FOR(i, n) AT(B, i, k) = scale(*s.open, conjugate(AT(s.Q, k, i)));
    copy(n, s.guard.mean, mean);
    (void)work;
}
