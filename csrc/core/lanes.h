/* The real of number.h as a SIMD vector, as wide as the instruction set being compiled for. */
#ifndef CBSS_LANES_H
#define CBSS_LANES_H

#include "vector.h"

typedef vector real;
typedef scalar_mask mask __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_word word __attribute__((vector_size(VECTOR_BYTES)));

static inline real splat(scalar a) { return a - (real){0}; }
static inline scalar first_lane(real a) { return a[0]; }
static inline mask negated(mask m) { return ~m; }
static inline real absolute(real a) { return (real)((word)a & ~(word)splat(K(-0.0))); }

/* SSE2 cannot compare 64-bit integers, and gcc 12 crashes if it turns a choice into such a test. */
#if defined(__SSE2__) && VECTOR_BYTES == 16 && CBSS_BITS == 64
#include <emmintrin.h>
static inline real pick(mask m, real a, real b) {
    return _mm_or_pd(_mm_and_pd((real)m, a), _mm_andnot_pd((real)m, b));
}
#else
static inline real pick(mask m, real a, real b) { return (real)((m & (mask)a) | (~m & (mask)b)); }
#endif

/* Compilers do not reliably find the single instructions for these four. */
#if defined(__SSE2__) && VECTOR_BYTES == NATIVE_VECTOR_BYTES
#include <immintrin.h>
#if VECTOR_BYTES == 64
#define X86_WIDTH(op) _mm512_##op
static inline bool any(mask m) { return _mm512_test_epi32_mask((__m512i)m, (__m512i)m); }
#elif VECTOR_BYTES == 32
#define X86_WIDTH(op) _mm256_##op
static inline bool any(mask m) { return _mm256_movemask_ps((__m256)m); }
#else
#define X86_WIDTH(op) _mm_##op
static inline bool any(mask m) { return _mm_movemask_ps((__m128)m); }
#endif
#if CBSS_BITS == 32
#define X86(op) X86_WIDTH(op##_ps)
#else
#define X86(op) X86_WIDTH(op##_pd)
#endif
static inline real root(real a) { return X86(sqrt)(a); }
static inline real larger(real a, real b) { return X86(max)(a, b); }
static inline real smaller(real a, real b) { return X86(min)(a, b); }
#else
static inline bool any(mask m) {
    scalar_mask found = 0;
    FOR(lane, LANES) found |= m[lane];
    return found;
}
static inline real root(real a) {
    FOR(lane, LANES) a[lane] = scalar_sqrt(a[lane]);
    return a;
}
static inline real larger(real a, real b) { return pick(a > b, a, b); }
static inline real smaller(real a, real b) { return pick(a < b, a, b); }
#endif

#endif
