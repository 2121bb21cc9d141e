/* The mixture of each run and sample: given or drawn; steady, drifting or fading. */
#ifndef CBSS_MIXTURES_H
#define CBSS_MIXTURES_H

#include "pack.h"

/* Each use of chance has streams of its own, so that adding one leaves the others' draws alone. */
#define STREAM(use, number) (((uint64_t)(use) << 32) + (number))
enum { FOR_SOURCES, FOR_MIXTURES, FOR_NOISE, FOR_LEVELS, FOR_FADING };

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
    if (spec.exact) sigma[0] = as_num(ONE), sigma[n - 1] = as_num(splat(K(1 / spec.condition)));
    real level = root(K(m) / energy(n, sigma));
    FOR(k, n) {
        FOR(i, n) AT(V, i, k) = scale(level * re(sigma[i]), AT(V, i, k));
        apply_rectangle(m, n, U, V + k * n, A + k * m);
    }
}

static void scale_columns(const pack *p, size_t n, size_t m, num *A) {
    const scalar *amplitudes = p->buffers->amplitudes;
    if (amplitudes)
        FOR(i, m * n) A[i] = scale(splat(amplitudes[i / m]), A[i]);
}

/* Each part of an entry is a sum of waves with Rayleigh amplitudes, so it is Gaussian at any
 * instant. One arrives from each of WAVES sectors, so over trials its spectrum is just Jakes's. The
 * direct path, with a phase of its own, takes the place of the first mixture. */
static void start_fading(const pack *p, size_t count, generator *g, const group *own) {
    const cbss_plan *plan = p->plan;
    FOR(i, count) {
        const word direct = next_draw(g).low;
        FOR(part, PARTS) {
            ((real *)(own->first_mixture + i))[part] =
                K(plan->direct) * cosine(direct - (scalar_word)part * QUARTER_TURN);
            FOR(k, WAVES) {
                wave *w = own->waves + (i * PARTS + part) * WAVES + k;
                const draw d = next_draw(g);
                w->amplitude =
                    K(plan->scattered) * root(minus_log(unit_interval(d.low)) * K(1. / WAVES));
                w->turn = d.high;
                const word within = (next_draw(g).low >> 2) / WAVES;
                const real step = K(plan->doppler * 0x1p32) *
                                  cosine(within + (scalar_word)k * (QUARTER_TURN / WAVES));
                FOR(lane, LANES) w->step[lane] = (uint32_t)(int64_t)step[lane];
            }
        }
    }
}

static inline void fade(size_t count, const group *own, real *knot) {
    FOR(i, count * PARTS) {
        real sum = ((const real *)own->first_mixture)[i];
        for (wave *w = own->waves + i * WAVES; w < own->waves + (i + 1) * WAVES; w++) {
            sum += w->amplitude * cosine(w->turn);
            w->turn += w->step;
        }
        knot[i] = sum;
    }
}

/* Makes the knots from number `first` up to `end`. The last that is given holds for ever. */
static SPECIALISED void make_knots(const pack *p, size_t n, size_t m, size_t g, size_t first,
                                   size_t end) {
    const cbss_plan *plan = p->plan;
    const size_t given = plan->knot_count, size = m * n * PARTS;
    for (size_t k = first; k < end; k++) {
        num *knot = p->group[g].knots + k % knot_slots(plan) * m * n;
        if (!given) fade(m * n, p->group + g, (real *)knot);
        else
            FOR(lane, LANES) {
                const size_t trial = plan->knots_per_trial ? trial_of(p, g, lane) : 0;
                const size_t row = trial * given + (k < given ? k : given - 1);
                load_lane(size, p->buffers->knots, row * size, lane, knot);
            }
        scale_columns(p, n, m, knot);
    }
}

/* How many knots it takes to reach the end of the tile that starts at `first`. */
static inline size_t knots_through(const cbss_plan *plan, size_t first) {
    return (first + TILE - 1) / plan->knot_spacing + 2;
}

static inline void blend(size_t count, scalar done, const num *from, const num *to,
                         num *restrict A) {
    FOR(i, count) A[i] = add(scale(splat(1 - done), from[i]), scale(splat(done), to[i]));
}

/* Puts the mixture of sample t in force, if it varies. t must lie in the present tile. */
static inline void move_mixture(const cbss_plan *plan, const group *own, size_t count, size_t t) {
    const size_t from = plan->drift_from, until = plan->drift_until, spacing = plan->knot_spacing;
    if (spacing) {
        const size_t slots = knot_slots(plan), slot = t / spacing % slots;
        blend(count, K((double)(t % spacing) / (double)spacing), own->knots + slot * count,
              own->knots + (slot + 1 < slots ? slot + 1 : 0) * count, own->A);
    } else if (until) {
        scalar done = t >= until  ? 1
                      : t <= from ? 0
                                  : K((double)(t - from) / (double)(until - from));
        blend(count, done, own->first_mixture, own->second_mixture, own->A);
    }
}

static void start_mixtures(const pack *p, size_t n, size_t m, size_t g, const uint64_t *trials) {
    const cbss_plan *plan = p->plan;
    const group *own = p->group + g;
    generator stream;
    if (plan->knot_spacing) {
        seed_generator(&stream, plan->seed, trials, STREAM(FOR_FADING, 0));
        if (!plan->knot_count) start_fading(p, m * n, &stream, own);
        make_knots(p, n, m, g, 0, knots_through(plan, 0));
        copy(m * n, own->knots, own->A);
        return;
    }
    FOR(which, plan->drift_until ? 2u : 1u) {
        const cbss_mixture spec = p->buffers->mixtures[which];
        num *A = which ? own->second_mixture : own->first_mixture;
        if (spec.count == 0) {
            seed_generator(&stream, plan->seed, trials, STREAM(FOR_MIXTURES, which));
            draw_mixture(&stream, spec, n, m, p->work, A);
        } else {
            FOR(lane, LANES) {
                size_t row = spec.count > 1 ? trial_of(p, g, lane) : 0;
                load_lane(m * n * PARTS, spec.matrices, row * m * n * PARTS, lane, A);
            }
        }
        scale_columns(p, n, m, A);
    }
    copy(m * n, own->first_mixture, own->A);
}

#endif
