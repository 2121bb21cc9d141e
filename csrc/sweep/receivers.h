/* The demixing matrix in force: a recursion's, an oracle's, or one that the caller has fitted. */
#ifndef CBSS_RECEIVERS_H
#define CBSS_RECEIVERS_H

#include "channel.h"

/* B = (A^H A + D^2)^-1 A^H, where D^2 is the noise power over each source's power.
 *
 * Gram-Schmidt turns the stack (A; D; I) into (Q; Q'; R^-1), and B = R^-1 Q^H. It is done twice,
 * so that the error grows with the condition number, and not with its square.
 */
static void solve_oracle(size_t n, size_t m, const num *A, real noise_power, const scalar *powers,
                         real *work, num *B) {
    const size_t height = m + 2 * n;
    num *stack = take(&work, height * n);
    FOR(k, n) {
        num *column = stack + k * height;
        FOR(i, height) column[i] = i < m ? A[k * m + i] : as_num(ZERO);
        column[m + k] = as_num(root(noise_power / powers[k]));
        column[m + n + k] = as_num(ONE);
        FOR(round, 2 * k) {
            const num *earlier = stack + round % k * height;
            num along = mul_conj(column[0], earlier[0]);
            for (size_t i = 1; i < m + n; i++) along = add(along, mul_conj(column[i], earlier[i]));
            FOR(i, height) column[i] = sub(column[i], mul(earlier[i], along));
        }
        const real inverse = 1 / root(energy(m + n, column));
        FOR(i, height) column[i] = scale(inverse, column[i]);
    }
    FOR(j, m)
        FOR(i, n) {
            num sum = mul_conj(stack[m + n + i], stack[j]);
            for (size_t k = 1; k < n; k++)
                sum = add(sum, mul_conj(stack[k * height + m + n + i], stack[k * height + j]));
            AT(B, i, j) = sum;
        }
}

static inline real noise_power(const group *own) { return PARTS * (*own->noise * *own->noise); }

/* Writes the output for sample t, by a matrix that comes from no recursion. */
static SPECIALISED void receive(const pack *p, size_t n, size_t m, size_t g, size_t t) {
    const cbss_plan *plan = p->plan;
    const group *own = p->group + g;
    const size_t size = (n + 1) * m * PARTS;
    move_mixture(plan, own, m * n, t);
    if (plan->receiver == CBSS_FITTED) {
        if (t % plan->fitted_every == 0)
            FOR(lane, LANES) {
                const size_t row =
                    trial_of(p, g, lane) * plan->fitted_count + t / plan->fitted_every;
                load_lane(size, p->buffers->fitted, row * size, lane, own->known);
            }
    } else if (t == 0 || varies(plan)) {
        const real noise = plan->receiver == CBSS_MMSE ? noise_power(own) : ZERO;
        solve_oracle(n, m, own->A, noise, p->buffers->powers, p->work, own->known);
    }
    num *centred = (num *)p->work;
    FOR(i, m) centred[i] = sub(own->x[t % TILE * m + i], own->known[n * m + i]);
    apply_rectangle(n, m, own->known, centred, own->y + t % TILE * n);
}

/* Sets p->B, from sensors to outputs, and p->C = B A. */
static inline void find_transfer(const pack *p, size_t n, size_t m, const group *own) {
    const bool staged = is_staged(p, n, m);
    if (p->plan->receiver != CBSS_RECURSION) copy(n * m, own->known, p->B);
    else p->kernel->demixing(n, own->state, p->work, staged ? p->inner_B : p->B, p->mean);
    if (staged) {
        p->stage_kernel->demixing(m, own->stage_state, p->work, p->P, p->mean);
        FOR(k, m) apply(n, p->inner_B, p->P + k * m, p->B + k * n);
    }
    FOR(k, n) apply_rectangle(n, m, p->B, own->A + k * m, p->C + k * n);
}

#endif
