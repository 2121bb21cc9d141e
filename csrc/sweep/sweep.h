/* Monte-Carlo sweeps: sources, mixing, a recursion and its index, with one run per SIMD lane.
 * A run is one trial under the settings of one cell. Needs the vector types of gcc or clang.
 */
#ifndef CBSS_SWEEP_H
#define CBSS_SWEEP_H

#include <stddef.h>
#include <stdint.h>

typedef enum { CBSS_PAM, CBSS_UNIFORM, CBSS_LAPLACE, CBSS_GAUSSIAN, CBSS_PSK8 } cbss_law_kind;

/* The law of one source. It has zero mean and unit power. */
typedef struct {
    int64_t kind;
    int64_t bits;  /* per PAM symbol */
    int64_t parts; /* 2 draws the imaginary part too */
} cbss_law;

/* What is summed at every point, in order, over each batch of a cell's trials. */
enum { CBSS_BATCH = 32 };
enum { CBSS_INDEX, CBSS_INDEX_SQUARED, CBSS_SEPARATED, CBSS_LOST, CBSS_TOTALS };

typedef struct {
    size_t method; /* row of CBSS_METHODS */
    size_t sources, cells, trials, samples;
    size_t every;    /* a point follows this many samples, and the last sample */
    size_t mixtures; /* 1, or one for each trial */
    uint64_t seed, first_trial;
    double separated; /* the index below which a trial counts as separated */
} cbss_plan;

typedef struct {
    const void *settings;         /* in: [cells][settings of the method], real */
    const cbss_law *laws;         /* in: [sources] */
    const void *mixing;           /* in: [mixtures][columns][rows] */
    const volatile uint8_t *stop; /* in: another thread sets it to end the sweep early */
    double *totals;               /* in and out: [batches][cells][points][CBSS_TOTALS] */
    void *work;                   /* any alignment */
} cbss_buffers;

/* Returns the bytes of work space that the plan needs, and runs it unless `buffers` is null. */
typedef size_t cbss_sweep(const cbss_plan *plan, const cbss_buffers *buffers);

#endif
