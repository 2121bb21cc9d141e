/* The scores of scores.h, for one number type. */
#include <string.h>

#include "../core/build.h"
#include "../core/number.h"
#include "scores.h"

enum {
    HISTORY = CBSS_TAPS - 1, /* one block */
    TILE = 512, /* the longest block; also as far as a sum runs in single precision */
};

#define SOFTNESS K(0.05)

/* No block counts as quieter than this share of the mean power, so silence has a finite weight. */
#define QUIETEST K(1e-6)

/* To 1e-7, from the exponent and a series in (m - 1) / (m + 1). Unlike logf, it is vectorised. */
static inline float quick_log(float value) {
    const int32_t root_of_half = 0x3f3504f3, mantissa_bits = 23;
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int32_t exponent = (bits - root_of_half) >> mantissa_bits;
    bits -= exponent * (1 << mantissa_bits);
    memcpy(&value, &bits, sizeof bits);
    const float s = (value - 1) / (value + 1), q = s * s;
    const float series = 2 + q * (K(2. / 3) + q * (K(2. / 5) + q * K(2. / 7)));
    return (float)exponent * K(0.6931471805599453) + s * series;
}

typedef struct {
    double energy, slope;
} sums;

/* For a term F(p), the score is g v with g = 2 F', and the slope is g + 2 p g' / PARTS. */
#define CURVED K(2. / PARTS)

static void add_polynomial(size_t count, const num *v, const float *w, real *restrict g, sums *s) {
    const real square = w[CBSS_SQUARE] + w[CBSS_TWO_WELL];
    const real quartic = w[CBSS_QUARTIC], octic = w[CBSS_OCTIC];
    real energy = 0, slope = 0;
    FOR(t, count) {
        real p = power(v[t]), second = quartic * p, fourth = octic * p * (p * p);
        g[t] = square + second + fourth;
        energy += p * (square * K(0.5) + second * K(0.25) + fourth * K(0.125));
        slope += g[t] + CURVED * (second + 3 * fourth);
    }
    s->energy += energy, s->slope += slope;
}

static void add_soft(size_t count, const num *v, real weight, real *restrict g, sums *s) {
    real energy = 0, slope = 0;
    FOR(t, count) {
        real p = power(v[t]), size = root(SOFTNESS + p), inverse = 1 / size;
        g[t] += weight * inverse;
        energy += size;
        slope += inverse * (1 - K(0.5) * CURVED * p * (inverse * inverse));
    }
    s->energy += weight * energy, s->slope += weight * slope;
}

static void add_heavy(size_t count, const num *v, real weight, real *restrict g, sums *s) {
    real energy = 0, slope = 0;
    FOR(t, count) {
        real p = power(v[t]), inverse = 1 / (1 + p);
        g[t] += weight * inverse;
        energy += quick_log(1 + p);
        slope += inverse * (1 - CURVED * p * inverse);
    }
    s->energy += weight * energy / 2, s->slope += weight * slope;
}

/* Writes g for the shapes of a tile. */
static void find_shapes(size_t count, const num *v, const float *w, real *restrict g, sums *s) {
    const real soft = w[CBSS_SOFT] - w[CBSS_TWO_WELL];
    add_polynomial(count, v, w, g, s);
    if (soft != 0) add_soft(count, v, soft, g, s);
    if (w[CBSS_HEAVY] != 0) add_heavy(count, v, w[CBSS_HEAVY], g, s);
}

/* Adds to g for blocks of `span` short ones, whose energies are in `powers`. */
static ALWAYS_INLINE void add_scale(size_t shorts, size_t span, const real *powers, real weight,
                                    real *restrict g, sums *s) {
    real energy = 0, slope = 0;
    for (size_t first = 0; first < shorts; first += span) {
        const size_t end = span == 1 || first + span < shorts ? first + span : shorts;
        const real length = (real)(int32_t)(CBSS_BLOCK * (end - first));
        real sum = 0;
        for (size_t k = first; k < end; k++) sum += powers[k];
        const real level = sum / length + QUIETEST, inverse = 1 / level;
        for (size_t k = first; k < end; k++) g[k] += weight * inverse;
        energy += length * quick_log(level);
        slope += inverse * (length - CURVED * (1 - QUIETEST * inverse));
    }
    s->energy += weight * energy / 2, s->slope += weight * slope;
}

static void add_scales(size_t count, const num *e, const float *w, real *restrict g, sums *s) {
    if (w[0] == 0 && w[1] == 0 && w[2] == 0) return;
    const size_t shorts = count / CBSS_BLOCK;
    real powers[TILE / CBSS_BLOCK], block_g[TILE / CBSS_BLOCK] = {0};
    FOR(k, shorts) {
        real sum = 0;
        FOR(t, CBSS_BLOCK) sum += power(e[k * CBSS_BLOCK + t]);
        powers[k] = sum;
    }
    if (w[0] != 0) add_scale(shorts, 1, powers, w[0], block_g, s);
    if (w[1] != 0) add_scale(shorts, CBSS_BLOCK, powers, w[1], block_g, s);
    if (w[2] != 0) add_scale(shorts, CBSS_BLOCK * CBSS_BLOCK, powers, w[2], block_g, s);
    FOR(k, shorts)
        FOR(t, CBSS_BLOCK) g[k * CBSS_BLOCK + t] += block_g[k];
}

/* The innovations of the samples that follow the first HISTORY of `past`. */
static void innovate(size_t count, const num *past, const num *taps, num *restrict e) {
    FOR(t, count) {
        num sum = mul(taps[0], past[t + HISTORY]);
        FOR(k, HISTORY) sum = add(sum, mul(taps[k + 1], past[t + HISTORY - 1 - k]));
        e[t] = sum;
    }
}

/* The transpose of `innovate`. The innovation's score has HISTORY zeros at either end. */
static void add_filtered_back(size_t count, const num *taps, const num *score_of_e,
                              num *restrict score) {
    FOR(t, count) {
        num sum = score[t];
        FOR(k, CBSS_TAPS) sum = add(sum, mul_conj(score_of_e[t + k], taps[k]));
        score[t] = sum;
    }
}

void EXPORTED(cbss_scores)(size_t count, const void *source, const void *filter,
                           const float *weights, void *work, void *out, double *facts) {
    const num *y = source, *taps = filter;
    num *score = out, *score_of_e = work, e[TILE];
    real g[TILE];
    sums of_y = {0, 0}, of_e = {0, 0};
    bool innovates = false;
    for (size_t k = CBSS_SHAPES; k < CBSS_TERMS; k++) innovates |= weights[k] != 0;

    for (size_t first = 0; first < count; first += TILE) {
        const size_t size = count - first < TILE ? count - first : TILE;
        find_shapes(size, y + first, weights, g, &of_y);
        FOR(t, size) score[first + t] = scale(g[t], y[first + t]);
        if (!innovates) continue;
        /* The first samples have no past. A made-up one would outweigh all the rest of a tone. */
        const size_t from = first == 0 ? HISTORY : first, known = first + size - from;
        innovate(known, y + from - HISTORY, taps, e);
        find_shapes(known, e, weights + CBSS_SHAPES, g, &of_e);
        add_scales(known, e, weights + 2 * CBSS_SHAPES, g, &of_e);
        FOR(t, known) score_of_e[from + t] = scale(g[t], e[t]);
    }
    if (innovates) {
        FOR(t, HISTORY) score_of_e[t] = score_of_e[count + t] = as_num(0);
        add_filtered_back(count, taps, score_of_e, score);
    }
    facts[CBSS_ENERGY] = (of_y.energy + of_e.energy) / (double)count;
    facts[CBSS_SLOPE] = of_y.slope / (double)count;
    facts[CBSS_INNOVATION_SLOPE] = of_e.slope / (double)count;
}
