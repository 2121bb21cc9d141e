/* From sources to what the sensors deliver: mixing, noise and the converter. */
#ifndef CBSS_CHANNEL_H
#define CBSS_CHANNEL_H

#include "mixtures.h"
#include "quantise.h"

static void start_channel(const pack *p, size_t n, size_t m, size_t g) {
    const cbss_plan *plan = p->plan;
    const group *own = p->group + g;
    uint64_t trials[LANES];
    FOR(lane, LANES) trials[lane] = plan->first_trial + trial_of(p, g, lane);
    FOR(i, n) {
        seed_generator(own->source_streams + i, plan->seed, trials, STREAM(FOR_SOURCES, i));
        if (p->buffers->laws[i].period)
            seed_generator(own->level_streams + i, plan->seed, trials, STREAM(FOR_LEVELS, i));
    }
    start_mixtures(p, n, m, g, trials);
    *own->noise = ZERO;
    if (plan->noisy) {
        real received = ZERO;
        FOR(k, n) received += energy(m, own->A + k * m) * ((const scalar *)p->buffers->powers)[k];
        if (plan->knot_spacing) received = splat(K(plan->received));
        *own->noise = own->conditions[CBSS_NOISE] * root(received / K(m * PARTS));
        seed_generator(own->noise_stream, plan->seed, trials, STREAM(FOR_NOISE, 0));
    }
}

static void load_given(const pack *p, size_t n, size_t g, size_t first) {
    const cbss_plan *plan = p->plan;
    const size_t count = plan->samples - first < TILE ? plan->samples - first : TILE;
    FOR(lane, LANES) {
        size_t trial = plan->given_per_trial ? trial_of(p, g, lane) : 0;
        load_lane(count * n * PARTS, p->buffers->given, (trial * plan->samples + first) * n * PARTS,
                  lane, p->group[g].s);
    }
}

static SPECIALISED void add_noise(const group *own, size_t m, real *work) {
    FOR(i, m * PARTS) {
        draw_part(own->noise_stream, (cbss_law){.kind = CBSS_GAUSSIAN}, 1, work, 1);
        FOR(t, TILE) ((real *)own->x)[t * m * PARTS + i] += *own->noise * work[t];
    }
}

static inline void mix_tile(size_t m, size_t n, const num *restrict A, const num *restrict s,
                            num *restrict x) {
    FOR(t, TILE) apply_rectangle(m, n, A, s + t * n, x + t * m);
}

/* Fills the tiles of s and x that start at sample `first`. */
static inline void fill_tile(const pack *p, size_t n, size_t m, size_t g, size_t first) {
    const group *own = p->group + g;
    const cbss_law *laws = p->buffers->laws;
    if (laws->kind == CBSS_GIVEN) load_given(p, n, g, first);
    else
        FOR(i, n) {
            draw_source(own->source_streams + i, laws[i], own->s + i, n);
            if (laws[i].period)
                modulate(own->level_streams + i, (size_t)laws[i].period, first, own->levels + i,
                         own->s + i, n);
        }
    if (p->buffers->carriers)
        FOR(i, TILE * n) own->s[i] = mul(own->s[i], p->rotors[i]);
    if (p->plan->knot_spacing && first)
        make_knots(p, n, m, g, knots_through(p->plan, first - TILE), knots_through(p->plan, first));
    if (varies(p->plan))
        FOR(t, TILE) {
            move_mixture(p->plan, own, m * n, first + t);
            apply_rectangle(m, n, own->A, own->s + t * n, own->x + t * m);
        }
    else mix_tile(m, n, own->A, own->s, own->x);
    if (p->plan->noisy) add_noise(own, m, p->work);
    if (p->plan->rounds_input)
        quantise(TILE * m * PARTS, own->conditions + CBSS_ADC_STEP, (real *)own->x);
}

/* Hands the first `count` samples of a tile to the caller. */
static void store_drawn(const pack *p, size_t m, size_t first, size_t count) {
    FOR(run, p->runs) {
        scalar *out = (scalar *)p->buffers->drawn;
        out += ((p->first_run + run) * p->plan->samples + first) * m * PARTS;
        FOR(i, count * m * PARTS) out[i] = ((const real *)p->group[run / LANES].x)[i][run % LANES];
    }
}

#endif
