/* One step of weighted least-squares joint diagonalisation. */
#include "../core/number.h"
#include "joint.h"

/* Weighted sums of products of the regressors a = M_jj and b = M_ii and the response m = M_ij. */
typedef struct {
    real aa, ab, bb, mm;
    num am, bm;
} normal_equations;

typedef struct {
    num a, b;
} slopes;

/* Outputs with the same profile leave the equations singular; `ridge` keeps the step finite. */
static inline slopes solve(normal_equations e, normal_equations ridge) {
    real aa = e.aa + 1e-9 * ridge.aa, bb = e.bb + 1e-9 * ridge.bb;
    real determinant = aa * bb - e.ab * e.ab, inverse = determinant > 0 ? 1 / determinant : 0;
    return (slopes){scale(inverse, sub(scale(bb, e.am), scale(e.ab, e.bm))),
                    scale(inverse, sub(scale(aa, e.bm), scale(e.ab, e.am)))};
}

static inline real residual(normal_equations e, slopes s) {
    return larger(e.mm - inner(s.a, e.am) - inner(s.b, e.bm), SCALAR_EPSILON * e.mm);
}

/* Adds a group's sums to `plain`, and to `centred` less any constant that the group may have. */
static inline void add_group(size_t frames, bool constant, const num *a, const num *b, const num *m,
                             const real *u, const real *v, normal_equations *plain,
                             normal_equations *centred) {
    real aa = 0, ab = 0, bb = 0, mm = 0, sum_w = 0, sum_a = 0, sum_b = 0;
    num am = as_num(0), bm = am, sum_m = am;
    FOR(k, frames) {
        real w = u[k] * v[k], wa = w * re(a[k]), wb = w * re(b[k]);
        num wm = scale(w, m[k]);
        aa += wa * re(a[k]), ab += wa * re(b[k]), bb += wb * re(b[k]), mm += inner(wm, m[k]);
        am = add(am, scale(wa, m[k])), bm = add(bm, scale(wb, m[k]));
        sum_w += w, sum_a += wa, sum_b += wb, sum_m = add(sum_m, wm);
    }
    FOR(centre, 2) {
        normal_equations *e = centre ? centred : plain;
        real share = centre && constant && sum_w > 0 ? 1 / sum_w : 0;
        e->aa += aa - share * sum_a * sum_a;
        e->ab += ab - share * sum_a * sum_b;
        e->bb += bb - share * sum_b * sum_b;
        e->mm += mm - share * power(sum_m);
        e->am = add(e->am, sub(am, scale(share * sum_a, sum_m)));
        e->bm = add(e->bm, sub(bm, scale(share * sum_b, sum_m)));
    }
}

static void regress(size_t n, size_t groups, size_t frames, const void *matrices, const double *u,
                    double evidence, double steady, void *steps, double *facts) {
    const num *M = matrices;
    num *E = steps;
    const size_t count = groups * frames;
    FOR(i, n)
        FOR(j, i) {
            normal_equations plain = {0}, centred = {0};
            FOR(g, groups) {
                const num *group = M + g * frames;
                /* In lagged matrices a constant would take up the spectra of stationary sources. */
                add_group(frames, g == 0, group + j * (n + 1) * count, group + i * (n + 1) * count,
                          group + (i * n + j) * count, u + i * frames, u + j * frames, &plain,
                          &centred);
            }
            slopes s = solve(plain, plain);
            real left = residual(plain, s), kept = 0;
            /* Between steady outputs a constant would take up their whole correlation. */
            bool varying = centred.aa > steady * plain.aa || centred.bb > steady * plain.bb;
            if (evidence > 0 && frames > 4 && left > 0 && varying) {
                slopes with_constant = solve(centred, plain);
                real with = larger(residual(centred, with_constant), SCALAR_EPSILON * left);
                real ratio = larger(left - with, 0) / with * (real)(frames - 3) / evidence;
                kept = 1 - 1 / (1 + ratio * ratio);
                s.a = add(s.a, scale(kept, sub(with_constant.a, s.a)));
                s.b = add(s.b, scale(kept, sub(with_constant.b, s.b)));
                left += kept * (with - left);
            }
            E[i * n + j] = s.a, E[j * n + i] = conjugate(s.b);

            real aa = plain.aa + kept * (centred.aa - plain.aa);
            real ab = plain.ab + kept * (centred.ab - plain.ab);
            real bb = plain.bb + kept * (centred.bb - plain.bb);
            real moved = larger(aa * power(s.a) + 2 * ab * inner(s.a, s.b) + bb * power(s.b), 0);
            const real found[CBSS_PAIR_FACTS] = {
                [CBSS_EXPLAINED] = moved / (real)count,
                [CBSS_RESIDUAL] = left / (real)count,
                [CBSS_CONTRAST] =
                    2 * (root(plain.aa * plain.bb) - absolute(plain.ab)) / (real)count,
                [CBSS_CURVATURE] = aa / (real)count,
                [CBSS_COUPLING] = ab / (real)count};
            FOR(f, CBSS_PAIR_FACTS)
                facts[(f * n + i) * n + j] = facts[(f * n + j) * n + i] = found[f];
            facts[(CBSS_CURVATURE * n + j) * n + i] = bb / (real)count;
        }
}
