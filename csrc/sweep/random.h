/* Doty-Humphrey's SFC64 generator, one stream per lane, and the functions that shape its bits. */
#ifndef CBSS_RANDOM_H
#define CBSS_RANDOM_H

#include "../core/number.h"

typedef uint64_t wide __attribute__((vector_size(VECTOR_BYTES)));

/* A vector holds twice as many floats as 64-bit states: even lanes get one bank, odd the other. */
enum { BANKS = 64 / CBSS_BITS, WARM_UP_DRAWS = 20 };

typedef struct {
    struct sfc64 {
        wide a, b, c, counter;
    } bank[BANKS];
} generator;

/* The halves of one 64-bit draw, 32 bits in each lane. */
typedef struct {
    word low, high;
} draw;

static inline wide sfc64_next(struct sfc64 *s) {
    wide result = s->a + s->b + s->counter;
    s->counter += 1;
    s->a = s->b ^ (s->b >> 11);
    s->b = s->c + (s->c << 3);
    s->c = ((s->c << 24) | (s->c >> 40)) + result;
    return result;
}

static inline draw next_draw(generator *g) {
    const uint64_t low = 0xffffffff;
    wide even = sfc64_next(&g->bank[0]);
#if CBSS_BITS == 64
    return (draw){even & low, even >> 32};
#else
    wide odd = sfc64_next(&g->bank[1]);
    return (draw){(word)((even & low) | (odd << 32)), (word)((even >> 32) | (odd & ~low))};
#endif
}

static inline void seed_generator(generator *g, uint64_t seed, const uint64_t trial[LANES],
                                  uint64_t stream) {
    FOR(k, BANKS) {
        struct sfc64 s = {(wide){0} + seed, {0}, (wide){0} + stream, (wide){0} + 1};
        FOR(lane, LANES / BANKS) s.b[lane] = trial[lane * BANKS + k];
        FOR(i, WARM_UP_DRAWS) sfc64_next(&s);
        g->bank[k] = s;
    }
}

/* Converts integers below 2^31. */
static inline real to_real(word w) {
#if CBSS_BITS == 64
    return (real)(w | (word)splat(0x1p52)) - 0x1p52; /* AVX2 has no instruction for it */
#else
    return __builtin_convertvector((mask)w, real);
#endif
}

/* In (0, 1], from the upper 31 bits. The lowest is left for a sign. */
static inline real unit_interval(word w) { return (to_real(w >> 1) + K(0.5)) * K(0x1p-31); }

static inline real with_sign(word w, real a) { return (real)((word)a ^ (w << (CBSS_BITS - 1))); }

/* -log(u) for u in (0, 1], to 1e-9. libm would not give the same bits everywhere. */
static inline real minus_log(real u) {
    const int shift = SCALAR_DIGITS - 1;
    word halvings = ((word)splat(K(1.4142135623730951)) - (word)u) >> shift;
    real m = (real)((word)u + (halvings << shift)); /* between sqrt(1/2) and sqrt(2) */
    real s = (m - 1) / (m + 1), q = s * s;
    real series = 2 + q * (K(2. / 3) + q * (K(2. / 5) + q * (K(2. / 7) + q * K(2. / 9))));
    return to_real(halvings) * K(0.6931471805599453) - s * series;
}

/* The cosine of the low 32 bits as a share of a turn, to 1e-9. */
static inline real cosine(word turn) {
    const real share = to_real((turn & 0xffffffff) >> 1) * K(0x1p-31);
    const real x = (absolute(share - K(0.5)) - K(0.25)) * K(6.283185307179586), q = x * x;
    real series = K(1. / 362880) + q * (K(-1. / 39916800) + q * K(1. / 6227020800));
    series = K(-1. / 6) + q * (K(1. / 120) + q * (K(-1. / 5040) + q * series));
    return x + x * q * series;
}

#define QUARTER_TURN 0x40000000u

/* Two standard Gaussians by the Box-Muller method. The tails reach 6.66. */
static inline void gaussian_pair(draw d, real *first, real *second) {
    real radius = with_sign(d.low, root(2 * minus_log(unit_interval(d.low))));
    real half = (unit_interval(d.high) - K(0.5)) * K(1.5707963267948966), q = half * half;
    real sine =
        half +
        half * q * (K(-1. / 6) + q * (K(1. / 120) + q * (K(-1. / 5040) + q * K(1. / 362880))));
    real square = sine * sine;
    *first = radius * (1 - 2 * square);
    *second = radius * (2 * sine * root(1 - square));
}

#endif
