/* The abstract number that every kernel is written over.
 *
 * A translation unit sets CBSS_BITS (32 or 64) and CBSS_COMPLEX (0 or 1), and defines CBSS_LANES
 * to work on a vector of independent trials instead of one value.
 *
 *   scalar  float or double
 *   real    one scalar, or one per lane; takes the C operators
 *   mask    the outcome of comparing reals; takes & and |
 *   num     a real, or a pair of them; takes the functions below
 *
 * Only + - * / sqrt and comparisons are used, and none are fused, so every build gives the same
 * bits.
 */
#ifndef CBSS_NUMBER_H
#define CBSS_NUMBER_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && !defined(__STRICT_ANSI__) /* gcc's own dialects fuse by default */
#pragma GCC optimize("fp-contract=off")
#endif

#if CBSS_BITS == 32
typedef float scalar;
typedef uint32_t scalar_word;
typedef int32_t scalar_mask;
#define SCALAR_MIN FLT_MIN
#define SCALAR_MAX FLT_MAX
#define SCALAR_EPSILON FLT_EPSILON
#define SCALAR_DIGITS FLT_MANT_DIG
#define scalar_sqrt sqrtf
#define scalar_abs fabsf
#else
typedef double scalar;
typedef uint64_t scalar_word;
typedef int64_t scalar_mask;
#define SCALAR_MIN DBL_MIN
#define SCALAR_MAX DBL_MAX
#define SCALAR_EPSILON DBL_EPSILON
#define SCALAR_DIGITS DBL_MANT_DIG
#define scalar_sqrt sqrt
#define scalar_abs fabs
#endif

#define FOR(i, n) for (size_t i = 0; i < (n); i++)
#define K(value) ((scalar)(value))

#ifdef CBSS_LANES
#include "lanes.h"
#else
typedef scalar real;
typedef int mask;

static inline real splat(scalar a) { return a; }
static inline scalar first_lane(real a) { return a; }
static inline real pick(mask m, real a, real b) { return m ? a : b; }
static inline mask negated(mask m) { return !m; }
static inline bool any(mask m) { return m; }
static inline real root(real a) { return scalar_sqrt(a); }
static inline real absolute(real a) { return scalar_abs(a); }
static inline real larger(real a, real b) { return a > b ? a : b; }
static inline real smaller(real a, real b) { return a < b ? a : b; }
#endif

#define ZERO splat(0)
#define ONE splat(1)
#define NONE (ZERO > 0)

static inline mask is_finite(real a) { return absolute(a) <= SCALAR_MAX; }
static inline real when(mask m, real a) { return pick(m, a, ZERO); }

#if CBSS_COMPLEX
#define PARTS 2
typedef struct {
    real re, im;
} num;

static inline num as_num(real a) { return (num){a, ZERO}; }
static inline real re(num a) { return a.re; }
static inline num conjugate(num a) { return (num){a.re, -a.im}; }
static inline num add(num a, num b) { return (num){a.re + b.re, a.im + b.im}; }
static inline num sub(num a, num b) { return (num){a.re - b.re, a.im - b.im}; }
static inline num scale(real a, num b) { return (num){a * b.re, a * b.im}; }
static inline num mul(num a, num b) {
    return (num){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
static inline real inner(num a, num b) { return a.re * b.re + a.im * b.im; }
static inline real extent(num a) { return larger(absolute(a.re), absolute(a.im)); }
static inline num pick_num(mask m, num a, num b) {
    return (num){pick(m, a.re, b.re), pick(m, a.im, b.im)};
}
#else
#define PARTS 1
typedef real num;

static inline num as_num(real a) { return a; }
static inline real re(num a) { return a; }
static inline num conjugate(num a) { return a; }
static inline num add(num a, num b) { return a + b; }
static inline num sub(num a, num b) { return a - b; }
static inline num scale(real a, num b) { return a * b; }
static inline num mul(num a, num b) { return a * b; }
static inline real inner(num a, num b) { return a * b; } /* Re(a b*) */
static inline real extent(num a) { return absolute(a); } /* the larger part; cannot overflow */
static inline num pick_num(mask m, num a, num b) { return pick(m, a, b); }
#endif

/* Holds each part within plus and minus `most`. */
static inline num clamp(num a, real most) {
#if CBSS_COMPLEX
    return (num){smaller(larger(a.re, -most), most), smaller(larger(a.im, -most), most)};
#else
    return smaller(larger(a, -most), most);
#endif
}

static inline real power(num a) { return inner(a, a); }
static inline num mul_conj(num a, num b) { return mul(a, conjugate(b)); }

/* E|y|^4 of a Gaussian with unit power, circular if complex. */
#define GAUSSIAN_FOURTH_MOMENT K(CBSS_COMPLEX ? 2 : 3)

#endif
