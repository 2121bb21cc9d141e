/* Cardoso and Souloumiac's Jacobi rotations, on lower triangles. */
#include "../core/number.h"

#define ENTRY(i, j) (M + ((i) * n + (j)) * count)

/* a <- c a + s b and b <- c b - s* a, where either may be stored as its conjugate. */
static inline void turn(size_t count, real c, num s, num *restrict a, bool flip_a, num *restrict b,
                        bool flip_b) {
    FOR(k, count) {
        num first = flip_a ? conjugate(a[k]) : a[k], second = flip_b ? conjugate(b[k]) : b[k];
        num new_a = add(scale(c, first), mul(second, s));
        num new_b = sub(scale(c, second), mul_conj(first, s));
        a[k] = flip_a ? conjugate(new_a) : new_a;
        b[k] = flip_b ? conjugate(new_b) : new_b;
    }
}

/* The best rotation of rows i < j whose sine is a real multiple of `phase`. Returns |sine|. */
static real rotate_pair(size_t n, size_t count, num *M, num *V, size_t i, size_t j, num phase) {
    num *restrict ii = ENTRY(i, i), *restrict jj = ENTRY(j, j), *restrict ji = ENTRY(j, i);
    real gaps = 0, crosses = 0, both = 0, size = 0;
    FOR(k, count) {
        real gap = re(ii[k]) - re(jj[k]), cross = 2 * re(mul(ji[k], phase));
        gaps += gap * gap, crosses += cross * cross, both += gap * cross;
        size += power(ii[k]) + power(jj[k]);
    }
    /* Where the two outputs are alike in every matrix, any angle is rounding. */
    if (gaps + crosses <= 1e-26 * size) return 0;
    real angle = atan2(2 * both, gaps - crosses) / 4, c = cos(angle), sine = sin(angle);
    if (absolute(sine) < 1e-13) return 0;
    num s = scale(sine, phase);

    FOR(k, count) {
        real gap = re(ii[k]) - re(jj[k]), cross = 2 * re(mul(ji[k], phase));
        real shift = sine * (c * cross - sine * gap);
        ii[k] = add(ii[k], as_num(shift));
        jj[k] = sub(jj[k], as_num(shift));
        ji[k] = sub(ji[k], scale(c * gap + sine * cross, conjugate(s)));
    }
    FOR(l, i) turn(count, c, s, ENTRY(i, l), false, ENTRY(j, l), false);
    for (size_t l = i + 1; l < j; l++) turn(count, c, s, ENTRY(l, i), true, ENTRY(j, l), false);
    for (size_t l = j + 1; l < n; l++) turn(count, c, s, ENTRY(l, i), true, ENTRY(l, j), true);
    turn(n, c, s, V + i * n, false, V + j * n, false);
    return absolute(sine);
}

static double rotate(size_t n, size_t count, void *M, void *V) {
    real largest = 0;
    FOR(j, n)
        FOR(i, j)
            FOR(part, PARTS) {
                num phase = as_num(0);
                ((real *)&phase)[part] = 1;
                largest = larger(rotate_pair(n, count, M, V, i, j, phase), largest);
            }
    return largest;
}
