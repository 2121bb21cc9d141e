/* Scores a pack, and adds the scores to the caller's totals. */
#ifndef CBSS_TALLY_H
#define CBSS_TALLY_H

#include <string.h>

#include "receivers.h"
#include "score.h"

typedef struct {
    real index[GROUPS];
} scores;

/* A run that has diverged scores the worst from then on; a fit that has failed, until the next. */
static inline void score_group(const pack *p, size_t n, size_t m, size_t g, scores *found) {
    const group *own = p->group + g;
    real *work = p->work, *powers = take_reals(&work, n * n), total = ZERO;
    find_transfer(p, n, m, own);
    FOR(i, n * n) total += powers[i] = power(p->C[i]);
    if (p->plan->receiver != CBSS_RECURSION) *own->lost = ZERO;
    *own->lost = pick(is_finite(total), *own->lost, ONE);
    found->index[g] = pick(*own->lost > 0, splat(K(n * (n - 1))), separation_index(n, powers));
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
        double *totals = p->stretches[k].totals + point * p->plan->columns;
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
        if (p->buffers->histograms) {
            uint32_t *bins =
                p->buffers->histograms + (p->stretches[k].cell * p->points + point) * CBSS_BINS;
            for (size_t run = first; run < end; run++) bins[bin_of(index[run])]++;
        }
    }
    if (point + 1 == p->points)
        FOR(run, p->runs) p->buffers->last_index[p->first_run + run] = index[run];
}

/* Moves the counts into the totals, before single precision could round them. */
static void tally_saturation(const pack *p, size_t point) {
    const scalar *counts = (const scalar *)p->group->saturated;
    for (size_t run = 0, k = 0; run < p->runs; k++)
        for (; run < p->stretches[k].end; run++)
            p->stretches[k].totals[point * p->plan->columns + CBSS_SATURATED] += counts[run];
    FOR(g, GROUPS) *p->group[g].saturated = ZERO;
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
