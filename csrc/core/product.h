/* Matrix products. Matrices are stored by columns, and every sum runs in index order. */
#ifndef CBSS_PRODUCT_H
#define CBSS_PRODUCT_H

#include "build.h"
#include "number.h"

#define AT(matrix, row, column) (matrix)[(column) * n + (row)]

/* A strip is the part of a column that fills a register: several entries in a single real stream
 * on a processor with SIMD, else one. */
#if !defined(CBSS_LANES) && !CBSS_COMPLEX && (defined(__SSE2__) || defined(__aarch64__))
#include "vector.h"
typedef scalar strip
    __attribute__((vector_size(VECTOR_BYTES > 32 ? 32 : VECTOR_BYTES), aligned(4), may_alias));
#define STRIP_ADD(a, b) ((a) + (b))
#define STRIP_SUB(a, b) ((a) - (b))
#define STRIP_MUL(a, b) ((a) * (b))
#define STRIP_SCALE STRIP_MUL
#else
typedef num strip;
#define STRIP_ADD add
#define STRIP_SUB sub
#define STRIP_MUL mul
#define STRIP_SCALE scale
#endif

enum { STRIP = sizeof(strip) / sizeof(num), BLOCK_SUMS = 8 / PARTS };

/* A block of C = A B, with its sums in registers. A and C have columns `height` long. */
static ALWAYS_INLINE void product_block(size_t strips, size_t columns, size_t height, size_t n,
                                        const num *restrict A, const num *restrict B,
                                        num *restrict C) {
    strip sum[BLOCK_SUMS];
    FOR(k, columns)
        FOR(i, strips) sum[k * strips + i] = STRIP_MUL(((const strip *)A)[i], AT(B, 0, k));
    for (size_t j = 1; j < n; j++) {
        const strip *a = (const strip *)(A + j * height);
        FOR(k, columns)
            FOR(i, strips)
                sum[k * strips + i] = STRIP_ADD(sum[k * strips + i], STRIP_MUL(a[i], AT(B, j, k)));
    }
    FOR(k, columns)
        FOR(i, strips) ((strip *)(C + k * height))[i] = sum[k * strips + i];
}

/* `count` sums of products at once. Entry j of row i is A[i * across + j * along]. */
static ALWAYS_INLINE void dot_products(size_t count, size_t n, size_t across, size_t along,
                                       const num *restrict A, const num *restrict x,
                                       num *restrict y) {
    num sum[4];
    FOR(i, count) sum[i] = mul(A[i * across], x[0]);
    for (size_t j = 1; j < n; j++)
        FOR(i, count) sum[i] = add(sum[i], mul(A[i * across + j * along], x[j]));
    FOR(i, count) y[i] = sum[i];
}

static ALWAYS_INLINE void product_columns(size_t columns, size_t height, size_t n, const num *A,
                                          const num *B, num *C) {
    if (height < STRIP) {
        FOR(k, columns)
            FOR(i, height) dot_products(1, n, 1, height, A + i, B + k * n, C + k * height + i);
        return;
    }
    const size_t strips = BLOCK_SUMS / columns < 4 ? BLOCK_SUMS / columns : 4;
    size_t i = 0;
    for (; i + strips * STRIP <= height; i += strips * STRIP)
        product_block(strips, columns, height, n, A + i, B, C + i);
    for (; i < height; i += STRIP) {
        size_t at = i + STRIP <= height ? i : height - STRIP; /* the last strip may overlap */
        product_block(1, columns, height, n, A + at, B, C + at);
    }
}

/* y = A x, for A of `height` by n */
static inline void apply_rectangle(size_t height, size_t n, const num *A, const num *x, num *y) {
    product_columns(1, height, n, A, x, y);
}

/* y = A x */
static inline void apply(size_t n, const num *A, const num *x, num *y) {
    apply_rectangle(n, n, A, x, y);
}

/* y = A^T x */
static inline void apply_transposed(size_t n, const num *A, const num *x, num *y) {
    FOR(k, n / 4) dot_products(4, n, n, 1, A + 4 * k * n, x, y + 4 * k);
    for (size_t k = n / 4 * 4; k < n; k++) dot_products(1, n, n, 1, A + k * n, x, y + k);
}

/* C = A B */
static inline void product(size_t n, const num *A, const num *B, num *C) {
    FOR(k, n / 4) product_columns(4, n, n, A, B + 4 * k * n, C + 4 * k * n);
    for (size_t k = n / 4 * 4; k < n; k++) apply(n, A, B + k * n, C + k * n);
}

#endif
