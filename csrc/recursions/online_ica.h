/* OnlineICA: Newton steps on the likelihood, with a score function fitted to each output.
 *
 * Output i has a nonlinearity f: |y|^2 y if it is sub-Gaussian, else y / sqrt(c + |y|^2). With
 *
 *   m = E[f y*] / E|y|^2,   tau = E[f'] - m,   gamma = E|f - m y|^2,   kappa = tau^2 / gamma,
 *
 * the best score that y and f can make is psi = y + (tau / gamma)(f - m y). If y = (I + E) s, then
 *
 *   E[psi_i y_j*] = (1 + kappa_i) E_ij + E_ji*,
 *
 * which each pair solves for its two errors. As kappa >= 0, that holds for any sign of kurtosis.
 *
 * While the separator is young it keeps its samples, and replays a few for each new one. Each pass
 * over them ends in a full step. After that, every few samples end in a step that falls as 2 / t.
 */
#include "../core/guard.h"

enum {
    ICA_KEPT = CBSS_ICA_KEPT,
    ICA_REPLAYS = 32,
    ICA_PERIOD = 16,
};

/* Per output, the means of |y|^2; of f y* and |f|^2 for each f; of the soft f', alone and times the
 * other outputs' power; and of y^2. */
enum {
    POWER,
    CUBIC_Y,
    CUBIC_POWER,
    SOFT_Y,
    SOFT_POWER,
    SOFT_SLOPE,
    SLOPE_BY_OTHERS,
    SQUARE_RE,
    SQUARE_IM
};
enum { ICA_MOMENTS = CBSS_ICA_MOMENTS(PARTS) };

static inline void online_ica_start(size_t n, real *state) {
    online_ica s = online_ica_layout(n, state);
    set_unit_diagonal(n, s.B);
    *s.young = ONE;
}

static inline void ica_gather(size_t n, online_ica s, real *work, real weight, const num *y) {
    num *weighted_y = take(&work, n), *weighted_f = take(&work, n);
    real *sums = s.moment_sums, total = energy(n, y);
    INDEPENDENT
    FOR(i, n) {
        real p = power(y[i]), soft = 1 / root(K(0.15) + p), soft_power = p * (soft * soft);
        real wp = weight * p, weighted_soft = weight * soft;
        num cubic = scale(p, y[i]);
#if CBSS_COMPLEX
        /* Less E[y^2] y*, it measures the true kurtosis of sources that are not circular. */
        num square = {s.moments[SQUARE_RE * n + i], s.moments[SQUARE_IM * n + i]};
        cubic = sub(cubic, mul_conj(square, y[i]));
        square = mul(y[i], y[i]);
        sums[SQUARE_RE * n + i] += weight * square.re;
        sums[SQUARE_IM * n + i] += weight * square.im;
#endif
        num weighted_cubic = scale(weight, cubic);
        sums[POWER * n + i] += wp;
        sums[CUBIC_Y * n + i] += inner(weighted_cubic, y[i]);
        sums[CUBIC_POWER * n + i] += inner(weighted_cubic, cubic);
        sums[SOFT_Y * n + i] += wp * soft;
        real slope = weighted_soft * (1 - soft_power * K(1. / PARTS));
        sums[SOFT_SLOPE * n + i] += slope;
        sums[SLOPE_BY_OTHERS * n + i] += slope * (total - p);
        sums[SOFT_POWER * n + i] += weight * soft_power;
        weighted_y[i] = scale(weight, y[i]);
        weighted_f[i] = pick_num(s.cubic[i] > 0, weighted_cubic, scale(weighted_soft, y[i]));
        s.y_sum[i] = add(s.y_sum[i], weighted_y[i]);
        s.f_sum[i] = add(s.f_sum[i], weighted_f[i]);
    }
    add_outer(n, weighted_y, y, s.yy);
    add_outer(n, weighted_f, y, s.fy);
    *s.weight += weight;
}

/* Returns whether this replay ended a pass. */
static inline bool ica_replay(size_t n, online_ica s, real *work, mask young) {
    num *u = take(&work, n), *y = take(&work, n), *limited = take(&work, n);
    const size_t filled = as_count(*s.filled, ICA_KEPT * n), first = as_count(*s.replayed, filled);
    const size_t end = first + ICA_REPLAYS < filled ? first + ICA_REPLAYS : filled;
    if (any(young))
        for (size_t slot = first; slot < end; slot++) {
            guard_centre(n, s.guard, s.kept + slot * n, u);
            apply(n, s.B, u, y);
            /* A lone spike gets next to no weight, or its power would shrink B at every pass. */
            real kept = when(young, s.kept_weights[slot]),
                 spike_factor = limit_spike(n, y, limited);
            *s.count += kept;
            ica_gather(n, s, work, kept * spike_factor, limited);
        }
    *s.replayed = splat(end < filled ? K(end) : 0);
    return end == filled;
}

/* Shortens each row of E to 1/2, then the whole to a norm under 0.9, so I - E is invertible. */
static inline void ica_bound(size_t n, num *E, num *adjoint, num *gram) {
    real total = ZERO;
    FOR(i, n) {
        real length = ZERO;
        FOR(k, n) length += power(AT(E, i, k));
        total += length;
        if (!any(length > K(0.25))) continue;
        real bound = 1 / root(larger(4 * length, ONE));
        FOR(k, n) AT(E, i, k) = scale(bound, AT(E, i, k));
    }
    if (!any(total > K(0.5))) return;
    FOR(k, n)
        FOR(i, n) AT(adjoint, i, k) = conjugate(AT(E, k, i));
    product(n, E, adjoint, gram);
    real bound = K(0.9) / larger(root(root(energy(n * n, gram))), splat(K(0.9)));
    FOR(i, n * n) E[i] = scale(bound, E[i]);
}

/* The step, in the lanes where it is `due`. */
static inline void ica_move(size_t n, online_ica s, real *work, mask due) {
    num *G = take(&work, n * n), *E = take(&work, n * n), *moved = take(&work, n * n);
    real *gain = take_reals(&work, n), *curvature = take_reals(&work, n);
    mask young = *s.young > 0,
         moves = due & (*s.weight > SCALAR_MIN) & (negated(young) | (*s.count > K(n + 1)));
    real rate = when(moves, pick(young, ONE, smaller(*s.weight, splat(K(0.5)))));
    real share = 1 / pick(moves, *s.weight, ONE), centring = when(young, share);

    FOR(i, ICA_MOMENTS * n) s.moments[i] += rate * (share * s.moment_sums[i] - s.moments[i]);
    FOR(k, n)
        FOR(i, n) {
            num mean_y = scale(centring, s.y_sum[k]);
            AT(E, i, k) = scale(share, sub(AT(s.yy, i, k), mul_conj(s.y_sum[i], mean_y)));
            AT(G, i, k) = scale(share, sub(AT(s.fy, i, k), mul_conj(s.f_sum[i], mean_y)));
        }
    FOR(i, n) {
        /* An output that is nearly all offset must not be raised until it is a spike. */
        real level = larger(re(AT(E, i, i)), K(0.25) * share * s.moment_sums[POWER * n + i]);
        gain[i] = 1 / root(larger(1 + rate * (level - 1), splat(K(1e-4))));
    }
    FOR(k, n)
        FOR(i, n) {
            num *c = &AT(s.correlations, i, k);
            *c = add(*c, scale(rate, sub(scale(gain[i] * gain[k], AT(E, i, k)), *c)));
        }
    real total = s.moments[POWER * n];
    for (size_t i = 1; i < n; i++) total += s.moments[POWER * n + i];
    real flattest = 1 + 8 / (*s.guard.age + 256); /* as small a kappa as the data can show */
    FOR(i, n) {
        const real *mean = s.moments + i;
        mask cubic = s.cubic[i] > 0;
        /* In a pass, the sums are centred, so that an error in the mean costs nothing. */
        real variance = larger(pick(young, re(AT(E, i, i)), mean[POWER * n]), splat(K(1e-4)));
        real fy = pick(young, re(AT(G, i, i)), pick(cubic, mean[CUBIC_Y * n], mean[SOFT_Y * n]));
        real ff = pick(cubic, mean[CUBIC_POWER * n], mean[SOFT_POWER * n]) -
                  power(scale(centring, s.f_sum[i]));
        real m = fy / variance;
        real tau = pick(cubic, K(1 + 2 / PARTS) * mean[POWER * n], mean[SOFT_SLOPE * n]) - m;
        /* While an output is correlated with others, decorrelation comes first. */
        real shared = ZERO;
        FOR(k, n)
            if (k != i) shared = larger(power(AT(s.correlations, i, k)), shared);
        real doubt = K(0.01) + 100 * shared * (shared * shared);
        real gamma = larger(ff - m * fy, ZERO) / variance + doubt * (tau * tau) + K(1e-6);
        real boost = tau / gamma;
        /* Outputs that still share sources rise and fall together, which flattens the contrast.
         * Steps that are long already are not lengthened. */
        real joint =
            mean[SLOPE_BY_OTHERS * n] / larger(total - mean[POWER * n], splat(K(1e-4))) - m;
        real kappa = boost * tau;
        curvature[i] =
            flattest +
            pick(cubic | young, kappa,
                 smaller(larger(boost * joint, larger(4 * rate, splat(K(0.25))) * kappa), kappa));
        FOR(k, n) {
            num psi_y = add(scale(1 - boost * m, AT(E, i, k)), scale(boost, AT(G, i, k)));
            AT(G, i, k) = scale(gain[i] * gain[k], psi_y);
        }
        mask sub_gaussian = mean[CUBIC_Y * n] <
                            K(1.1) * GAUSSIAN_FOURTH_MOMENT * (mean[POWER * n] * mean[POWER * n]);
        s.cubic[i] = pick(moves, when(sub_gaussian, ONE), s.cubic[i]);
    }
    FOR(k, n)
        FOR(i, n) {
            num solved = sub(scale(curvature[k], AT(G, i, k)), conjugate(AT(G, k, i)));
            AT(E, i, k) = scale(rate / (curvature[i] * curvature[k] - 1), solved);
        }
    FOR(i, n) AT(E, i, i) = as_num(ZERO);
    ica_bound(n, E, G, moved);
    FOR(k, n)
        FOR(i, n) AT(E, i, k) = scale(-gain[k], AT(E, i, k));
    FOR(i, n) AT(E, i, i) = as_num(gain[i]);
#if CBSS_COMPLEX
    FOR(part, 2)
        FOR(i, n) s.moments[(SQUARE_RE + part) * n + i] *= pick(young, gain[i] * gain[i], ONE);
#endif
    product(n, E, s.B, moved);
    copy(n * n, moved, s.B);

    for (real *sum = (real *)s.yy; sum <= s.weight; sum++) *sum = when(negated(due), *sum);
    real grown = smaller(*s.memory, splat(K(ICA_KEPT * n)));
    *s.young = pick(due, when(*s.guard.age < grown, ONE), *s.young);
}

static inline void online_ica_step(size_t n, real *state, real *work, const num *x, num *y) {
    online_ica s = online_ica_layout(n, state);
    real *scratch = work;
    num *u = take(&scratch, n), *limited = take(&scratch, n);

    admission sample = guard_admit(n, s.guard, scratch, x, u);
    apply(n, s.B, u, y);
    real rate = guard_learn(n, s.guard, sample.live, *s.memory, limit_spike(n, y, limited));
    mask young = *s.young > 0, grown = negated(young);
    if (any(grown)) ica_gather(n, s, scratch, when(grown, rate), limited);

    const size_t slot = as_count(*s.next_slot, ICA_KEPT * n - 1);
    copy(n, s.guard.last, s.kept + slot * n);
    s.kept_weights[slot] = when(sample.fresh, ONE);
    *s.filled = larger(*s.next_slot + 1, *s.filled);
    tick(s.next_slot, ICA_KEPT * (int)n);

    mask replaying = young & (*s.guard.ready > 0), none = ZERO > 0;
    mask due = ica_replay(n, s, work, replaying) ? replaying : none;
    if (tick(s.phase, ICA_PERIOD)) due |= grown;
    if (any(due)) ica_move(n, s, work, due);
}

static inline void online_ica_demixing(size_t n, real *state, real *work, num *B, num *mean) {
    online_ica s = online_ica_layout(n, state);
    guard_demixing(n, s.guard, s.B, B, mean);
    (void)work;
}
