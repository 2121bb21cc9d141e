/* The step of OnlineICA.
 *
 * Output i has a nonlinearity f: |y|^2 y if it is sub-Gaussian, else the soft one. With
 *
 *   m = E[f y*] / E|y|^2,   tau = E[f'] - m,   gamma = E|f - m y|^2,   kappa = tau^2 / gamma,
 *
 * the best score that y and f can make is psi = y + (tau / gamma)(f - m y). If y = (I + E) s, then
 *
 *   E[psi_i y_k*] = (1 + kappa_i) E_ik + E_ki*,
 *
 * and the innovations measure E_ik once more, by E[g_k e_i*]. Each pair adds the two measures by
 * their information and solves for its two errors. As kappa >= 0, that holds for any sign of
 * kurtosis.
 */
#ifndef CBSS_ICA_NEWTON_H
#define CBSS_ICA_NEWTON_H

#include "predictor.h"
#include "sums.h"

enum {
    MOST_KAPPA = 100,  /* binary sources would have no limit */
    MOST_HASTE = 64,   /* how much longer a flat contrast may make a step */
    MOST_RISE = 4,     /* of a gain, in one step */
    MOST_CONTRAST = 4, /* between the sizes of two innovations, as far as their weights go */
};

/* Keeps divisions by the moments of a silent output finite. */
#define FAINT K(1e-6)

/* Chance gives a Gaussian a kappa of this over the samples seen, but no more than at CHANCE_AGE.
 * Every curvature gets that much, or a step between two Gaussians would have no limit. */
#define CHANCE_KAPPA K(8)
enum { CHANCE_AGE = 256 };

/* Near a Gaussian the soft nonlinearity is the weaker one, so the cubic reaches a little past it.
 */
#define CUBIC_UP_TO (K(1.1) * GAUSSIAN_FOURTH_MOMENT)

/* The largest share of a full step, once grown. */
#define MOST_RATE K(0.5)

enum {
    BRISK_MEMORY = 64,  /* a shorter one asks for more than MOST_RATE in a usual period */
    BRISK_CHANNELS = 4, /* half a period has two samples for each */
};

/* Only outputs of nearly constant modulus show their error in so few samples. This is their most
 * E|y|^4, at unit power: PSK has 1, and 16-QAM 1.32. */
#define BRISK_UP_TO K(1.25)

typedef struct {
    mask moves;     /* the lanes that take this step */
    mask young;     /* those in which it ends a pass over the reservoir */
    real rate;      /* 1 for a pass */
    real mean_rate; /* of the running means and the gains */
    real share;     /* turns the sums into means */
} ica_step;

/* The lanes that step twice as often, to keep up with a short memory. Steps that are too noisy mix
 * the outputs, which raises their fourth moments and ends it. */
static inline mask is_brisk(size_t n, online_ica s) {
    const mask wanted = (*s.memory < K(BRISK_MEMORY)) & (*s.young == 0);
    if (n > BRISK_CHANNELS || !any(wanted)) return NONE;
    real excess = ZERO;
    FOR(i, n) {
        const real *mean = s.moments + i;
        real fourth = mean[CUBIC_Y * n];
        for (size_t part = SQUARE_RE; part < MOMENTS; part++)
            fourth += mean[part * n] * mean[part * n];
        excess += fourth - BRISK_UP_TO * (mean[POWER * n] * mean[POWER * n]);
    }
    return wanted & (excess < 0);
}

/* Adds the sums to the running means, and writes the gains that keep the outputs at unit power. */
static inline void follow_outputs(size_t n, online_ica s, ica_step step, real *restrict gain) {
    const real rate = step.mean_rate;
    FOR(i, n) {
        real level = 1 + rate * (step.share * s.moment_sums[POWER * n + i] - 1);
        gain[i] = 1 / root(larger(level, splat(K(1. / (MOST_RISE * MOST_RISE)))));
    }
    FOR(i, MOMENTS * n) s.moments[i] += rate * (step.share * s.moment_sums[i] - s.moments[i]);
    FOR(k, n) {
        VECTORISED
        FOR(i, n) {
            num *c = &AT(s.correlations, i, k);
            num found = scale(step.share * gain[k] * gain[i], AT(s.yy, i, k));
            *c = add(*c, scale(rate, sub(found, *c)));
            AT(s.slopes, i, k) += rate * (step.share * AT(s.slope_sums, i, k) - AT(s.slopes, i, k));
        }
    }
}

/* psi = y + boost (f - m y) */
typedef struct {
    real m, boost, kappa;
} score;

/* A weak kurtosis cannot be told from chance any sooner. More channels take longer in proportion,
 * since each one lets a row find more kurtosis by chance. */
enum { SURE_AGE = 512, SURE_CHANNELS = 4 };

/* A higher kappa would gain little in noise, and cost clean sources some accuracy. */
#define EMPHASIS_UP_TO K(0.5)

/* In noise, the outputs with the least error are correlated, and each is a peak of its own
 * kurtosis. But noise lowers kappa, and the y in psi then forces decorrelation. So f counts this
 * many times more: as far as its kappa is beyond chance, up to a limit. The doubt in
 * fit_score still parts outputs that near one source. Coloured outputs are left as they are, since
 * their kurtosis is less sure, and their innovations already see past the noise. */
static inline real emphasis(size_t n, online_ica s, mask sub_gaussian, real kappa) {
    const mask sure = sub_gaussian & (*s.young == 0) & (*s.predictor.redundancy == 1);
    const scalar pace = n > SURE_CHANNELS ? K(SURE_CHANNELS) / K(n) : 1;
    const real shown = kappa * (pace * *s.guard.age - K(SURE_AGE));
    return larger(when(sure, smaller(shown, EMPHASIS_UP_TO / larger(kappa, splat(FAINT)))), ONE);
}

static inline score fit_score(size_t n, online_ica s, size_t i) {
    const real *mean = s.moments + i, variance = larger(mean[POWER * n], splat(FAINT));
    const mask cubic = s.cubic[i] > 0;
    const real fy = pick(cubic, mean[CUBIC_Y * n], mean[SOFT_Y * n]), m = fy / variance;
    const real ff = pick(cubic, mean[CUBIC_POWER * n], mean[SOFT_POWER * n]);
    const real tau = pick(cubic, K(1 + 2 / PARTS) * mean[POWER * n], mean[SOFT_SLOPE * n]) - m;

    /* While an output is correlated with another, decorrelation comes first. */
    real shared = ZERO;
    FOR(k, n)
        if (k != i) shared = larger(power(AT(s.correlations, k, i)), shared);
    const real doubt = K(1. / MOST_KAPPA) + K(MOST_KAPPA) * shared * (shared * shared);
    const real spread = larger(ff - m * fy, ZERO) / variance;
    const real stress = emphasis(n, s, cubic & (tau > 0), tau * tau / (spread + FAINT));
    const real gamma = spread / stress + doubt * (tau * tau) + FAINT;
    return (score){m, tau / gamma, tau / gamma * tau};
}

/* Writes G_ik = E[psi_i y_k*], and its slope in E_ik. That is 1 + kappa_i for independent outputs.
 * Super-Gaussian ones that still share a source rise and fall together, which flattens it. */
static inline void find_gradient(size_t n, online_ica s, real *work, ica_step step,
                                 const real *gain, num *restrict G, real *restrict curvature) {
    real *of_yy = take_reals(&work, n), *boost = take_reals(&work, n), *m = take_reals(&work, n);
    real *kappa = take_reals(&work, n), *least = take_reals(&work, n);
    const real flattest =
        1 + CHANCE_KAPPA / (*s.guard.age / *s.predictor.redundancy + K(CHANCE_AGE));
    const real least_share = larger(step.rate, splat(K(1. / MOST_HASTE)));
    FOR(i, n) {
        const score psi = fit_score(n, s, i);
        of_yy[i] = 1 - psi.boost * psi.m, boost[i] = psi.boost, m[i] = psi.m, kappa[i] = psi.kappa;
        least[i] = pick(s.cubic[i] > 0, psi.kappa, least_share * psi.kappa);
    }
    FOR(k, n) {
        const real per_power = 1 / larger(s.moments[POWER * n + k], splat(FAINT));
        VECTORISED
        FOR(i, n) {
            num psi_y = add(scale(of_yy[i], AT(s.yy, i, k)), scale(boost[i], AT(s.fy, i, k)));
            AT(G, i, k) = scale(step.share * gain[k] * gain[i], psi_y);
            real found = boost[i] * (per_power * AT(s.slopes, i, k) - m[i]);
            AT(curvature, i, k) = flattest + smaller(larger(found, least[i]), kappa[i]);
        }
    }
}

/* E[g_k e_i*] = excess_k E_ik size_k / size_i. Adds that equation to each entry, by its
 * information.
 */
static inline void add_innovations(size_t n, online_ica s, real *work, ica_step step,
                                   num *restrict G, real *restrict curvature) {
    const mask gathered = step.moves & (s.innovation_sums[SOFT_SLOPE * n] > 0);
    if (!any(gathered)) return;
    real *pull = take_reals(&work, n), *information = take_reals(&work, n);
    real *gain = s.innovation_gains;
    const real rate = when(gathered, step.rate);
    /* What the outputs have told already is not counted twice. The first sums lack their slope. */
    const real novelty = when(gathered & (s.innovation_moments[SOFT_SLOPE * n] > 0),
                              1 - 1 / *s.predictor.redundancy);
    FOR(i, INNOVATION_MOMENTS * n)
        s.innovation_moments[i] +=
            rate * (step.share * s.innovation_sums[i] - s.innovation_moments[i]);
    FOR(i, n) {
        const real *mean = s.innovation_moments + i;
        real excess = mean[SOFT_Y * n] - mean[SOFT_SLOPE * n] * mean[POWER * n];
        real noise = mean[SOFT_POWER * n] - mean[SOFT_SLOPE * n] * (mean[SOFT_Y * n] + excess);
        pull[i] = novelty * excess / (larger(noise, ZERO) + FAINT);
        information[i] = pull[i] * excess;
    }
    FOR(k, n) {
        const real size = 1 / gain[k];
        VECTORISED
        FOR(i, n) {
            real ratio = size * gain[i];
            real held = smaller(larger(ratio, splat(K(1. / MOST_CONTRAST))), splat(MOST_CONTRAST));
            real weight = held * held;
            num found = scale(step.share * pull[k] * weight / ratio, conjugate(AT(s.ge, k, i)));
            AT(G, i, k) = add(AT(G, i, k), found);
            AT(curvature, i, k) += weight * information[k];
        }
    }
    FOR(i, n) {
        real level = 1 + rate * (step.share * s.innovation_sums[POWER * n + i] - 1);
        gain[i] = smaller(gain[i] / root(larger(level, splat(FAINT))), splat(DEEPEST_CUT));
    }
}

static inline void solve_pairs(size_t n, real rate, const num *G, const real *curvature,
                               num *restrict E) {
    FOR(k, n)
        FOR(i, n) {
            real own = AT(curvature, i, k), other = AT(curvature, k, i);
            num solved = sub(scale(other, AT(G, i, k)), conjugate(AT(G, k, i)));
            AT(E, i, k) = scale(rate / (own * other - 1), solved);
        }
    FOR(i, n) AT(E, i, i) = as_num(ZERO);
}

/* The norm of a step stays under this, so that I - E is invertible. Its rows stay under half. */
#define LONGEST_STEP K(0.9)

static inline void bound_step(size_t n, num *E, num *adjoint, num *gram) {
    real total = ZERO;
    FOR(i, n) {
        real length = ZERO;
        FOR(k, n) length += power(AT(E, i, k));
        total += length;
        if (!any(4 * length > 1)) continue;
        real bound = 1 / root(larger(4 * length, ONE));
        FOR(k, n) AT(E, i, k) = scale(bound, AT(E, i, k));
    }
    if (!any(2 * total > 1)) return;
    FOR(k, n)
        FOR(i, n) AT(adjoint, i, k) = conjugate(AT(E, k, i));
    product(n, E, adjoint, gram);
    real bound = LONGEST_STEP / larger(root(root(energy(n * n, gram))), splat(LONGEST_STEP));
    FOR(i, n * n) E[i] = scale(bound, E[i]);
}

/* B <- diag(keep) (I - E) diag(gain) B. A row of E adds its squared length to an output's power.
 * Once grown, the gains are too slow to take that back, and among many outputs it would pile up. */
static inline void take_step(size_t n, mask young, num *B, const real *gain, num *E, num *moved) {
    real *keep = (real *)moved;
    FOR(i, n) keep[i] = ONE;
    FOR(k, n)
        FOR(i, n) keep[i] += power(AT(E, i, k));
    FOR(i, n) keep[i] = pick(young, ONE, 1 / root(keep[i]));
    FOR(k, n)
        FOR(i, n) AT(E, i, k) = scale(-gain[k] * keep[i], AT(E, i, k));
    FOR(i, n) AT(E, i, i) = as_num(gain[i] * keep[i]);
    product(n, E, B, moved);
    copy(n * n, moved, B);
}

static inline void choose_nonlinearities(size_t n, online_ica s, ica_step step, const real *gain) {
    FOR(i, n) {
        real *mean = s.moments + i;
        mask flat = mean[CUBIC_Y * n] < CUBIC_UP_TO * (mean[POWER * n] * mean[POWER * n]);
        s.cubic[i] = pick(step.moves, when(flat, ONE), s.cubic[i]);
        for (size_t part = SQUARE_RE; part < MOMENTS; part++)
            mean[part * n] *= pick(step.young, gain[i] * gain[i], ONE);
    }
}

/* Sub-Gaussian outputs are loud all at once only when the level has risen and the guard has yet to
 * see it. Such sums would make them look super-Gaussian, so they count as little as quiet ones. */
static inline real level_trust(size_t n, online_ica s, real share) {
    real least = splat(RANGE);
    FOR(i, n) least = smaller(s.cubic[i] * s.moment_sums[POWER * n + i], least);
    return attention_at(1 / larger(share * least, ONE));
}

/* The step, in the lanes where it is `due`. A pass needs more samples than there are channels. */
static inline void ica_move(size_t n, online_ica s, real *work, mask due) {
    num *G = take(&work, n * n), *E = take(&work, n * n), *spare = take(&work, n * n);
    real *gain = take_reals(&work, n), *curvature = (real *)spare;
    const mask young = *s.young > 0;
    const mask moves =
        due & (*s.weight > pick(young, splat(K(n + 1)), splat(SCALAR_EPSILON * SCALAR_EPSILON)));
    const real share = 1 / pick(moves, *s.weight, ONE);
    const real grown_rate = smaller(*s.weight, splat(MOST_RATE)) * level_trust(n, s, share);
    const real rate = when(moves, pick(young, ONE, grown_rate));
    /* Means over still fewer samples would spoil the scores, so they keep their pace. */
    const real mean_rate = pick(is_brisk(n, s), smaller(rate, splat(MOST_RATE / 2)), rate);
    const ica_step step = {moves, young, rate, mean_rate, share};

    follow_outputs(n, s, step, gain);
    find_gradient(n, s, work, step, gain, G, curvature);
    add_innovations(n, s, work, step, G, curvature);
    solve_pairs(n, step.rate, G, curvature, E);
    bound_step(n, E, G, spare);
    take_step(n, young, s.B, gain, E, spare);
    choose_nonlinearities(n, s, step, gain);
    for (real *sum = (real *)s.yy; sum <= s.weight; sum++) *sum = when(negated(due), *sum);
}

#endif
