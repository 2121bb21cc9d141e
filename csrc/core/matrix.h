/* Small operations on vectors and square matrices. Every sum runs in index order. */
#ifndef CBSS_MATRIX_H
#define CBSS_MATRIX_H

#include "product.h"

/* State and scratch space are carved out of flat arrays that the caller owns. */
static inline real *take_reals(real **cursor, size_t count) {
    *cursor += count;
    return *cursor - count;
}

static inline num *take(real **cursor, size_t count) {
    return (num *)take_reals(cursor, count * PARTS);
}

static inline void copy(size_t count, const num *restrict from, num *restrict to) {
    FOR(i, count) to[i] = from[i];
}

static inline void set_unit_diagonal(size_t n, num *A) {
    FOR(i, n) AT(A, i, i) = as_num(ONE);
}

static inline void transpose(size_t n, const num *restrict A, num *restrict At) {
    FOR(k, n)
        FOR(i, n) AT(At, i, k) = AT(A, k, i);
}

/* Makes A Hermitian from its lower triangle. */
static inline void mirror(size_t n, num *A) {
    FOR(k, n)
        FOR(i, k) AT(A, i, k) = conjugate(AT(A, k, i));
}

static inline real total(size_t n, const real *terms) {
    real sum = terms[0];
    for (size_t i = 1; i < n; i++) sum += terms[i];
    return sum;
}

static inline real energy(size_t n, const num *y) {
    real sum = power(y[0]);
    for (size_t i = 1; i < n; i++) sum += power(y[i]);
    return sum;
}

static inline real peak(size_t count, const num *y) {
    real top = extent(y[0]);
    for (size_t i = 1; i < count; i++) top = larger(extent(y[i]), top);
    return top;
}

/* y += a x */
static inline void add_multiple(size_t n, num a, const num *restrict x, num *restrict y) {
    FOR(i, n) y[i] = add(y[i], mul(x[i], a));
}

/* M += a b^H */
static inline void add_outer(size_t n, const num *restrict a, const num *restrict b,
                             num *restrict M) {
    FOR(k, n) add_multiple(n, conjugate(b[k]), a, M + k * n);
}

/* b^H a */
static inline num dot_conj(size_t n, const num *a, const num *b) {
    num sum = mul_conj(a[0], b[0]);
    for (size_t i = 1; i < n; i++) sum = add(sum, mul_conj(a[i], b[i]));
    return sum;
}

/* Gram-Schmidt on the first `count` columns. */
static inline void orthonormalise(size_t n, size_t count, num *Q) {
    FOR(k, count) {
        num *column = Q + k * n;
        FOR(j, k) add_multiple(n, scale(-ONE, dot_conj(n, column, Q + j * n)), Q + j * n, column);
        real inverse = 1 / root(energy(n, column));
        FOR(i, n) column[i] = scale(inverse, column[i]);
    }
}

/* E <- E A^-1, for E of `height` by n and a positive definite A, which is used up. This is
 * Gauss-Jordan elimination on columns. */
static inline void divide_right(size_t height, size_t n, num *restrict E, num *restrict A) {
    FOR(p, n) {
        real inverse = 1 / re(AT(A, p, p));
        FOR(i, n) AT(A, i, p) = scale(inverse, AT(A, i, p));
        FOR(i, height) E[p * height + i] = scale(inverse, E[p * height + i]);
        FOR(k, n)
            if (k != p) {
                num factor = scale(-ONE, AT(A, p, k));
                add_multiple(n, factor, A + p * n, A + k * n);
                add_multiple(height, factor, E + p * height, E + k * height);
            }
    }
}

/* B = diag(d) A */
static inline void scale_rows(size_t n, const real *restrict d, const num *restrict A,
                              num *restrict B) {
    FOR(k, n)
        FOR(i, n) AT(B, i, k) = scale(d[i], AT(A, i, k));
}

/* Macchi and Moreau's eq. 31 for every product at once: M += rate (x x^H - M). */
static inline void track_moments(size_t n, real rate, const num *restrict x, num *restrict M) {
    FOR(k, n)
        FOR(i, n)
            AT(M, i, k) = add(AT(M, i, k), scale(rate, sub(mul_conj(x[i], x[k]), AT(M, i, k))));
}

/* W is the inverse Cholesky factor of R, stored transposed, and w = W x. This is its exact update
 * for R <- kept R + rate x x^H, which is stable at any rate. */
static inline void rewhiten(size_t n, real *work, real kept, real rate, const num *w, num *Wt) {
    num *earlier = take(&work, n); /* sum of w_j* row_j over the rows above */
    real level = kept;
    FOR(k, n) earlier[k] = as_num(ZERO);
    FOR(i, n) {
        real next = level + rate * power(w[i]);
        real gain = root(level / (next * kept));
        num share = scale(rate / level, w[i]);
        FOR(k, i + 1) {
            num old = AT(Wt, k, i);
            AT(Wt, k, i) = scale(gain, sub(old, mul(share, earlier[k])));
            earlier[k] = add(earlier[k], mul_conj(old, w[i]));
        }
        level = next;
    }
}

/* A counter that all lanes share. A restored state may hold anything, so it is kept in range. */
static inline size_t as_count(real counter, size_t most) {
    scalar value = first_lane(counter);
    return value > 0 ? value < K(most) ? (size_t)(int32_t)value : most : 0;
}

/* True once in `period` calls. All lanes share the phase. */
static inline bool tick(real *phase, int period) {
    bool due = first_lane(*phase) >= K(period - 1);
    *phase = due ? ZERO : *phase + 1;
    return due;
}

#endif
