"""The published 2 x 2 NS sweep as a JAX scan over batched trials."""

import functools

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def _step(F, mu, state, _):
    bits, h, gamma, squares, r12, rho = state
    bits ^= bits << 13
    bits ^= bits >> 17
    bits ^= bits << 5
    a, b = (2.0 * ((bits >> k) & 1).astype(float) - 1 for k in (20, 21))
    x = [F[i, 0] * a + F[i, 1] * b for i in (0, 1)]
    lam = [jnp.sqrt(g) for g in gamma]
    y = [lam[i] * (x[i] + h[i] * x[1 - i]) for i in (0, 1)]
    moved = []
    for i, j in (0, 1), (1, 0):
        v = r12 + squares[j] * h[i]
        dh = (y[i] * (2 * y[i] ** 2 - y[j] ** 2) + y[j] * rho) * (x[j] - lam[i] * y[i] * v)
        dh += y[0] * y[1] * (lam[j] * (r12 * h[j] + squares[j]) - lam[i] * rho * v)
        moved.append(h[i] - mu * lam[i] * dh)
    gamma = [g + 0.02 * (1 - out**2) for g, out in zip(gamma, y)]
    squares = [s + 0.02 * (value**2 - s) for s, value in zip(squares, x)]
    r12, rho = r12 + 0.02 * (x[0] * x[1] - r12), rho + 0.02 * (y[0] * y[1] - rho)
    return (bits, moved, gamma, squares, r12, rho), None


@functools.partial(jax.jit, static_argnums=(2, 3, 4))
def sweep(F, mu, trials, samples, every):
    def point(state, _):
        state = jax.lax.scan(functools.partial(_step, F, mu), state, length=every)[0]
        h, gamma = state[1:3]
        p = [[gamma[i] * (F[i, k] + h[i] * F[1 - i, k]) ** 2 for k in (0, 1)] for i in (0, 1)]
        pairs = [*p, *zip(*p)]
        return state, jnp.mean(sum(jnp.minimum(*q) / jnp.maximum(*q) for q in pairs) / 2)

    zero, one = jnp.zeros(trials), jnp.ones(trials)
    bits = jax.random.bits(jax.random.key(0), (trials,), "uint32") | 1
    start = (bits, [zero, zero], [one, one], [one, one], zero, zero)
    return jax.lax.scan(point, start, length=samples // every)[1]
