/* Tests of cbss.h, in the common subset of C and C++. Buffers have their exact sizes, so that the
 * sanitizers see any overrun. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cbss.h"

#define CHECK(condition) \
    if (!(condition)) printf("%s, %zu channels: %s\n", name, n, #condition), exit(1)

enum { COUNT = 700 };

static float *uniform(size_t count) {
    float *values = (float *)malloc(count * sizeof(float));
    while (count--) values[count] = (float)(rand() % 2001 - 1000) / 600;
    return values;
}

static void test_method(const char *name, const cbss_method *method, const float *settings,
                        size_t n, size_t declared) {
    const size_t width = n * method->number_bytes / sizeof(float),
                 bytes = cbss_memory_bytes(method, n);
    const size_t all = COUNT * width * sizeof(float), state = cbss_state_bytes(method, n);
    float *x = uniform(COUNT * width), *y = uniform(COUNT * width), *again = uniform(COUNT * width);
    float *memory = (float *)malloc(bytes), *before = (float *)malloc(state);
    float *B = uniform(n * width), *mean = uniform(width);
    cbss_separator s;
    CHECK(bytes == declared * method->number_bytes);
    CHECK(cbss_init(&s, method, 1, settings, memory, bytes) == CBSS_BAD_CHANNELS);
    CHECK(cbss_init(&s, method, n, settings, memory, bytes - 1) == CBSS_BAD_MEMORY);
    CHECK(cbss_init(&s, method, n, settings, NULL, bytes) == CBSS_BAD_MEMORY);
    CHECK(cbss_init(&s, method, n, settings, memory, bytes) == CBSS_OK);
    CHECK(cbss_block(&s, x, y, COUNT) == CBSS_OK);

    cbss_reset(&s);
    for (size_t t = 0; t < COUNT; t++)
        CHECK(cbss_step(&s, x + t * width, again + t * width) == CBSS_OK);
    CHECK(memcmp(y, again, all) == 0);

    memcpy(before, memory, state);
    cbss_freeze(&s, true);
    CHECK(cbss_block(&s, x, y, COUNT) == CBSS_OK && memcmp(before, memory, state) == 0);
    cbss_demixing(&s, B, mean);
    if (width == n) {
        float first = 0;
        for (size_t k = 0; k < n; k++) first += B[k * n] * (x[k] - mean[k]);
        CHECK(fabsf(first - y[0]) < 1e-4f);
    }
    cbss_freeze(&s, false);
    x[width * 9] = NAN;
    CHECK(cbss_block(&s, x, y, COUNT) == CBSS_BAD_INPUT && memcmp(before, memory, state) == 0);

    /* A corrupt warm start may give nonsense, but must stay within its memory. */
    for (size_t i = 0; i < state / sizeof(float); i++) memory[i] = rand() % 2 ? 1e30f : -7.5f;
    cbss_block(&s, again, y, 40);
    free(x), free(y), free(again), free(memory), free(before), free(B), free(mean);
}

static void test_frames(size_t n) {
    const char *name = "frames";
    const size_t lags[] = {0, 21}, bytes = cbss_frames_bytes(&cbss_frames_f32, n, lags, 2);
    double *memory = (double *)malloc(bytes), direct = 0;
    float *x = uniform(COUNT * n), *whole = uniform(2 * n * n), *pieces = uniform(2 * n * n);
    cbss_frames f;
    CHECK(bytes == sizeof(double) * CBSS_FRAMES_MEMORY(sizeof(float), n, 2, 21));
    CHECK(cbss_frames_init(&f, &cbss_frames_f32, n, lags, 2, NULL, memory, bytes - 1) ==
          CBSS_BAD_MEMORY);
    CHECK(cbss_frames_init(&f, &cbss_frames_f32, n, lags, 2, NULL, memory, bytes) == CBSS_OK);
    CHECK(cbss_frames_finish(&f, whole, NULL) == CBSS_TOO_SHORT);
    cbss_frames_push(&f, x, COUNT);
    CHECK(cbss_frames_finish(&f, whole, NULL) == CBSS_OK);
    for (size_t t = 0; t < COUNT; t += 35) cbss_frames_push(&f, x + t * n, 35);
    CHECK(cbss_frames_finish(&f, pieces, NULL) == CBSS_OK);
    CHECK(memcmp(whole, pieces, 2 * n * n * sizeof(float)) == 0);
    for (size_t t = 21; t < COUNT; t++) direct += x[t * n] * x[(t - 21) * n + 1] / (COUNT - 21);
    CHECK(fabs(direct - whole[n * n + 1]) < 1e-5);
    free(memory), free(x), free(whole), free(pieces);
}

int main(void) {
    const size_t sizes[] = {2, 3, 4, 5, 8, 11};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        const size_t n = sizes[k];
#include "methods.h" /* written by the test: a call of test_method for each */
        test_frames(n);
    }
    return 0;
}
