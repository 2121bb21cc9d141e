/* Monte-Carlo sweeps: sources, mixing, a recursion and its index, with one run per SIMD lane.
 * A run is one trial under the settings of one cell. Needs the vector types of gcc or clang.
 */
#ifndef CBSS_SWEEP_H
#define CBSS_SWEEP_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    CBSS_PAM,
    CBSS_UNIFORM,
    CBSS_LAPLACE,
    CBSS_GAUSSIAN,
    CBSS_PSK8,
    CBSS_GIVEN
} cbss_law_kind;

/* The law of one source. Unless it is given, it has zero mean and unit power. */
typedef struct {
    int64_t kind;
    int64_t bits;   /* per PAM symbol */
    int64_t parts;  /* 2 draws the imaginary part too */
    int64_t period; /* samples between changes of power, or 0 */
} cbss_law;

/* What a cell sets besides the recursion. A quantiser with a step of 0 is off. */
enum {
    CBSS_STAGE_SOURCES,
    CBSS_STAGE_MEMORY, /* the settings of the subspace stage */
    CBSS_NOISE,        /* amplitude, relative to the signal at the sensors */
    CBSS_ADC_STEP,
    CBSS_ADC_RANGE,
    CBSS_COEFFICIENT_STEP,
    CBSS_COEFFICIENT_RANGE,
    CBSS_CONDITIONS
};

/* What is summed at every point, in order, over each batch of a cell's trials. */
enum { CBSS_BATCH = 32 };
enum {
    CBSS_INDEX,
    CBSS_INDEX_SQUARED,
    CBSS_SEPARATED,
    CBSS_LOST,
    CBSS_SATURATED,       /* samples after which a coefficient was */
    CBSS_SYMBOLS_SQUARED, /* the squares of each trial's wrong symbols, */
    CBSS_BITS_SQUARED,    /* and wrong bits */
    CBSS_TOTALS
};

/* These follow for each source, if outputs are measured: sums over the samples since the last
 * point. The first two are shares of the power of that source's output. */
enum { CBSS_SIGNAL, CBSS_ERROR, CBSS_WRONG_SYMBOLS, CBSS_WRONG_BITS, CBSS_SOURCE_TOTALS };

/* Where the demixing matrix comes from. */
typedef enum { CBSS_RECURSION, CBSS_ZERO_FORCING, CBSS_MMSE, CBSS_FITTED } cbss_receiver;

/* Histograms of the index go by the leading bits of a double: 8 bins per octave, from 2^-50. */
enum { CBSS_BINS = 512, CBSS_FIRST_BIN = (1023 - 50) * 8, CBSS_BIN_SHIFT = 49 };

/* How a method's descriptor begins. A built-in has 0 channels and outputs: any, and as many. */
typedef struct {
    size_t settings, channels, outputs;
} cbss_shape;

typedef struct {
    size_t method, stage; /* rows of CBSS_METHODS */
    uintptr_t descriptor; /* of a method that was built apart, to use in place of `method`; or 0 */
    size_t sources, sensors, cells, trials, samples;
    size_t every; /* a point follows this many samples, and the last sample */
    uint64_t seed, first_trial;
    double separated;    /* the index below which a trial counts as separated */
    size_t receiver;     /* a cbss_receiver; all but a recursion ignore `method` */
    size_t fitted_every; /* samples for which each fitted matrix holds */
    size_t fitted_count;
    size_t given_per_trial; /* whether `given` has a signal for each trial */
    size_t noisy, rounds_input, rounds_coefficients, measures_outputs, counts_symbols;
    size_t columns; /* of the totals; there may be room for more sources */
    size_t tiles;   /* after which to pause, or 0 */

    /* The first mixture turns into the second; never if until is 0. */
    size_t drift_from, drift_until;

    /* Or it goes straight from knot to knot, if these are spaced. With none given, they fade. */
    size_t knot_spacing, knot_count, knots_per_trial;
    double doppler;           /* in cycles from knot to knot */
    double direct, scattered; /* the amplitudes of each entry's two parts */
    double received;          /* the mean power at all sensors together, along that way */
} cbss_plan;

typedef struct {
    size_t count;         /* of matrices: 1, or one for each trial; 0 to draw them */
    size_t parts;         /* of the entries drawn */
    double condition;     /* the largest condition number drawn */
    size_t exact;         /* whether all have just that one */
    const void *matrices; /* [count][columns][rows] */
} cbss_mixture;

typedef struct {
    const void *settings;     /* in: [cells][settings of the method], real */
    const void *conditions;   /* in: [cells][CBSS_CONDITIONS], real */
    const cbss_law *laws;     /* in: [sources] */
    const void *powers;       /* in: [sources], real */
    const void *given;        /* in: [1 or trials][samples][sources] */
    const void *amplitudes;   /* in, or null: [sources], real; they scale every mixture's columns */
    const uint64_t *carriers; /* in, or null: [sources], in 2^-64 cycles a sample */
    const void *knots;        /* in, or null: [1 or trials][knot_count][sources][sensors] */
    const void *fitted;       /* in, or null: [trials][fitted_count][B by columns, then the mean] */
    cbss_mixture mixtures[2];
    const volatile uint8_t *stop; /* in: another thread sets it to end the sweep early */
    double *totals;               /* in and out: [batches][cells][points][columns] */
    uint32_t *histograms;         /* in and out, or null: [cells][points][CBSS_BINS] */
    double *last_index;           /* out: [cells][trials] */
    void *trace;                  /* out, or null: s, x, y, B and A of the first run, per point */
    void *drawn;        /* out, or null: [trials][samples][sensors]; then nothing else is done */
    uint64_t *progress; /* in and out: the first run and the sample to go on from, with this work */
    void *work;         /* any alignment */
} cbss_buffers;

/* Returns the bytes of work space that the plan needs, and runs it unless `buffers` is null. */
typedef size_t cbss_sweep(const cbss_plan *plan, const cbss_buffers *buffers);

#endif
