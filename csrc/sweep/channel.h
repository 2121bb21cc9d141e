/* From sources to what the sensors deliver: mixing, noise and the converter. */
#ifndef CBSS_CHANNEL_H
#define CBSS_CHANNEL_H

#include "pack.h"
#include "quantise.h"

/* Each use of chance has streams of its own, so that adding one leaves the others' draws alone. */
#define STREAM(use, number) (((uint64_t)(use) << 32) + (number))
enum { FOR_SOURCES, FOR_MIXTURES, FOR_NOISE, FOR_LEVELS };

static void draw_orthonormal(generator *g, size_t parts, size_t height, size_t n, num *Q) {
    FOR(i, height * n) {
        real pair[2];
        gaussian_pair(next_draw(g), pair, pair + 1);
        FOR(part, PARTS) ((real *)(Q + i))[part] = part < parts ? pair[part] : ZERO;
    }
    orthonormalise(height, n, Q);
}

/* U diag(sigma) V, with sigma uniform from 1 / condition to 1, scaled to unit power per sensor. */
static void draw_mixture(generator *g, cbss_mixture spec, size_t n, size_t m, real *work, num *A) {
    num *U = take(&work, m * n), *V = take(&work, n * n), *sigma = take(&work, n);
    draw_orthonormal(g, spec.parts, m, n, U);
    draw_orthonormal(g, spec.parts, n, n, V);
    FOR(k, n) sigma[k] = as_num(1 - K(1 - 1 / spec.condition) * unit_interval(next_draw(g).low));
    real level = root(K(m) / energy(n, sigma));
    FOR(k, n) {
        FOR(i, n) AT(V, i, k) = scale(level * re(sigma[i]), AT(V, i, k));
        apply_rectangle(m, n, U, V + k * n, A + k * m);
    }
}

static void start_channel(const pack *p, size_t n, size_t m, size_t g) {
    const cbss_plan *plan = p->plan;
    const group *own = p->group + g;
    uint64_t trials[LANES];
    FOR(lane, LANES) trials[lane] = plan->first_trial + run_of(p, g, lane) % plan->trials;
    FOR(i, n) {
        seed_generator(own->source_streams + i, plan->seed, trials, STREAM(FOR_SOURCES, i));
        if (p->buffers->laws[i].period)
            seed_generator(own->level_streams + i, plan->seed, trials, STREAM(FOR_LEVELS, i));
    }
    FOR(which, plan->drift_until ? 2u : 1u) {
        const cbss_mixture spec = p->buffers->mixtures[which];
        num *A = which ? own->second_mixture : own->first_mixture;
        if (spec.count == 0) {
            generator stream;
            seed_generator(&stream, plan->seed, trials, STREAM(FOR_MIXTURES, which));
            draw_mixture(&stream, spec, n, m, p->work, A);
        } else {
            FOR(lane, LANES) {
                size_t row = spec.count > 1 ? trials[lane] - plan->first_trial : 0;
                load_lane(m * n * PARTS, spec.matrices, row * m * n * PARTS, lane, A);
            }
        }
    }
    copy(m * n, own->first_mixture, own->A);
    if (plan->noisy) {
        real received = ZERO;
        FOR(k, n) received += energy(m, own->A + k * m) * ((const scalar *)p->buffers->powers)[k];
        *own->noise = own->conditions[CBSS_NOISE] * root(received / K(m * PARTS));
        seed_generator(own->noise_stream, plan->seed, trials, STREAM(FOR_NOISE, 0));
    }
}

/* Puts the mixture of sample t in force. */
static inline void drift(const cbss_plan *plan, const group *own, size_t count, size_t t) {
    const size_t from = plan->drift_from, until = plan->drift_until;
    scalar done = t >= until ? 1 : t <= from ? 0 : K((double)(t - from) / (double)(until - from));
    FOR(i, count)
        own->A[i] = add(scale(splat(1 - done), own->first_mixture[i]),
                        scale(splat(done), own->second_mixture[i]));
}

static void load_given(const pack *p, size_t n, size_t g, size_t first) {
    const cbss_plan *plan = p->plan;
    const size_t count = plan->samples - first < TILE ? plan->samples - first : TILE;
    FOR(lane, LANES) {
        size_t trial = plan->given_per_trial ? run_of(p, g, lane) % plan->trials : 0;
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
    if (p->plan->drift_until)
        FOR(t, TILE) {
            drift(p->plan, own, m * n, first + t);
            apply_rectangle(m, n, own->A, own->s + t * n, own->x + t * m);
        }
    else mix_tile(m, n, own->A, own->s, own->x);
    if (p->plan->noisy) add_noise(own, m, p->work);
    if (p->plan->rounds_input)
        quantise(TILE * m * PARTS, own->conditions + CBSS_ADC_STEP, (real *)own->x);
}

#endif
