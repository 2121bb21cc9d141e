/* Scores a pack, and adds the scores to the caller's totals. */
#ifndef CBSS_TALLY_H
#define CBSS_TALLY_H

#include <string.h>

#include "channel.h"
#include "score.h"

typedef struct {
    real index[GROUPS], error_share[GROUPS];
} scores;

/* Sets p->B, from sensors to outputs, and p->C = B A. */
static inline void find_transfer(const pack *p, size_t n, size_t m, const group *own) {
    const bool staged = is_staged(p, n, m);
    p->kernel->demixing(n, own->state, p->work, staged ? p->inner_B : p->B, p->mean);
    if (staged) {
        p->stage_kernel->demixing(m, own->stage_state, p->work, p->P, p->mean);
        FOR(k, m) apply(n, p->inner_B, p->P + k * m, p->B + k * n);
    }
    FOR(k, n) apply_rectangle(n, m, p->B, own->A + k * m, p->C + k * n);
}

/* A run that has diverged scores the worst from then on. */
static inline void score_group(const pack *p, size_t n, size_t m, size_t g, scores *found) {
    const group *own = p->group + g;
    real *work = p->work, *powers = take_reals(&work, n * n), total = ZERO;
    find_transfer(p, n, m, own);
    FOR(i, n * n) total += powers[i] = power(p->C[i]);
    *own->lost = pick(is_finite(total), *own->lost, ONE);
    found->index[g] = pick(*own->lost > 0, splat(K(n * (n - 1))), separation_index(n, powers));
    found->error_share[g] = ZERO;
    if (p->plan->noisy) {
        real noise_power = PARTS * (*own->noise * *own->noise);
        found->error_share[g] = pick(
            *own->lost > 0, ONE, error_share(n, m, powers, p->buffers->powers, p->B, noise_power));
    }
    if (p->plan->counts_symbols) find_resolver(n, p->C, powers, work, own->resolver);
}

static inline void count_symbols(const pack *p, size_t n, const group *own, size_t at,
                                 size_t count) {
    num *estimate = (num *)p->work;
    for (size_t t = at; t < at + count; t++) {
        apply(n, own->resolver, own->y + t * n, estimate);
        FOR(k, n)
            *own->wrong_symbols +=
                pick(decided_right(p->buffers->laws[k], estimate[k], own->s[t * n + k]), ZERO, ONE);
    }
}

/* Moves the counts of wrong symbols into the totals, before single precision could round them. */
static void tally_symbols(const pack *p, size_t point) {
    const scalar *wrong = (const scalar *)p->group->wrong_symbols;
    for (size_t run = 0, k = 0; run < p->runs; k++)
        for (; run < p->stretches[k].end; run++)
            p->stretches[k].totals[point * CBSS_TOTALS + CBSS_WRONG_SYMBOLS] += wrong[run];
    FOR(g, GROUPS) *p->group[g].wrong_symbols = ZERO;
}

static inline size_t bin_of(double index) {
    int64_t bits;
    memcpy(&bits, &index, sizeof bits);
    int64_t bin = (bits >> CBSS_BIN_SHIFT) - CBSS_FIRST_BIN;
    return (size_t)(bin < 0 ? 0 : bin < CBSS_BINS ? bin : CBSS_BINS - 1);
}

static inline void tally(const pack *p, size_t point, const scores *found) {
    const scalar *index = (const scalar *)found->index, *lost = (const scalar *)p->group->lost;
    for (size_t first = 0, k = 0; first < p->runs; first = p->stretches[k++].end) {
        double *totals = p->stretches[k].totals + point * CBSS_TOTALS;
        double sum = totals[CBSS_INDEX], squares = totals[CBSS_INDEX_SQUARED];
        const size_t end = p->stretches[k].end;
        size_t separated = 0, diverged = 0;
        for (size_t run = first; run < end; run++) {
            double value = index[run];
            sum += value;
            squares += value * value;
            separated += value < p->plan->separated;
            diverged += lost[run] > 0;
        }
        totals[CBSS_INDEX] = sum;
        totals[CBSS_INDEX_SQUARED] = squares;
        totals[CBSS_SEPARATED] += (double)separated;
        totals[CBSS_LOST] += (double)diverged;
        if (p->plan->noisy)
            for (size_t run = first; run < end; run++)
                totals[CBSS_ERROR_SHARE] += ((const scalar *)found->error_share)[run];
        if (p->buffers->histograms) {
            uint32_t *bins =
                p->buffers->histograms + (p->stretches[k].cell * p->points + point) * CBSS_BINS;
            for (size_t run = first; run < end; run++) bins[bin_of(index[run])]++;
        }
    }
    if (point + 1 == p->points)
        FOR(run, p->runs) p->buffers->last_index[p->first_run + run] = index[run];
}

/* Records the first run at a point, whose sample is number `at` of the tile. */
static void record(const pack *p, size_t n, size_t m, size_t point, size_t at) {
    const group *own = p->group;
    const num *parts[] = {own->s + at * n, own->x + at * m, own->y + at * n, p->B, own->A};
    const size_t sizes[] = {n, m, n, n * m, m * n};
    scalar *out = (scalar *)p->buffers->trace + point * PARTS * (2 * n + m + 2 * n * m);
    FOR(k, 5)
        FOR(i, sizes[k] * PARTS) *out++ = first_lane(((const real *)parts[k])[i]);
}

#endif
