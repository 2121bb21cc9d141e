/* The first matrix that a safe recursion applies, M, as the guard reads and restrains it. */
#ifndef CBSS_FRONT_H
#define CBSS_FRONT_H

#include "state.h"

typedef enum {
    PLAIN,
    TRANSPOSED,
    TRIANGULAR, /* lower triangular, and stored transposed */
    DIAGONAL    /* does not whiten */
} matrix_form;

typedef struct {
    num *M;
    matrix_form form;
    const num *Qt;           /* the transpose of a rotation that follows M, if there is one */
    const num *correlations; /* of the outputs, if the recursion keeps them */
    guard guard;
    centring centring;
} front;

enum {
    SPIKE = CBSS_SPIKE,
    FIRST_MOVES = 4,       /* changes that a channel must show before it has a scale */
    DEEPEST_CUT = 1 << 10, /* one cut of M cancels no more than single precision can bear */
};

/* How much weaker than the channels a source may be: 120 dB, where the rank of a recording ends. */
#define RANGE K(1 << 20)

/* Past this many samples, the updates of an average would drown in rounding. */
#define OLDEST K(1 / (32 * SCALAR_EPSILON))

static inline bool is_transposed(const front *f) {
    return f->form == TRANSPOSED || f->form == TRIANGULAR;
}

static inline num *entry(size_t n, const front *f, size_t row, size_t column) {
    return is_transposed(f) ? &AT(f->M, column, row) : &AT(f->M, row, column);
}

/* y = M x */
static ALWAYS_INLINE void through(size_t n, const front *f, const num *x, num *y) {
    if (f->form == DIAGONAL)
        FOR(i, n) y[i] = scale(re(AT(f->M, i, i)), x[i]);
    else if (is_transposed(f)) apply_transposed(n, f->M, x, y);
    else apply(n, f->M, x, y);
}

/* Row i of the whole demixing matrix. */
static inline void whole_row(size_t n, const front *f, size_t i, num *row) {
    if (f->Qt) apply(n, f->M, f->Qt + i * n, row);
    else
        FOR(k, n) row[k] = *entry(n, f, i, k);
}

static inline void rescale(size_t n, const front *f, real factor) {
    if (any(factor != 1))
        FOR(i, n * n) f->M[i] = scale(factor, f->M[i]);
}

/* Cuts M so that an input whose output was v gives one of about unit size. Other directions stay,
 * and M stays invertible. v is used up. */
static inline void cut(size_t n, const front *f, real *work, num *v) {
    const real size = larger(peak(n, v), ONE);
    if (!any(size > 1)) return;
    const real depth = smaller(size, splat(DEEPEST_CUT));
    FOR(i, n) v[i] = scale(1 / size, v[i]);
    const real length_squared = larger(energy(n, v), ONE);

    if (f->form == DIAGONAL) {
        FOR(i, n) AT(f->M, i, i) = scale(1 / larger(depth * extent(v[i]), ONE), AT(f->M, i, i));
    } else if (f->form == TRIANGULAR) {
        rewhiten(n, work, ONE, (depth * depth - 1) / length_squared, v, f->M);
    } else {
        const real loss = (1 / depth - 1) / length_squared;
        FOR(k, n) {
            num along = mul_conj(*entry(n, f, 0, k), v[0]);
            for (size_t i = 1; i < n; i++) along = add(along, mul_conj(*entry(n, f, i, k), v[i]));
            along = scale(loss, along);
            FOR(i, n) *entry(n, f, i, k) = add(*entry(n, f, i, k), mul(v[i], along));
        }
    }
}

/* Keeps a change of any channel by its usual amount from moving an output by more than RANGE.
 * Without this, the gain towards a source that is absent would grow until M is singular. */
static inline void bound_gains(size_t n, const front *f, real *work, mask due) {
    const real *usual = f->guard.usual_move;
    mask over = NONE;
    FOR(k, n)
        FOR(i, n) over |= usual[is_transposed(f) ? i : k] * extent(AT(f->M, i, k)) > RANGE;
    if (!any(over & due)) return;
    num *v = take(&work, n);
    FOR(k, n) {
        FOR(i, n) v[i] = scale(when(due, splat(1 / RANGE)), scale(usual[k], *entry(n, f, i, k)));
        cut(n, f, work, v);
    }
}

#endif
