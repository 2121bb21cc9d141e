/* cbss: adaptive blind source separation in C11, for C and C++.
 *
 * The library allocates nothing and has no mutable globals. The caller owns a cbss_separator
 * and its memory:
 *
 *     static float memory[CBSS_MEMORY(ns_published, 2)];
 *     const float settings[] = {0.002f, 0.02f, 0.02f, -1};
 *     cbss_separator s;
 *     cbss_init(&s, &cbss_ns_published_f32, 2, settings, memory, sizeof memory);
 *     cbss_block(&s, x, y, count);
 *
 * The suffix of a method gives the type of its samples and its memory: _f32 float, _f64 double,
 * _c64 and _c128 pairs of those (real part first). Settings are real, in that precision:
 *
 *     ns, pws, easi  step, halving, memory (or INFINITY), kurtosis_sign (or 0 to find it)
 *     ns_published   step, gain_step, moment_step, kurtosis_sign
 *     pws_published  step, gain_step, whitening_step, kurtosis_sign
 *     easi_published step, kurtosis_sign
 *     online_ica     memory (or INFINITY)
 *     subspace       sources, memory: a stage to put first if there are more sensors than sources
 *
 * Samples are interleaved: all channels of one instant, then the next instant.
 */
#ifndef CBSS_H
#define CBSS_H

#include <stdbool.h>
#include <stddef.h>

#include "cbss_methods.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CBSS_MAX_CHANNELS 256

/* The safe forms give outputs of unit power, and take what is above this for a spike. */
#define CBSS_SPIKE 8

typedef enum {
    CBSS_OK,
    CBSS_BAD_CHANNELS, /* outside 2 to CBSS_MAX_CHANNELS, or not the build's CBSS_CHANNELS */
    CBSS_BAD_MEMORY,   /* null, misaligned or too small */
    CBSS_BAD_INPUT,    /* NaN or infinity; the state is untouched */
    CBSS_TOO_SHORT,    /* a frame has no more samples than its longest lag */
    CBSS_DIVERGED      /* an output or the state is not finite: reset, and take smaller steps */
} cbss_status;

/* The number of values that `method` needs as memory for n channels; a constant expression. */
#define CBSS_MEMORY(method, n) (CBSS_STATE(method, n) + ((n) > CBSS_SMALL ? CBSS_WORK(n) : 0))

/* Memory is the state, then scratch space. Up to CBSS_SMALL channels that is on the stack. A real
 * field counts as whole values, so a complex state ends in some that are not used. */
#define CBSS_STATE(method, n) (0 CBSS_EACH_FIELD(method, CBSS_PLUS_SIZE, n, 1))
#define CBSS_WORK(n) ((n) * (14 + 3 * (n)))
#define CBSS_SMALL 4

/* The number of settings that `method` takes; a constant expression. */
#define CBSS_SETTINGS(method) (0 CBSS_EACH_FIELD(method, CBSS_PLUS_SETTING, 2, 1))

/* One recursion in one number type. Use it through the functions below. */
typedef struct {
    size_t settings_bytes, number_bytes, alignment, values, vectors, matrices;
    void (*start)(size_t n, void *memory);
    cbss_status (*run)(size_t n, void *memory, bool frozen, const void *x, void *y, size_t count);
    void (*demixing)(size_t n, void *memory, void *matrix, void *mean);
    size_t only_channels, only_outputs; /* 0 for any number, and as many as channels */
} cbss_method;

#define CBSS_DECLARE(name)                                                            \
    extern const cbss_method cbss_##name##_f32, cbss_##name##_f64, cbss_##name##_c64, \
        cbss_##name##_c128;
CBSS_METHODS(CBSS_DECLARE)

typedef struct {
    const cbss_method *method;
    void *memory;
    size_t channels;
    bool frozen;
} cbss_separator;

/* The bytes of state, and of all memory: CBSS_STATE and CBSS_MEMORY at run time. */
size_t cbss_state_bytes(const cbss_method *method, size_t channels);
size_t cbss_memory_bytes(const cbss_method *method, size_t channels);

/* Starts a separator afresh. `settings` is copied; `memory` must outlive the separator. */
cbss_status cbss_init(cbss_separator *separator, const cbss_method *method, size_t channels,
                      const void *settings, void *memory, size_t bytes);

/* Starts a separator on memory that already holds settings and a state: a warm start. */
cbss_status cbss_attach(cbss_separator *separator, const cbss_method *method, size_t channels,
                        void *memory, size_t bytes);

/* Separates `count` samples from x into y, which must not overlap. Each sample meets the state
 * from before it, and any split into blocks gives the same bits. */
cbss_status cbss_block(cbss_separator *separator, const void *x, void *y, size_t count);

/* The same for one sample. */
cbss_status cbss_step(cbss_separator *separator, const void *x, void *y);

/* While frozen, a separator applies its demixing matrix and learns nothing. */
void cbss_freeze(cbss_separator *separator, bool frozen);

/* Forgets all that was learnt and unfreezes. The settings stay. */
void cbss_reset(cbss_separator *separator);

/* Writes B, column after column, and the mean, such that y = B (x - mean). */
void cbss_demixing(const cbss_separator *separator, void *matrix, void *mean);

/* ---- The frame accumulator: E[x(t) x(t - lag)^H] over the pairs within one frame ---- */

/* The number of doubles that it needs as memory. `rows` is the channels, twice over if complex. */
#define CBSS_FRAMES_MEMORY(scalar_bytes, rows, lag_count, longest_lag)              \
    ((rows) * ((lag_count) * (rows) + 2 +                                           \
               (CBSS_HISTORY(longest_lag) + CBSS_TILE + 16) * (scalar_bytes) / 8) + \
     8)
#define CBSS_HISTORY(longest_lag) (((longest_lag) + 15) / 16 * 16)
#define CBSS_TILE 512

typedef struct cbss_frames cbss_frames;

typedef struct {
    size_t parts, scalar_bytes;
    void (*start)(cbss_frames *, const void *origin);
    /* Value c of sample t is x[t * step + c * across]. */
    void (*push)(cbss_frames *, const void *x, size_t count, ptrdiff_t step, ptrdiff_t across);
    bool (*finish)(cbss_frames *, void *correlations, void *mean);
} cbss_frame_type;

extern const cbss_frame_type cbss_frames_f32, cbss_frames_f64, cbss_frames_c64, cbss_frames_c128;

struct cbss_frames {
    const cbss_frame_type *type;
    double *memory;
    const size_t *lags;
    size_t channels, lag_count, longest_lag, count;
};

size_t cbss_frames_bytes(const cbss_frame_type *type, size_t channels, const size_t *lags,
                         size_t lag_count);

/* `origin`, unless null, is subtracted from every sample. `lags` must outlive the accumulator. */
cbss_status cbss_frames_init(cbss_frames *frames, const cbss_frame_type *type, size_t channels,
                             const size_t *lags, size_t lag_count, const void *origin,
                             double *memory, size_t bytes);

/* Adds samples to the frame. Any split gives the same bits. */
void cbss_frames_push(cbss_frames *frames, const void *x, size_t count);

/* Writes [lags][channels][channels] and, unless null, the mean of x - origin; then starts the next
 * frame. CBSS_BAD_INPUT means that a result is not finite. */
cbss_status cbss_frames_finish(cbss_frames *frames, void *correlations, void *mean);

#ifdef __cplusplus
}
#endif
#endif
