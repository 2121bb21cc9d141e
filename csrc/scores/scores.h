/* The energy of one source of ICA and its gradient, the score, in single precision.
 *
 * The energy is a weighted sum of terms in p = |v|^2, where v is the source y or its innovation
 * e = taps * y. These loops may be built with reordered and fused arithmetic.
 */
#ifndef CBSS_SCORES_H
#define CBSS_SCORES_H

#include <stddef.h>

/* The terms of one signal. */
enum {
    CBSS_SQUARE,   /* p / 2, a Gaussian */
    CBSS_SOFT,     /* sqrt(softness + p), a Laplacian */
    CBSS_HEAVY,    /* log(1 + p) / 2 */
    CBSS_TWO_WELL, /* the first less the second, a noisy constant modulus */
    CBSS_QUARTIC,  /* p^2 / 4 */
    CBSS_OCTIC,    /* p^4 / 8, a hard edge */
    CBSS_SHAPES
};

enum {
    /* Half the log of the innovation's mean power over blocks of 8, 64 and 512 samples. */
    CBSS_SCALES = 3,
    CBSS_BLOCK = 8,

    /* The weights are those of y's shapes, of e's shapes, and of the scales. */
    CBSS_TERMS = 2 * CBSS_SHAPES + CBSS_SCALES,
    CBSS_TAPS = 9
};

/* Means over the samples. A slope is the energy's curvature along a small change of unit power. */
enum { CBSS_ENERGY, CBSS_SLOPE, CBSS_INNOVATION_SLOPE, CBSS_SCORE_FACTS };

/* Writes the score of `count` samples, a multiple of CBSS_BLOCK, and the facts. `work` holds
 * count + CBSS_TAPS values. */
typedef void cbss_scores(size_t count, const void *y, const void *taps, const float *weights,
                         void *work, void *score, double *facts);

#endif
