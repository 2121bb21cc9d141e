/* The sweep of sweep.h for one number type. Runs go through in packs of a few vectors, and
 * samples in tiles that stay in the first-level cache.
 */
#include "outputs.h"
#include "tally.h"

static void start_recursion(const pack *p, size_t n, size_t m, size_t g) {
    const group *own = p->group + g;
    const size_t settings = p->method->shape.settings;
    memset(own->state, 0, p->method->state_size(p->inputs) * sizeof(real));
    FOR(lane, LANES) {
        size_t cell = run_of(p, g, lane) / p->plan->trials;
        load_lane(settings, p->buffers->settings, cell * settings, lane, own->state);
    }
    p->method->start(p->inputs, own->state);
    if (is_staged(p, n, m)) {
        memset(own->stage_state, 0, p->stage->state_size(m) * sizeof(real));
        FOR(i, p->stage->shape.settings)
            own->stage_state[i] = own->conditions[CBSS_STAGE_SOURCES + i];
        p->stage->start(m, own->stage_state);
    }
}

static void start_group(const pack *p, size_t n, size_t m, size_t g) {
    const group *own = p->group + g;
    FOR(lane, LANES) {
        size_t cell = run_of(p, g, lane) / p->plan->trials;
        load_lane(CBSS_CONDITIONS, p->buffers->conditions, cell * CBSS_CONDITIONS, lane,
                  own->conditions);
    }
    if (p->plan->receiver == CBSS_RECURSION) start_recursion(p, n, m, g);
    start_channel(p, n, m, g);
    *own->lost = *own->saturated = ZERO;
    FOR(i, (n + 1) * m) own->known[i] = as_num(ZERO);
    FOR(i, n * CBSS_SOURCE_TOTALS) own->sums[i] = ZERO;
    if (p->plan->measures_outputs) {
        find_transfer(p, n, m, own);
        copy(n * n, p->C, own->earlier_C);
    }
}

/* Runs `count` samples from number `at` of the tile through the recursion. */
static inline void advance(const pack *p, size_t n, size_t m, size_t at, size_t count) {
    const group *all = p->group;
    const bool staged = is_staged(p, n, m);
    if (staged) {
        p->stage_kernel->advance(m, p->groups, all->stage_state, p->work, all->x + at * m,
                                 all->staged + at * m, count);
        FOR(g, p->groups)
            FOR(t, count) copy(n, all[g].staged + (at + t) * m, all[g].z + (at + t) * n);
    }
    p->kernel->advance(n, p->groups, all->state, p->work,
                       staged ? all->z + at * n : all->x + at * m, all->y + at * n, count);
    if (p->method->take_saturations)
        FOR(g, p->groups) *all[g].saturated += p->method->take_saturations(all[g].state);
    else if (p->plan->rounds_coefficients)
        FOR(g, p->groups) {
            const real *format = all[g].conditions + CBSS_COEFFICIENT_STEP;
            *all[g].saturated += when(p->method->round_coefficients(n, format, all[g].state), ONE);
        }
}

/* Runs the samples of a filled tile from number t up to `end`. Returns the next point. */
static inline size_t run_tile(const pack *p, size_t n, size_t m, size_t t, size_t end,
                              size_t point) {
    const cbss_plan *plan = p->plan;
    const bool is_recursion = plan->receiver == CBSS_RECURSION;
    const bool counts_saturation = plan->rounds_coefficients || p->method->take_saturations;
    for (size_t from = t, leg_end = t; t < end;) {
        if (t == leg_end) from = t, leg_end = start_leg(p, n, m, t, end);
        const size_t due = point + 1 < p->points ? (point + 1) * plan->every : plan->samples;
        size_t stop = due < leg_end ? due : leg_end;
        if (plan->rounds_coefficients) stop = t + 1;
        if (is_recursion) advance(p, n, m, t % TILE, stop - t);
        else
            FOR(g, p->groups) receive(p, n, m, g, t);
        t = stop;
        if (plan->measures_outputs && t == leg_end) measure_outputs(p, n, m, from, t);
        if (counts_saturation && (t == due || t == end)) tally_saturation(p, point);
        if (t < due) continue;
        scores found;
        FOR(g, p->groups) {
            move_mixture(plan, p->group + g, m * n, t - 1);
            score_group(p, n, m, g, &found);
            if (g == 0 && p->buffers->trace) record(p, n, m, point, (t - 1) % TILE);
        }
        tally(p, point++, &found);
    }
    return point;
}

/* Runs the samples from number t, at the start of a tile, up to `end`. */
static inline void run_pack(const pack *p, size_t n, size_t m, size_t t, size_t end) {
    for (size_t point = t / p->plan->every; t < end && !*p->buffers->stop; t += TILE) {
        const size_t count = end - t < TILE ? end - t : TILE;
        if (p->buffers->carriers) turn_carriers(n, p->buffers->carriers, t, p->rotors);
        FOR(g, p->groups) fill_tile(p, n, m, g, t);
        if (p->buffers->drawn) store_drawn(p, m, t, count);
        else point = run_tile(p, n, m, t, t + count, point);
    }
}

#define DEFINE_PACK(name, N)                                                                      \
    static SPECIALISED void name##_##N(const pack *p, size_t n, size_t m, size_t t, size_t end) { \
        run_pack(p, N ? N : n, N ? N : m, t, end);                                                \
    }
SWEEP_SIZES(DEFINE_PACK, run_pack)

#define TRY_PACK(name, N)                                           \
    if (N == 0 || (n == N && m == N)) name##_##N(&p, n, m, t, end); \
    else

size_t EXPORTED(cbss_sweep)(const cbss_plan *plan, const cbss_buffers *buffers) {
    const size_t n = plan->sources, m = plan->sensors, runs = plan->cells * plan->trials;
    pack p = {.plan = plan,
              .buffers = buffers,
              .method = plan->descriptor ? (const lane_method *)plan->descriptor
                                         : lane_methods + plan->method,
              .stage = lane_methods + plan->stage};
    p.inputs = p.method->shape.channels ? p.method->shape.channels : n;
    p.kernel = find_kernel(p.method, p.inputs);
    p.stage_kernel = find_kernel(p.stage, m);
    if (plan->receiver != CBSS_RECURSION) p.inputs = m;
    p.points = (plan->samples + plan->every - 1) / plan->every;
    const size_t bytes = pack_layout(&p, n, m, VECTOR_BYTES);
    if (!buffers) return bytes;

    pack_layout(&p, n, m, ((uintptr_t)buffers->work | (VECTOR_BYTES - 1)) + 1);
    size_t t = buffers->progress[1] / TILE * TILE, tiles = plan->tiles ? plan->tiles : SIZE_MAX;
    for (p.first_run = buffers->progress[0]; p.first_run < runs && tiles && !*buffers->stop;) {
        p.runs = runs - p.first_run < GROUPS * LANES ? runs - p.first_run : GROUPS * LANES;
        p.groups = (p.runs + LANES - 1) / LANES;
        if (t == 0) {
            FOR(g, p.groups) start_group(&p, n, m, g);
            FOR(i, n * CBSS_SOURCE_TOTALS * GROUPS * LANES) p.run_sums[i] = 0;
        }
        find_stretches(&p);
        const size_t left = (plan->samples - t + TILE - 1) / TILE;
        const size_t end = left <= tiles ? plan->samples : t + tiles * TILE;
        SWEEP_SIZES(TRY_PACK, run_pack) {}
        tiles -= left <= tiles ? left : tiles;
        t = end < plan->samples ? end : 0;
        p.first_run += t ? 0 : p.runs;
    }
    buffers->progress[0] = p.first_run, buffers->progress[1] = t;
    return bytes;
}
