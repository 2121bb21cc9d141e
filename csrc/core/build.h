/* Naming and specialising the instances of a kernel. */
#ifndef CBSS_BUILD_H
#define CBSS_BUILD_H

/* The Python package links one build per instruction set, told apart by this suffix. */
#ifndef CBSS_ISA
#define CBSS_ISA
#endif

#define PASTE_(a, b, c) a##b##c
#define PASTE(a, b, c) PASTE_(a, b, c)
#define EXPORTED(name) PASTE(name, CBSS_TYPE, CBSS_ISA)

/* A traced rule defines CBSS_OUTPUTS, which may be fewer than its CBSS_CHANNELS. */
#ifdef CBSS_OUTPUTS
#define OUTPUTS(n) CBSS_OUTPUTS
#else
#define OUTPUTS(n) (n)
#endif

/* Inlines all that a function calls, so that a constant N unrolls every loop. */
#ifdef __GNUC__
#define SPECIALISED __attribute__((flatten, noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)
#else
#define SPECIALISED
#define ALWAYS_INLINE inline
#define RARELY(condition) (condition)
#endif

/* INDEPENDENT promises that the iterations of a loop do not touch each other's memory. VECTORISED
 * also keeps a loop of 4 or more from being unrolled into scalars first. */
#if defined(__GNUC__) && !defined(__clang__)
#define INDEPENDENT _Pragma("GCC ivdep")
#define VECTORISED INDEPENDENT _Pragma("GCC unroll 3")
#else
#define INDEPENDENT
#define VECTORISED
#endif

#endif
