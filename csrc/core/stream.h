/* Makes a cbss_method of every recursion, for one stream of one number type. */
#include "../recursions/all.h"
#include "build.h"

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

/* How much of a state to check after a block. Past this there are only copies of the input, which
 * would make the check cost more than a short block does. */
static inline size_t watched(size_t n, size_t state) {
    const size_t most = n * (4 * n + 27);
    return PARTS * (state < most ? state : most);
}

static void run_frozen(const cbss_method *method, size_t n, real *state, real *work, const num *x,
                       num *y, size_t count) {
    /* The demixing functions use the first two matrices of the work space. */
    work += PARTS * 2 * n * n;
    num *B = take(&work, n * n), *mean = take(&work, n), *centred = take(&work, n);
    method->demixing(n, state, B, mean);
    FOR(t, count) {
        FOR(i, n) centred[i] = sub(x[t * n + i], mean[i]);
        apply(n, B, centred, y + t * n);
    }
}

/* A small state is copied for the length of a block, so that it can live in registers. */
#define DEFINE_SIZE(name, N)                                                                   \
    static SPECIALISED void PASTE(name, _run_, N)(real *restrict state, const num *restrict x, \
                                                  num *restrict y, size_t count) {             \
        enum { SIZE = PARTS * CBSS_STATE(name, N), HELD = SIZE <= 100 ? SIZE : 1 };            \
        _Alignas(32) real work[PARTS * CBSS_WORK(N)], held[HELD];                              \
        FOR(i, HELD) held[i] = state[i];                                                       \
        FOR(t, count) name##_step(N, HELD > 1 ? held : state, work, x + t * N, y + t * N);     \
        FOR(i, HELD) state[i] = held[i];                                                       \
    }

#define TRY_SIZE(name, N) else if (n == N) PASTE(name, _run_, N)(state, x, y, count);

#define DEFINE_METHOD(name, settings, adapted, ...)                                               \
    STREAM_SIZES(DEFINE_SIZE, name)                                                               \
    extern const cbss_method EXPORTED(cbss_##name);                                               \
                                                                                                  \
    static void name##_begin(size_t n, void *state) { name##_start(CHANNELS(n), state); }         \
                                                                                                  \
    static void name##_report(size_t n, void *state, void *B, void *mean) {                       \
        real stack[STACK_WORK] = {0};                                                             \
        n = CHANNELS(n);                                                                          \
        FOR(i, n) ((num *)mean)[i] = as_num(ZERO);                                                \
        name##_demixing(n, state, WORK(name, n, state, stack), B, mean);                          \
    }                                                                                             \
                                                                                                  \
    static cbss_status name##_run(size_t n, void *state, bool frozen, const void *x, void *y,     \
                                  size_t count) {                                                 \
        n = CHANNELS(n);                                                                          \
        real stack[STACK_WORK], *work = WORK(name, n, state, stack);                              \
        if (!all_finite(count * n * PARTS, x)) return CBSS_BAD_INPUT;                             \
        if (frozen) run_frozen(&EXPORTED(cbss_##name), n, state, work, x, y, count);              \
        STREAM_SIZES(TRY_SIZE, name)                                                              \
        else FOR(t, count) name##_step(n, state, work, (const num *)x + t * n, (num *)y + t * n); \
        bool finite =                                                                             \
            all_finite(count * n * PARTS, y) &&                                                   \
            all_finite(watched(n, CBSS_STATE(name, n)) - settings, (real *)state + settings);     \
        return finite ? CBSS_OK : CBSS_DIVERGED;                                                  \
    }                                                                                             \
                                                                                                  \
    const cbss_method EXPORTED(cbss_##name) = {settings * sizeof(scalar),                         \
                                               sizeof(num),                                       \
                                               sizeof(scalar),                                    \
                                               CBSS_VALUES_##name,                                \
                                               CBSS_VECTORS_##name,                               \
                                               CBSS_MATRICES_##name,                              \
                                               name##_begin,                                      \
                                               name##_run,                                        \
                                               name##_report,                                     \
                                               ONLY_CHANNELS};

CBSS_METHODS(DEFINE_METHOD)

#define LIST_METHOD(name, ...) &EXPORTED(cbss_##name),
const cbss_method *const EXPORTED(cbss_methods)[] = {CBSS_METHODS(LIST_METHOD)};
