#include "dispatch.h"

#define NAME(name) #name,
const char *const cbss_method_names[] = {CBSS_METHODS(NAME) NULL};

/* Each build names its kernels, and those of its streams, solvers and scores. One stream has too
 * few channels to gain from AVX-512. The solvers work in double precision, and the scores in
 * single. */
#define TYPES(X, isa, streams)                         \
    X(_f32##isa, _f32##streams, _f64##isa, _f32##isa)  \
    X(_f64##isa, _f64##streams, _f64##isa, _f32##isa)  \
    X(_c64##isa, _c64##streams, _c128##isa, _c64##isa) \
    X(_c128##isa, _c128##streams, _c128##isa, _c64##isa)
#ifdef __x86_64__
#define BUILDS(X) TYPES(X, _scalar, _scalar) TYPES(X, _avx2, _avx2) TYPES(X, _avx512, _avx2)
#else
#define BUILDS(X) TYPES(X, _scalar, _scalar)
#endif

#define DECLARE(build, streams, solvers, scores)             \
    extern const cbss_method *const cbss_methods##streams[]; \
    extern const cbss_frame_type cbss_frames##build;         \
    extern const cbss_joint cbss_joint##solvers;             \
    cbss_scores cbss_scores##scores;                         \
    cbss_sweep cbss_sweep##build;
BUILDS(DECLARE)

#define LIST(build, streams, solvers, scores)                                             \
    {cbss_methods##streams, cbss_sweep##build, &cbss_frames##build, &cbss_joint##solvers, \
     cbss_scores##scores},
static const cbss_kernels kernels[] = {BUILDS(LIST)};

size_t cbss_instruction_sets(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return 3;
    if (__builtin_cpu_supports("avx2")) return 2;
#endif
    return 1;
}

const cbss_kernels *cbss_find_kernels(size_t instruction_set, size_t type) {
    return &kernels[4 * instruction_set + type];
}
