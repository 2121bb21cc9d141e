/* The stream driver: DEFINE_METHOD makes a cbss_method of a recursion, for one number type. */
#ifndef CBSS_METHOD_H
#define CBSS_METHOD_H

#include "build.h"
#include "state.h"

/* Sizes with code of their own. Firmware defines CBSS_CHANNELS to build one size alone. */
#if defined(CBSS_CHANNELS)
#define STREAM_SIZES(X, name) X(name, CBSS_CHANNELS)
#elif CBSS_COMPLEX
#define STREAM_SIZES(X, name) X(name, 2)
#else
#define STREAM_SIZES(X, name) X(name, 2) X(name, 3) X(name, 4) X(name, 8)
#endif

#ifdef CBSS_CHANNELS
#define ONLY_CHANNELS CBSS_CHANNELS
#else
#define ONLY_CHANNELS 0
#endif

#define CHANNELS(n) (ONLY_CHANNELS ? ONLY_CHANNELS : (n))
#define STACK_WORK (PARTS * CBSS_WORK(ONLY_CHANNELS == 2 ? 2 : CBSS_SMALL))
#define WORK(name, n, state, stack) \
    ((n) > CBSS_SMALL ? aligned((real *)(state) + PARTS * CBSS_STATE(name, n)) : (stack))

/* Vector loads that straddle cache lines are slow. CBSS_WORK has room for this. */
static inline real *aligned(real *work) { return work + (-(uintptr_t)work % 32) / sizeof(real); }

static bool all_finite(size_t count, const real *values) {
    scalar_mask bad = 0;
    FOR(i, count) bad |= !is_finite(values[i]);
    return !bad;
}

/* Settings may be infinite, and copies of the input would make the check for divergence cost more
 * than a short block does. The fields between them are checked in runs, which keeps the code small.
 */
#define CHECK_FIELD(name, type, rows, columns, role)                \
    if (CBSS_##role == CBSS_SETTING || CBSS_##role == CBSS_INPUT) { \
        finite = finite && all_finite(run, state);                  \
        state += run + FIELD_REALS(type, rows, columns), run = 0;   \
    } else run += FIELD_REALS(type, rows, columns);

#define DEFINE_CHECK(name)                                          \
    static inline bool name##_finite(size_t n, const real *state) { \
        bool finite = true;                                         \
        size_t run = 0;                                             \
        CBSS_EACH_FIELD(name, CHECK_FIELD, n, PARTS)                \
        return finite && all_finite(run, state);                    \
    }

static void run_frozen(const cbss_method *method, size_t n, real *state, real *work, const num *x,
                       num *y, size_t count) {
    /* The demixing functions use the first two matrices of the work space. */
    work += PARTS * 2 * n * n;
    num *B = take(&work, n * n), *mean = take(&work, n), *centred = take(&work, n);
    method->demixing(n, state, B, mean);
    FOR(t, count) {
        FOR(i, n) centred[i] = sub(x[t * n + i], mean[i]);
        apply_rectangle(OUTPUTS(n), n, B, centred, y + t * OUTPUTS(n));
    }
}

/* A small state is copied for the length of a block, so that it can live in registers. */
#define DEFINE_SIZE(name, N)                                                                   \
    static SPECIALISED void PASTE(name, _run_, N)(real *restrict state, const num *restrict x, \
                                                  num *restrict y, size_t count) {             \
        enum { SIZE = PARTS * CBSS_STATE(name, N), HELD = SIZE <= 100 ? SIZE : 1 };            \
        _Alignas(32) real work[PARTS * CBSS_WORK(N)], held[HELD];                              \
        FOR(i, HELD) held[i] = state[i];                                                       \
        FOR(t, count)                                                                          \
            name##_step(N, HELD > 1 ? held : state, work, x + t * N, y + t * OUTPUTS(N));      \
        if (HELD > 1)                                                                          \
            FOR(i, HELD) state[i] = held[i];                                                   \
    }

#define DEFINE_ANY_SIZE(name)                                                                      \
    static SPECIALISED void name##_run_any(size_t n, real *restrict state, real *restrict work,    \
                                           const num *restrict x, num *restrict y, size_t count) { \
        FOR(t, count) name##_step(n, state, work, x + t * n, y + t * OUTPUTS(n));                  \
    }

#define TRY_SIZE(name, N) else if (n == N) PASTE(name, _run_, N)(state, x, y, count);

/* A cbss_method holds CBSS_STATE as a polynomial in n, which takes less flash than a function. */
#define VALUES(name) CBSS_STATE(name, 0)
#define MATRICES(name) ((CBSS_STATE(name, 2) - 2 * CBSS_STATE(name, 1) + VALUES(name)) / 2)
#define VECTORS(name) (CBSS_STATE(name, 1) - VALUES(name) - MATRICES(name))
#define IS_QUADRATIC(name, n) \
    (CBSS_STATE(name, n) == VALUES(name) + n * (VECTORS(name) + n * MATRICES(name)))

#define DEFINE_METHOD(name)                                                                   \
    STREAM_SIZES(DEFINE_SIZE, name)                                                           \
    DEFINE_ANY_SIZE(name)                                                                     \
    DEFINE_CHECK(name)                                                                        \
    _Static_assert(IS_QUADRATIC(name, 3) && IS_QUADRATIC(name, CBSS_MAX_CHANNELS),            \
                   "the size of " #name " must be quadratic in n");                           \
    extern const cbss_method EXPORTED(cbss_##name);                                           \
                                                                                              \
    static void name##_begin(size_t n, void *state) { name##_start(CHANNELS(n), state); }     \
                                                                                              \
    static void name##_report(size_t n, void *state, void *B, void *mean) {                   \
        real stack[STACK_WORK] = {0};                                                         \
        n = CHANNELS(n);                                                                      \
        FOR(i, n) ((num *)mean)[i] = as_num(ZERO);                                            \
        name##_demixing(n, state, WORK(name, n, state, stack), B, mean);                      \
    }                                                                                         \
                                                                                              \
    static cbss_status name##_run(size_t n, void *state, bool frozen, const void *x, void *y, \
                                  size_t count) {                                             \
        n = CHANNELS(n);                                                                      \
        real stack[STACK_WORK], *work = WORK(name, n, state, stack);                          \
        if (!all_finite(count * n * PARTS, x)) return CBSS_BAD_INPUT;                         \
        if (frozen) run_frozen(&EXPORTED(cbss_##name), n, state, work, x, y, count);          \
        STREAM_SIZES(TRY_SIZE, name)                                                          \
        else name##_run_any(n, state, work, x, y, count);                                     \
        bool finite = all_finite(count * OUTPUTS(n) * PARTS, y) && name##_finite(n, state);   \
        return finite ? CBSS_OK : CBSS_DIVERGED;                                              \
    }                                                                                         \
                                                                                              \
    const cbss_method EXPORTED(cbss_##name) = {CBSS_SETTINGS(name) * sizeof(scalar),          \
                                               sizeof(num),                                   \
                                               sizeof(scalar),                                \
                                               VALUES(name),                                  \
                                               VECTORS(name),                                 \
                                               MATRICES(name),                                \
                                               name##_begin,                                  \
                                               name##_run,                                    \
                                               name##_report,                                 \
                                               ONLY_CHANNELS,                                 \
                                               OUTPUTS(0)};

#endif
