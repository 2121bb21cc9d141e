/* What the sweep knows of a recursion: a lane_method, with kernels over groups of lanes. */
#ifndef CBSS_SWEEP_KERNEL_H
#define CBSS_SWEEP_KERNEL_H

#include "../core/build.h"
#include "../core/state.h"
#include "quantise.h"
#include "sweep.h"

enum { TILE = 32 }; /* samples that are drawn, mixed and separated at a time */

/* Sizes with code of their own; 0 stands for any other. */
#if defined(CBSS_CHANNELS)
#define SWEEP_SIZES(X, name) X(name, CBSS_CHANNELS)
#elif CBSS_COMPLEX
#define SWEEP_SIZES(X, name) X(name, 2) X(name, 0)
#else
#define SWEEP_SIZES(X, name) X(name, 2) X(name, 3) X(name, 4) X(name, 0)
#endif

typedef struct {
    size_t size;
    /* x and y are [groups][TILE][n], and the states follow each other. */
    void (*advance)(size_t n, size_t groups, real *states, real *work, const num *x, num *y,
                    size_t count);
    void (*demixing)(size_t n, real *state, real *work, num *B, num *mean);
} kernel;

typedef struct {
    cbss_shape shape;
    size_t (*state_size)(size_t n); /* in reals */
    void (*start)(size_t n, real *state);
    mask (*round_coefficients)(size_t n, const real format[2], real *state);
    real (*take_saturations)(real *state); /* samples since it was last asked; or null */
    kernel kernels[4];
} lane_method;

/* One group is bound by latency, so the groups take turns at every sample. */
#define DEFINE_KERNEL(name, N) DEFINE_KERNEL_OF_SIZE(name, N)
#define DEFINE_KERNEL_OF_SIZE(name, N)                                                         \
    static SPECIALISED void name##_advance_##N(size_t n, size_t groups, real *restrict states, \
                                               real *restrict work, const num *restrict x,     \
                                               num *restrict y, size_t count) {                \
        real stack[PARTS * CBSS_WORK(N) + 1];                                                  \
        if (N) n = N, work = stack;                                                            \
        FOR(t, count)                                                                          \
            FOR(g, groups) {                                                                   \
                size_t at = g * TILE + t;                                                      \
                name##_step(n, states + g * PARTS * CBSS_STATE(name, n), work, x + at * n,     \
                            y + at * OUTPUTS(n));                                              \
            }                                                                                  \
    }                                                                                          \
    static SPECIALISED void name##_demixing_##N(size_t n, real *state, real *work, num *B,     \
                                                num *mean) {                                   \
        name##_demixing(N ? N : n, state, work, B, mean);                                      \
    }

#define ROUND_FIELD(name, type, rows, columns, role)                            \
    if (CBSS_##role == CBSS_COEFFICIENT)                                        \
        saturated |= quantise(FIELD_REALS(type, rows, columns), format, state); \
    state += FIELD_REALS(type, rows, columns);

#define DEFINE_KERNELS(name)                                                    \
    SWEEP_SIZES(DEFINE_KERNEL, name)                                            \
    static size_t name##_size(size_t n) { return PARTS * CBSS_STATE(name, n); } \
    static mask name##_round(size_t n, const real format[2], real *state) {     \
        mask saturated = NONE;                                                  \
        CBSS_EACH_FIELD(name, ROUND_FIELD, n, PARTS)                            \
        return saturated;                                                       \
    }

#define LIST_KERNEL(name, N) {N, PASTE(name, _advance_, N), PASTE(name, _demixing_, N)},
#define LANE_METHOD(name, channels, take_saturations)                                         \
    {                                                                                         \
        {CBSS_SETTINGS(name), channels, OUTPUTS(0)}, name##_size, name##_start, name##_round, \
            take_saturations, {                                                               \
            SWEEP_SIZES(LIST_KERNEL, name)                                                    \
        }                                                                                     \
    }

#endif
