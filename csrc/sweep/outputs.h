/* Compares the outputs with the sources: the power of their errors, and wrong decisions.
 *
 * Blind separation leaves order, gain and phase open. They are taken from the true mixture at both
 * ends of every leg, wherever the points may lie, and the gain goes straight between the two. A leg
 * is a tile, or a part of one along which the mixture goes straight.
 */
#ifndef CBSS_OUTPUTS_H
#define CBSS_OUTPUTS_H

#include "receivers.h"
#include "score.h"

enum {
    LOUDEST = 256,      /* times an output's power; a sample counts for no more */
    LONGEST_SUM = 4096, /* samples, after which a sum moves into double precision */
};

/* Each source is read from the output in which it has the largest share. */
static inline void find_receptions(const pack *p, size_t n, size_t m, const group *own) {
    const scalar *source_powers = p->buffers->powers;
    real *per_power = p->work;
    find_transfer(p, n, m, own);
    if (p->plan->receiver != CBSS_RECURSION) copy(n * n, p->C, own->earlier_C);
    FOR(i, n) {
        real sum = ZERO;
        FOR(j, m) sum += noise_power(own) * power(AT(p->B, i, j));
        FOR(k, n) sum += power(AT(p->C, i, k)) * source_powers[k];
        per_power[i] = 1 / sum;
    }
    FOR(k, n) {
        reception r = {ZERO, splat(NAN), as_num(ZERO), as_num(ZERO)};
        real best = -ONE;
        FOR(i, n) {
            const real share = power(AT(p->C, i, k)) * per_power[i];
            const mask better = share > best;
            best = pick(better, share, best);
            r.output = pick(better, splat(K(i)), r.output);
            r.per_power = pick(better, per_power[i], r.per_power);
            r.from = pick_num(better, AT(own->earlier_C, i, k), r.from);
            r.to = pick_num(better, AT(p->C, i, k), r.to);
        }
        own->receptions[k] = r;
    }
    copy(n * n, p->C, own->earlier_C);
}

/* Starts a leg at sample t, in a tile that has its `end`. Returns the end of the leg. */
static inline size_t start_leg(const pack *p, size_t n, size_t m, size_t t, size_t end) {
    const cbss_plan *plan = p->plan;
    if (plan->receiver != CBSS_RECURSION) return t + 1;
    if (!plan->measures_outputs || !varies(plan)) return end;
    FOR(g, p->groups) {
        move_mixture(plan, p->group + g, m * n, t);
        find_transfer(p, n, m, p->group + g);
        copy(n * n, p->C, p->group[g].earlier_C);
    }
    const size_t spacing = plan->knot_spacing;
    const size_t bend = spacing                ? (t / spacing + 1) * spacing
                        : t < plan->drift_from ? plan->drift_from
                                               : plan->drift_until;
    return t < bend && bend < end ? bend : end;
}

/* Adds the samples from `first` up to `end` of a tile to the sums of source k. The gain goes from
 * one end to the other in `length` samples from `start`. */
static inline void measure_source(const pack *p, size_t n, const group *own, size_t k, size_t first,
                                  size_t end, size_t start, size_t length) {
    const reception r = own->receptions[k];
    const cbss_law law = p->buffers->laws[k];
    const bool decides = p->plan->counts_symbols && law.bits && !law.period;
    const num slope = scale(splat(1 / K(length)), sub(r.to, r.from));
    real *kept = own->sums + k * CBSS_SOURCE_TOTALS, sums[CBSS_SOURCE_TOTALS];
    FOR(i, CBSS_SOURCE_TOTALS) sums[i] = kept[i];
    for (size_t t = first; t < end; t++) {
        const num gain = add(r.from, scale(splat(K(t - start)), slope));
        num y = own->y[t * n], sent = own->s[t * n + k];
        for (size_t i = 1; i < n; i++) y = pick_num(r.output == K(i), own->y[t * n + i], y);
        const num wanted = mul(gain, sent);
        const real signal = power(wanted) * r.per_power,
                   error = power(sub(y, wanted)) * r.per_power;
        const mask heard = is_finite(signal + error);
        sums[CBSS_SIGNAL] += when(heard, smaller(signal, splat(LOUDEST)));
        sums[CBSS_ERROR] += pick(heard, smaller(error, splat(LOUDEST)), ONE);
        if (!decides) continue;
        num estimate = scale(1 / power(gain), mul_conj(y, gain));
        if (p->buffers->carriers) {
            estimate = mul_conj(estimate, p->rotors[t * n + k]);
            sent = mul_conj(sent, p->rotors[t * n + k]);
        }
        const real wrong = wrong_bits(law, estimate, sent);
        sums[CBSS_WRONG_SYMBOLS] += when(wrong > 0, ONE);
        sums[CBSS_WRONG_BITS] += wrong;
    }
    FOR(i, CBSS_SOURCE_TOTALS) kept[i] = sums[i];
}

static inline void widen_sums(const pack *p, size_t n) {
    FOR(g, p->groups)
        FOR(i, n * CBSS_SOURCE_TOTALS) {
            double *wide_sums = p->run_sums + (i * GROUPS + g) * LANES;
            FOR(lane, LANES) wide_sums[lane] += p->group[g].sums[i][lane];
            p->group[g].sums[i] = ZERO;
        }
}

static inline void tally_outputs(const pack *p, size_t n, size_t point) {
    enum { RUNS = GROUPS * LANES };
    for (size_t first = 0, k = 0; first < p->runs; first = p->stretches[k++].end) {
        double *restrict totals = p->stretches[k].totals + point * p->plan->columns;
        for (size_t run = first; run < p->stretches[k].end; run++) {
            double symbols = 0, bits = 0;
            FOR(source, n) {
                const double *restrict sums =
                    p->run_sums + source * CBSS_SOURCE_TOTALS * RUNS + run;
                FOR(i, CBSS_SOURCE_TOTALS)
                    totals[CBSS_TOTALS + source * CBSS_SOURCE_TOTALS + i] += sums[i * RUNS];
                symbols += sums[CBSS_WRONG_SYMBOLS * RUNS], bits += sums[CBSS_WRONG_BITS * RUNS];
            }
            totals[CBSS_SYMBOLS_SQUARED] += symbols * symbols;
            totals[CBSS_BITS_SQUARED] += bits * bits;
        }
    }
    FOR(i, n * CBSS_SOURCE_TOTALS * RUNS) p->run_sums[i] = 0;
}

/* Measures the leg from sample t up to `end`, which has just been run. */
static inline void measure_outputs(const pack *p, size_t n, size_t m, size_t t, size_t end) {
    const size_t every = p->plan->every, first = t / TILE * TILE, start = t - first;
    const size_t length = end - t - (varies(p->plan) && end - t > 1); /* the mixture's last step */
    FOR(g, p->groups) {
        move_mixture(p->plan, p->group + g, m * n, end - 1);
        find_receptions(p, n, m, p->group + g);
    }
    for (size_t point = t / every; t < end; point++) {
        const size_t due = (point + 1) * every, stop = due < end ? due : end;
        FOR(g, p->groups)
            FOR(k, n) measure_source(p, n, p->group + g, k, t - first, stop - first, start, length);
        t = stop;
        const bool is_point = t == due || t == p->plan->samples;
        if (is_point || t % LONGEST_SUM == 0) widen_sums(p, n);
        if (is_point) tally_outputs(p, n, point);
    }
}

#endif
