/* Integers for rules in fixed point: one, or a 64-bit one for each lane. Such a rule keeps its
 * words in the bits of the reals of its state, and hands reals to the drivers. */
#ifndef CBSS_WHOLE_H
#define CBSS_WHOLE_H

#include <string.h>

#include "../core/number.h"

#ifdef CBSS_LANES
typedef int64_t whole __attribute__((vector_size(LANES * 8)));
typedef uint64_t unsigned_whole __attribute__((vector_size(LANES * 8)));
typedef double exact __attribute__((vector_size(LANES * 8)));
typedef mask stored_whole;
#define CONVERTED(a, type) __builtin_convertvector(a, type)
#else
typedef int64_t whole;
typedef double exact;
typedef scalar_mask stored_whole;
#define CONVERTED(a, type) ((type)(a))
#endif

static inline whole every_lane(int64_t a) { return (whole){0} + a; }

/* In single precision these vectors span two registers, and gcc would compare them lane by lane. */
static inline whole where_negative(whole a) { return a >> 63; }

static inline whole load_whole(const real *place) {
    stored_whole a;
    memcpy(&a, place, sizeof a);
    return CONVERTED(a, whole);
}

static inline void store_whole(real *place, whole a) {
    const stored_whole kept = CONVERTED(a, stored_whole);
    memcpy(place, &kept, sizeof kept);
}

/* A count stops where a 32-bit word would overflow. */
static inline void count_where(real *count, whole some) {
    const whole before = load_whole(count);
    store_whole(count, before - where_negative((some | -some) & (before - INT32_MAX)));
}

static __attribute__((noinline, cold, unused)) void count_one(real *count) {
    count_where(count, every_lane(1));
}

/* A whole number of under 51 bits lies in the low bits of its sum with this. */
#define PLACED 0x1.8p52

static inline whole bits_of(exact a) {
    whole bits;
    memcpy(&bits, &a, sizeof bits);
    return bits;
}

static inline whole nearest_whole(exact a) {
    return bits_of(a + PLACED) - bits_of((exact){0} + PLACED);
}

static inline exact as_exact(whole a) {
    exact placed;
    a += bits_of((exact){0} + PLACED);
    memcpy(&placed, &a, sizeof placed);
    return placed - PLACED;
}

static inline real from_whole(whole a, double unit) { return CONVERTED(as_exact(a) * unit, real); }

static inline whole whole_pick(whole test, whole a, whole b) { return (test & a) | (~test & b); }

#if defined(CBSS_LANES) && defined(__AVX512F__) && VECTOR_BYTES == 64
#define ON_X86(name, operation)                                                 \
    static inline whole name(whole a, whole b) {                                \
        union {                                                                 \
            whole all;                                                          \
            __m512i part[LANES / 8];                                            \
        } u = {a}, v = {b};                                                     \
        FOR(k, LANES / 8) u.part[k] = _mm512_##operation(u.part[k], v.part[k]); \
        return u.all;                                                           \
    }
ON_X86(whole_larger, max_epi64)
ON_X86(whole_smaller, min_epi64)
ON_X86(short_product, mul_epi32)
#else
static inline whole whole_larger(whole a, whole b) { return a - ((a - b) & where_negative(a - b)); }
static inline whole whole_smaller(whole a, whole b) {
    return b + ((a - b) & where_negative(a - b));
}
static inline whole short_product(whole a, whole b) { return a * b; }
#endif

/* The nearest word of so many bits. Marks `beyond` where that has saturated. */
static inline whole to_whole(real a, double per_unit, int bits, whole *beyond) {
    const int64_t top = (int64_t)1 << (bits - 1);
    const real reach = splat(K(2 * (double)top / per_unit));
    const whole near =
        nearest_whole(CONVERTED(smaller(larger(a, -reach), reach), exact) * per_unit);
    const whole held = whole_smaller(whole_larger(near, every_lane(-top)), every_lane(top - 1));
    *beyond |= near ^ held;
    return held;
}

#ifdef CBSS_LANES
static inline whole whole_absolute(whole a) { return whole_larger(a, -a); }
static inline whole whole_doubled(whole a, int times) {
    return (whole)((unsigned_whole)a << times);
}

static inline whole whole_lookup(const int64_t *table, whole index) {
    FOR(lane, LANES) index[lane] = table[index[lane]];
    return index;
}

static inline whole whole_divide(whole a, whole b) { return a / (b - (b == 0)); }

/* Vectors have no quick division or root of integers. Doubles come within one, and that is mended.
 */
static inline whole whole_short_divide(whole a, whole b) {
    const whole size = whole_absolute(a), by = whole_larger(whole_absolute(b), every_lane(1));
    const exact quotient = as_exact(size) / as_exact(by);
    whole found = nearest_whole(quotient);
    found += where_negative(bits_of(quotient - as_exact(found)));
    return whole_pick(where_negative(a ^ b), -found, found);
}

static inline whole whole_short_root(whole a) {
    exact size = as_exact(whole_larger(a, every_lane(0)));
#if CBSS_BITS == 64
    size = root(size);
#else
    FOR(lane, LANES) size[lane] = sqrt(size[lane]);
#endif
    const whole found = nearest_whole(size);
    return found + where_negative(bits_of(size - as_exact(found)));
}

static inline whole whole_root(whole a) {
    whole found = a = whole_larger(a, every_lane(0));
    FOR(lane, LANES) found[lane] = (int64_t)sqrt((double)a[lane]);
    found += found * found > a;
    return found - ((found + 1) * (found + 1) <= a);
}
#endif

#endif
