/* The runs that are in flight: a few groups, each a vector of lanes. */
#ifndef CBSS_PACK_H
#define CBSS_PACK_H

#include "methods.h"

enum { GROUPS = 4 };

/* One of the waves that a part of a fading entry is the sum of. */
enum { WAVES = 16 };
typedef struct {
    real amplitude;
    word turn, step;
} wave;

/* How a source comes out, over the samples that are being measured. */
typedef struct {
    real output, per_power; /* its number, and 1 over its power */
    num from, to;           /* the source's gain in it */
} reception;

/* With n sources and m sensors. Signals are tiles: [TILE][n or m]. */
typedef struct {
    real *state, *stage_state, *conditions;
    generator *source_streams, *level_streams, *noise_stream;
    real *levels, *noise, *lost, *saturated;
    num *first_mixture, *second_mixture, *A; /* m by n; A is the one in force */
    num *knots;                              /* a ring of those that the tile lies between */
    wave *waves;
    num *known;     /* B and the mean, unless they come from a recursion */
    num *earlier_C; /* where the samples that are being measured began */
    reception *receptions;
    real *sums;                  /* [n][CBSS_SOURCE_TOTALS] */
    num *s, *x, *staged, *z, *y; /* z is what the recursion gets */
} group;

typedef struct {
    const cbss_plan *plan;
    const cbss_buffers *buffers;
    const lane_method *method, *stage;
    const kernel *kernel, *stage_kernel;
    size_t inputs; /* of the method; if fewer than the sensors, the stage comes first */
    size_t points, first_run, runs, groups;
    group group[GROUPS];
    /* Runs that share a cell and a batch. */
    struct {
        size_t end, cell;
        double *totals;
    } stretches[GROUPS * LANES];
    real *work;
    num *B, *C, *inner_B, *P, *mean, *rotors;
    double *run_sums; /* [n][CBSS_SOURCE_TOTALS][GROUPS * LANES] */
} pack;

static inline bool is_staged(const pack *p, size_t n, size_t m) { return m > n && m > p->inputs; }

static inline size_t knot_slots(const cbss_plan *plan) {
    return plan->knot_spacing ? TILE / plan->knot_spacing + 3 : 0;
}

static inline bool varies(const cbss_plan *plan) { return plan->drift_until || plan->knot_spacing; }

static void *reserve(uintptr_t *cursor, size_t bytes) {
    *cursor += bytes;
    return (void *)(*cursor - bytes);
}

/* Lays the pack out from `cursor`, and returns the end. The groups' copies of a field adjoin. */
static uintptr_t pack_layout(pack *p, size_t n, size_t m, uintptr_t cursor) {
    const cbss_plan *plan = p->plan;
#define SHARED(field, count) p->field = reserve(&cursor, (count) * sizeof *p->field)
#define EACH(field, count) \
    FOR(g, GROUPS) SHARED(group[g].field, count)
    EACH(state, p->method->state_size(p->inputs));
    EACH(stage_state, is_staged(p, n, m) ? p->stage->state_size(m) : 0);
    EACH(conditions, CBSS_CONDITIONS);
    EACH(source_streams, n);
    EACH(level_streams, n);
    EACH(noise_stream, 1);
    EACH(levels, n);
    EACH(noise, 1);
    EACH(lost, 1);
    EACH(saturated, 1);
    EACH(first_mixture, m * n);
    EACH(second_mixture, m * n);
    EACH(A, m * n);
    EACH(knots, knot_slots(plan) * m * n);
    EACH(waves, plan->knot_spacing && !plan->knot_count ? PARTS * m * n * WAVES : 0);
    EACH(known, (n + 1) * m);
    EACH(earlier_C, n * n);
    EACH(receptions, n);
    EACH(sums, n * CBSS_SOURCE_TOTALS);
    /* Sources are done with once mixed, unless outputs are checked against them. */
    EACH(s, plan->measures_outputs || g + 1 == GROUPS ? TILE * n : 0);
    cursor += 1024; /* loads and stores 4096 bytes apart stall each other */
    EACH(x, TILE * m);
    cursor += 1024;
    EACH(y, TILE * n);
    EACH(staged, m > n ? TILE * m : 0);
    EACH(z, m > n ? TILE * n : 0);
    SHARED(work, PARTS * (CBSS_WORK(m) + TILE));
    SHARED(B, n * m);
    SHARED(C, n * n);
    SHARED(inner_B, n * n);
    SHARED(P, m * m);
    SHARED(mean, m);
    SHARED(rotors, TILE * n);
    SHARED(run_sums, n * CBSS_SOURCE_TOTALS * GROUPS * LANES);
#undef EACH
#undef SHARED
    return cursor;
}

/* Spare lanes repeat the last run, and are not counted. */
static inline size_t run_of(const pack *p, size_t g, size_t lane) {
    return p->first_run + (g * LANES + lane < p->runs ? g * LANES + lane : p->runs - 1);
}

static inline size_t trial_of(const pack *p, size_t g, size_t lane) {
    return run_of(p, g, lane) % p->plan->trials;
}

static inline void load_lane(size_t count, const void *table, size_t first, size_t lane, void *to) {
    FOR(i, count) ((real *)to)[i][lane] = ((const scalar *)table)[first + i];
}

static void find_stretches(pack *p) {
    const size_t trials = p->plan->trials, batches = (trials + CBSS_BATCH - 1) / CBSS_BATCH;
    for (size_t run = 0, k = 0; run < p->runs; k++) {
        size_t cell = (p->first_run + run) / trials, trial = (p->first_run + run) % trials;
        size_t batch = trial / CBSS_BATCH;
        run += (batch + 1 < batches ? (batch + 1) * CBSS_BATCH : trials) - trial;
        p->stretches[k].end = run < p->runs ? run : p->runs;
        p->stretches[k].cell = cell;
        p->stretches[k].totals =
            p->buffers->totals + (batch * p->plan->cells + cell) * p->points * p->plan->columns;
    }
}

#endif
