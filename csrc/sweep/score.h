/* How well a demixing matrix separates. */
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

/* The share of an output's power that is not its strongest source, averaged over the outputs. */
static inline real error_share(size_t n, size_t m, const real *powers, const scalar *source_powers,
                               const num *B, real noise_power) {
    real sum = ZERO;
    FOR(i, n) {
        real top = ZERO, rest = ZERO;
        FOR(k, m) rest += noise_power * power(AT(B, i, k));
        FOR(k, n) {
            real received = AT(powers, i, k) * source_powers[k];
            rest += smaller(received, top);
            top = larger(received, top);
        }
        sum += pick(top > 0, rest / (top + rest), ONE);
    }
    return sum / K(n);
}

/* Row k picks the output in which source k has the largest share, and undoes its gain. */
static inline void find_resolver(size_t n, const num *C, const real *powers, real *work,
                                 num *resolver) {
    real *totals = take_reals(&work, n);
    FOR(i, n) {
        totals[i] = ZERO;
        FOR(k, n) totals[i] += AT(powers, i, k);
    }
    FOR(k, n) {
        real best = ZERO, chosen = -ONE;
        FOR(i, n) {
            real share = AT(powers, i, k) / totals[i];
            chosen = pick(share > best, splat(K(i)), chosen);
            best = pick(share > best, share, best);
        }
        FOR(i, n)
            AT(resolver, k, i) = pick_num(
                chosen == K(i), scale(1 / AT(powers, i, k), conjugate(AT(C, i, k))), as_num(ZERO));
    }
}

/* Whether the symbol nearest to `estimate` is the one that was sent. */
static inline mask decided_right(cbss_law law, num estimate, num sent) {
    if (law.kind == CBSS_PSK8) {
        real along = inner(estimate, sent);
        return (along > 0) &
               (along * along > K(0.8535533905932737) * power(estimate)); /* cos^2 22.5 */
    }
    const scalar reach = pam_spacing(law.bits) * (law.parts == 2 ? K(0.7071067811865476) : 1);
    const scalar outermost = reach * K((1 << law.bits) - 2);
    mask right = ZERO == 0;
    FOR(part, PARTS)
        if (part < (size_t)law.parts) {
            real level = ((real *)&sent)[part], error = ((real *)&estimate)[part] - level;
            right &=
                ((error < reach) | (level > outermost)) & ((error > -reach) | (level < -outermost));
            right &= is_finite(error);
        }
    return right;
}

#endif
