/* How well a demixing matrix separates, and how wrong a decision is. */
#ifndef CBSS_SCORE_H
#define CBSS_SCORE_H

#include "../core/matrix.h"
#include "sources.h"

/* The sum of a row or column of powers over its largest, less one. The largest never enters the
 * sum, so that small results keep their digits. */
static inline real leakage(size_t n, const real *powers, size_t stride, real if_empty) {
    real top = powers[0], rest = ZERO;
    for (size_t j = 1; j < n; j++) {
        rest += smaller(powers[j * stride], top);
        top = larger(powers[j * stride], top);
    }
    return pick(top > 0, rest / top, if_empty);
}

/* Macchi and Moreau's eq. 32, its second sum taken over column maxima. */
static inline real separation_index(size_t n, const real *powers) {
    real sum = ZERO;
    FOR(i, n) sum += leakage(n, powers + i, n, splat(K(n - 1)));
    FOR(k, n) sum += leakage(n, powers + k * n, 1, ZERO);
    return K(0.5) * sum;
}

/* The Gray label of the symbol that is nearest to `value`. */
static inline word label(cbss_law law, num value) {
    const real *parts = (const real *)&value;
    if (law.kind == CBSS_PSK8) { /* turned by half a step, the sectors end on axes and diagonals */
        const scalar c = K(0.9238795325112867), s = K(0.3826834323650898);
        const real x = c * parts[0] - s * parts[PARTS - 1], y = s * parts[0] + c * parts[PARTS - 1];
        return ((word)(y < 0) & 4) | ((word)(x < 0) & 2) | ((word)(absolute(y) > absolute(x)) & 1);
    }
    const scalar_word top = ((scalar_word)1 << law.bits) - 1;
    const scalar spacing = pam_spacing(law.bits) * (law.parts == 2 ? K(0.7071067811865476) : 1);
    word found = {0};
    FOR(part, PARTS)
        if (part < (size_t)law.parts) {
            real level = parts[part] * (K(0.5) / spacing) + K(top) / 2;
            level = smaller(larger(level, ZERO), splat(K(top)));
            const word number = (word)(level + 1 / SCALAR_EPSILON) & top;
            found = found << law.bits | (number ^ number >> 1);
        }
    return found;
}

static inline real wrong_bits(cbss_law law, num estimate, num sent) {
    const word wrong = label(law, estimate) ^ label(law, sent);
    word count = wrong & 1;
    for (int bit = 1; bit < law.bits * law.parts; bit++) count += wrong >> bit & 1;
    return pick(is_finite(power(estimate)), to_real(count), splat(K(law.bits * law.parts) / 2));
}

#endif
