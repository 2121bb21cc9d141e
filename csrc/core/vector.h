/* A register full of scalars. Without AVX that is 16 bytes: SSE2 on x86-64, NEON on Arm. */
#ifndef CBSS_VECTOR_H
#define CBSS_VECTOR_H

#if defined(__AVX512F__)
#define NATIVE_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define NATIVE_VECTOR_BYTES 32
#else
#define NATIVE_VECTOR_BYTES 16
#endif

/* Tests set this, to check the widest layout on processors that lack it. */
#ifndef VECTOR_BYTES
#define VECTOR_BYTES NATIVE_VECTOR_BYTES
#endif

typedef scalar vector __attribute__((vector_size(VECTOR_BYTES)));
#define LANES (VECTOR_BYTES / sizeof(scalar))

#endif
