/* The published 2 x 2 NS recursion alone, on input that is already in cache. */
#define CBSS_BITS 64
#define CBSS_COMPLEX 0
#define CBSS_LANES
#include "../csrc/sweep/methods.h"

enum { GROUPS = 4, SIZE = CBSS_STATE(ns_published, 2) };

/* Returns the number of updates made, or 0 if they diverged. */
size_t bare_recursion(size_t tiles) {
    static real states[GROUPS * SIZE], x[GROUPS * TILE * 2], y[GROUPS * TILE * 2];
    const scalar settings[] = {0.002, 0.02, 0.02, -1};
    FOR(i, GROUPS * SIZE) states[i] = splat(i % SIZE < 4 ? settings[i % SIZE] : 0);
    FOR(g, GROUPS) ns_published_start(2, states + g * SIZE);
    FOR(t, GROUPS * TILE) {
        scalar a = t & 1 ? 1 : -1, b = t & 2 ? 1 : -1;
        x[2 * t] = splat(a + 0.6 * b), x[2 * t + 1] = splat(0.4 * a + b);
    }
    FOR(tile, tiles) ns_published_advance_2(2, GROUPS, states, NULL, x, y, TILE);
    return any(is_finite(y[0])) ? tiles * TILE * GROUPS * LANES : 0;
}
