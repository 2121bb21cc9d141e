/* The sweep of sweep.h for one number type. Runs go through in packs of a few vectors, and
 * samples in tiles that stay in the first-level cache.
 */
#include <string.h>

#include "methods.h"
#include "score.h"

enum { GROUPS = 4 };

typedef struct {
    const cbss_plan *plan;
    const cbss_buffers *buffers;
    const lane_method *method;
    const kernel *kernel;
    size_t state_size, points;
    size_t first_run, runs, groups; /* of the current pack */
    struct {
        size_t end;
        double *totals;
    } stretches[GROUPS * LANES]; /* of runs that share a cell and a batch */
    real *states, *work, *lost;
    generator *generators;
    num *mixing, *s, *x, *y, *B, *mean;
} pack;

static void *reserve(uintptr_t *cursor, size_t bytes) {
    *cursor += bytes;
    return (void *)(*cursor - bytes);
}

/* Lays the pack out from `cursor`, and returns the end. */
static uintptr_t pack_layout(pack *p, size_t n, uintptr_t cursor) {
    p->states = reserve(&cursor, GROUPS * p->state_size * sizeof(real));
    p->work = reserve(&cursor, CBSS_WORK(n) * sizeof(num));
    p->lost = reserve(&cursor, GROUPS * sizeof(real));
    p->generators = reserve(&cursor, GROUPS * n * sizeof(generator));
    p->mixing = reserve(&cursor, GROUPS * n * n * sizeof(num));
    p->s = reserve(&cursor, GROUPS * TILE * n * sizeof(num));
    p->x = reserve(&cursor, GROUPS * TILE * n * sizeof(num));
    p->y = reserve(&cursor, GROUPS * TILE * n * sizeof(num));
    p->B = reserve(&cursor, n * n * sizeof(num));
    p->mean = reserve(&cursor, n * sizeof(num));
    return cursor;
}

static void load_lane(size_t count, const void *table, size_t row, size_t lane, void *to) {
    FOR(i, count) ((real *)to)[i][lane] = ((const scalar *)table)[row * count + i];
}

static void start_group(const pack *p, size_t n, size_t g) {
    const cbss_plan *plan = p->plan;
    real *state = p->states + g * p->state_size;
    uint64_t trials[LANES];
    memset(state, 0, p->state_size * sizeof(real));
    FOR(lane, LANES) {
        /* Spare lanes repeat the last run, and are not counted. */
        size_t run = p->first_run + (g * LANES + lane < p->runs ? g * LANES + lane : p->runs - 1);
        size_t cell = run / plan->trials, trial = run % plan->trials;
        trials[lane] = plan->first_trial + trial;
        load_lane(p->method->settings, p->buffers->settings, cell, lane, state);
        load_lane(n * n * PARTS, p->buffers->mixing, plan->mixtures > 1 ? trial : 0, lane,
                  p->mixing + g * n * n);
    }
    FOR(i, n) seed_generator(p->generators + g * n + i, plan->seed, trials, i);
    p->method->start(n, state);
    p->lost[g] = ZERO;
}

static void find_stretches(pack *p) {
    const size_t trials = p->plan->trials, batches = (trials + CBSS_BATCH - 1) / CBSS_BATCH;
    for (size_t run = 0, k = 0; run < p->runs; k++) {
        size_t cell = (p->first_run + run) / trials, trial = (p->first_run + run) % trials;
        size_t batch = trial / CBSS_BATCH;
        run += (batch + 1 < batches ? (batch + 1) * CBSS_BATCH : trials) - trial;
        p->stretches[k].end = run < p->runs ? run : p->runs;
        p->stretches[k].totals =
            p->buffers->totals + (batch * p->plan->cells + cell) * p->points * CBSS_TOTALS;
    }
}

static inline void fill_tile(const pack *p, size_t n, size_t g) {
    num *s = p->s + g * TILE * n, *x = p->x + g * TILE * n;
    FOR(i, n) draw_source(p->generators + g * n + i, p->buffers->laws[i], s + i, n);
    FOR(t, TILE) apply(n, p->mixing + g * n * n, s + t * n, x + t * n);
}

/* A run that has diverged scores the worst index from then on. */
static inline real score_group(const pack *p, size_t n, size_t g) {
    real *work = p->work, total = ZERO;
    p->kernel->demixing(n, p->states + g * p->state_size, work, p->B, p->mean);
    num *C = take(&work, n * n);
    real *powers = take_reals(&work, n * n);
    product(n, p->B, p->mixing + g * n * n, C);
    FOR(i, n * n) total += powers[i] = power(C[i]);
    p->lost[g] = pick(is_finite(total), p->lost[g], ONE);
    return pick(p->lost[g] > 0, splat(K(n * (n - 1))), separation_index(n, powers));
}

static inline void score_point(const pack *p, size_t n, size_t point) {
    real scores[GROUPS];
    FOR(g, p->groups) scores[g] = score_group(p, n, g);
    for (size_t run = 0, k = 0; run < p->runs; k++) {
        double *totals = p->stretches[k].totals + point * CBSS_TOTALS;
        double sum = totals[CBSS_INDEX], squares = totals[CBSS_INDEX_SQUARED];
        size_t separated = 0, lost = 0, end = p->stretches[k].end;
        for (; run < end; run++) {
            double index = ((const scalar *)scores)[run];
            sum += index;
            squares += index * index;
            separated += index < p->plan->separated;
            lost += ((const scalar *)p->lost)[run] > 0;
        }
        totals[CBSS_INDEX] = sum;
        totals[CBSS_INDEX_SQUARED] = squares;
        totals[CBSS_SEPARATED] += (double)separated;
        totals[CBSS_LOST] += (double)lost;
    }
}

static inline void run_pack(const pack *p, size_t n) {
    const size_t samples = p->plan->samples, every = p->plan->every;
    size_t point = 0, due = every < samples ? every : samples;
    for (size_t t = 0; t < samples && !*p->buffers->stop;) {
        size_t at = t % TILE, count = TILE - at < due - t ? TILE - at : due - t;
        if (at == 0)
            FOR(g, p->groups) fill_tile(p, n, g);
        p->kernel->advance(n, p->groups, p->states, p->work, p->x + at * n, p->y + at * n, count);
        t += count;
        if (t == due) {
            score_point(p, n, point++);
            due = samples - t < every ? samples : t + every;
        }
    }
}

#define DEFINE_PACK(name, N) \
    static SPECIALISED void name##_##N(const pack *p, size_t n) { run_pack(p, N ? N : n); }
SWEEP_SIZES(DEFINE_PACK, run_pack)
#define LIST_PACK(name, N) name##_##N,
static void (*const pack_runners[])(const pack *, size_t) = {SWEEP_SIZES(LIST_PACK, run_pack)};

size_t EXPORTED(cbss_sweep)(const cbss_plan *plan, const cbss_buffers *buffers) {
    const size_t n = plan->sources, runs = plan->cells * plan->trials;
    const lane_method *method = lane_methods + plan->method;
    pack p = {.plan = plan, .buffers = buffers, .method = method};
    p.kernel = find_kernel(method, n);
    p.state_size = PARTS * (method->values + n * (method->vectors + n * method->matrices));
    p.points = (plan->samples + plan->every - 1) / plan->every;
    const size_t bytes = pack_layout(&p, n, VECTOR_BYTES);
    if (!buffers) return bytes;

    pack_layout(&p, n, ((uintptr_t)buffers->work | (VECTOR_BYTES - 1)) + 1);
    for (; p.first_run < runs && !*buffers->stop; p.first_run += p.runs) {
        p.runs = runs - p.first_run < GROUPS * LANES ? runs - p.first_run : GROUPS * LANES;
        p.groups = (p.runs + LANES - 1) / LANES;
        FOR(g, p.groups) start_group(&p, n, g);
        find_stretches(&p);
        pack_runners[p.kernel - method->kernels](&p, n);
    }
    return bytes;
}
