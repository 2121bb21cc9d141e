/* The sweep of sweep.h for one number type. Runs go through in packs of a few vectors, and
 * samples in tiles that stay in the first-level cache.
 */
#include "tally.h"

static void start_group(const pack *p, size_t n, size_t m, size_t g) {
    const group *own = p->group + g;
    const size_t settings = p->method->shape.settings;
    memset(own->state, 0, p->method->state_size(p->inputs) * sizeof(real));
    FOR(lane, LANES) {
        size_t cell = run_of(p, g, lane) / p->plan->trials;
        load_lane(settings, p->buffers->settings, cell * settings, lane, own->state);
        load_lane(CBSS_CONDITIONS, p->buffers->conditions, cell * CBSS_CONDITIONS, lane,
                  own->conditions);
    }
    p->method->start(p->inputs, own->state);
    if (is_staged(p, n, m)) {
        memset(own->stage_state, 0, p->stage->state_size(m) * sizeof(real));
        FOR(i, p->stage->shape.settings)
            own->stage_state[i] = own->conditions[CBSS_STAGE_SOURCES + i];
        p->stage->start(m, own->stage_state);
    }
    start_channel(p, n, m, g);
    *own->lost = *own->wrong_symbols = ZERO;
    if (p->plan->counts_symbols) score_group(p, n, m, g, &(scores){0});
}

/* Runs `count` samples from number `at` of the tile. */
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
    if (p->plan->rounds_coefficients)
        FOR(g, p->groups)
            p->method->round_coefficients(n, all[g].conditions + CBSS_COEFFICIENT_STEP,
                                          all[g].state);
    if (p->plan->counts_symbols)
        FOR(g, p->groups) count_symbols(p, n, all + g, at, count);
}

static inline void run_pack(const pack *p, size_t n, size_t m) {
    const cbss_plan *plan = p->plan;
    size_t point = 0, due = plan->every < plan->samples ? plan->every : plan->samples;
    for (size_t t = 0; t < plan->samples && !*p->buffers->stop;) {
        size_t at = t % TILE, count = TILE - at < due - t ? TILE - at : due - t;
        if (plan->rounds_coefficients) count = 1;
        if (at == 0)
            FOR(g, p->groups) fill_tile(p, n, m, g, t);
        advance(p, n, m, at, count);
        t += count;
        if (plan->counts_symbols && (t == due || t % (1 << 16) == 0)) tally_symbols(p, point);
        if (t < due) continue;
        scores found;
        FOR(g, p->groups) {
            if (plan->drift_until) drift(plan, p->group + g, m * n, t - 1);
            score_group(p, n, m, g, &found);
            if (g == 0 && p->buffers->trace) record(p, n, m, point, (t - 1) % TILE);
        }
        tally(p, point++, &found);
        due = plan->samples - t < plan->every ? plan->samples : t + plan->every;
    }
}

#define DEFINE_PACK(name, N)                                                \
    static SPECIALISED void name##_##N(const pack *p, size_t n, size_t m) { \
        run_pack(p, N ? N : n, N ? N : m);                                  \
    }
SWEEP_SIZES(DEFINE_PACK, run_pack)

#define TRY_PACK(name, N)                                   \
    if (N == 0 || (n == N && m == N)) name##_##N(&p, n, m); \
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
    p.points = (plan->samples + plan->every - 1) / plan->every;
    const size_t bytes = pack_layout(&p, n, m, VECTOR_BYTES);
    if (!buffers) return bytes;

    pack_layout(&p, n, m, ((uintptr_t)buffers->work | (VECTOR_BYTES - 1)) + 1);
    for (; p.first_run < runs && !*buffers->stop; p.first_run += p.runs) {
        p.runs = runs - p.first_run < GROUPS * LANES ? runs - p.first_run : GROUPS * LANES;
        p.groups = (p.runs + LANES - 1) / LANES;
        FOR(g, p.groups) start_group(&p, n, m, g);
        find_stretches(&p);
        SWEEP_SIZES(TRY_PACK, run_pack) {}
    }
    return bytes;
}
