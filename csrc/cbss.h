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
 *     ns, pws        step, halving, memory (or INFINITY), kurtosis_sign (or 0 to find it)
 *     ns_published   step, gain_step, moment_step, kurtosis_sign
 *     pws_published  step, gain_step, whitening_step, kurtosis_sign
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

typedef enum {
    CBSS_OK,
    CBSS_BAD_CHANNELS, /* outside 2 to CBSS_MAX_CHANNELS, or not the build's CBSS_CHANNELS */
    CBSS_BAD_MEMORY,   /* null, misaligned or too small */
    CBSS_BAD_INPUT,    /* NaN or infinity; the state is untouched */
    CBSS_DIVERGED      /* an output or the state is not finite: reset, and take smaller steps */
} cbss_status;

/* The number of values that `method` needs as memory for n channels; a constant expression. */
#define CBSS_MEMORY(method, n) (CBSS_STATE(method, n) + ((n) > CBSS_SMALL ? CBSS_WORK(n) : 0))

/* Memory is the state, then scratch space. Up to CBSS_SMALL channels that is on the stack. */
#define CBSS_STATE(method, n) \
    (CBSS_VALUES_##method + (n) * (CBSS_VECTORS_##method + (n) * CBSS_MATRICES_##method))
#define CBSS_WORK(n) ((n) * (14 + 3 * (n)))
#define CBSS_SMALL 4

/* One recursion in one number type. Use it through the functions below. */
typedef struct {
    size_t settings_bytes, number_bytes, alignment, values, vectors, matrices;
    void (*start)(size_t n, void *memory);
    cbss_status (*run)(size_t n, void *memory, bool frozen, const void *x, void *y, size_t count);
    void (*demixing)(size_t n, void *memory, void *matrix, void *mean);
    size_t only_channels;
} cbss_method;

#define CBSS_DECLARE(name, settings, adapted, values, vectors, matrices)              \
    enum {                                                                            \
        CBSS_VALUES_##name = settings + values,                                       \
        CBSS_VECTORS_##name = vectors,                                                \
        CBSS_MATRICES_##name = adapted + matrices                                     \
    };                                                                                \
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

#ifdef __cplusplus
}
#endif
#endif
