"""The recursions as a skilled numba user writes them: fastmath, no allocation in the loop,
scalars at N = 2, and N a compile-time constant otherwise."""

import functools

import numba
import numpy as np

fast = functools.partial(numba.njit, fastmath=True, error_model="numpy")
inline = functools.partial(fast, inline="always")
U = np.uint64
GAIN_STEP = MOMENT_STEP = 0.02
WHITENING_STEP = 0.01


@inline
def xorshift(state):
    state ^= state << U(13)
    state ^= state >> U(7)
    return state ^ (state << U(17))


@inline
def seeded(trial):
    return xorshift(U(trial + 1) * U(0x9E3779B97F4A7C15))


@inline
def sign_of_bit(state, bit):
    return 2.0 * np.int64((state >> U(bit)) & U(1)) - 1.0


@inline
def ns_2x2(state, x1, x2, mu):
    h1, h2, g1, g2, r11, r22, r12, rho = state
    l1, l2 = np.sqrt(g1), np.sqrt(g2)
    y1, y2 = l1 * (x1 + h1 * x2), l2 * (h2 * x1 + x2)
    v1, v2, yy = r12 + r22 * h1, r12 + r11 * h2, y1 * y2
    d1 = (y1 * (2 * y1 * y1 - y2 * y2) + y2 * rho) * (x2 - l1 * y1 * v1)
    d2 = (y2 * (2 * y2 * y2 - y1 * y1) + y1 * rho) * (x1 - l2 * y2 * v2)
    d1 += yy * (l2 * (r12 * h2 + r22) - l1 * rho * v1)
    d2 += yy * (l1 * (r12 * h1 + r11) - l2 * rho * v2)
    m = MOMENT_STEP
    gains = g1 + GAIN_STEP * (1 - y1 * y1), g2 + GAIN_STEP * (1 - y2 * y2)
    moments = r11 + m * (x1 * x1 - r11), r22 + m * (x2 * x2 - r22), r12 + m * (x1 * x2 - r12)
    return (h1 - mu * l1 * d1, h2 - mu * l2 * d2, *gains, *moments, rho + m * (yy - rho)), y1, y2


@inline
def ns_2x2_demixing(state):
    l1, l2 = np.sqrt(state[2]), np.sqrt(state[3])
    return l1, l1 * state[0], l2 * state[1], l2


@inline
def pws_2x2(state, x1, x2, mu):
    t, c, s, g1, g2 = state
    v = x2 + t * x1
    w1, w2 = np.sqrt(g1) * x1, np.sqrt(g2) * v
    y1, y2 = c * w1 + s * w2, c * w2 - s * w1
    half = -0.5 * mu * y1 * y2 * (y1 * y1 - y2 * y2)
    k = 2 / (1 + half * half)
    turned = c * (k - 1) - s * k * half, s * (k - 1) + c * k * half
    gains = g1 + GAIN_STEP * (1 - w1 * w1), g2 + GAIN_STEP * (1 - w2 * w2)
    return (t - WHITENING_STEP * v * x1, *turned, *gains), y1, y2


@inline
def pws_2x2_demixing(state):
    t, c, s, g1, g2 = state
    l1, l2 = np.sqrt(g1), np.sqrt(g2)
    return c * l1 + s * l2 * t, s * l2, c * l2 * t - s * l1, c * l2


@inline
def easi_2x2(state, x1, x2, mu):
    a, b, c, d = state
    y1, y2 = a * x1 + b * x2, c * x1 + d * x2
    p1, p2, yy = y1 * y1, y2 * y2, y1 * y2
    white = mu / (1 + mu * (p1 + p2))
    turn = mu / (1 + mu * (p1 * p1 + p2 * p2)) * yy * (p1 - p2)
    e11, e12, e21, e22 = white * (p1 - 1), white * yy + turn, white * yy - turn, white * (p2 - 1)
    first = a - e11 * a - e12 * c, b - e11 * b - e12 * d
    return (*first, c - e21 * a - e22 * c, d - e21 * b - e22 * d), y1, y2


@inline
def easi_2x2_demixing(state):
    return state


SCALAR = {
    "easi_published": (easi_2x2, easi_2x2_demixing, (1.0, 0.0, 0.0, 1.0)),
    "ns_published": (ns_2x2, ns_2x2_demixing, (0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0)),
    "pws_published": (pws_2x2, pws_2x2_demixing, (0.0, 1.0, 0.0, 1.0, 1.0)),
}


@inline
def index_2x2(B, F):
    a, b = (B[0] * F[0] + B[1] * F[2]) ** 2, (B[0] * F[1] + B[1] * F[3]) ** 2
    c, d = (B[2] * F[0] + B[3] * F[2]) ** 2, (B[2] * F[1] + B[3] * F[3]) ** 2
    rows = min(a, b) / max(a, b) + min(c, d) / max(c, d)
    return 0.5 * (rows + min(a, c) / max(a, c) + min(b, d) / max(b, d))


def _scalar_kernels(method):
    step, demixing, start = SCALAR[method]

    @fast
    def stream(x, mu):
        y, state = np.empty_like(x), start
        for t in range(len(x)):
            state, y[t, 0], y[t, 1] = step(state, x[t, 0], x[t, 1], mu)
        return y

    @fast
    def trial(bits, mixing, mu, every, out):
        state, F = start, (mixing[0, 0], mixing[0, 1], mixing[1, 0], mixing[1, 1])
        for point in range(len(out)):
            for _ in range(every):
                bits = xorshift(bits)
                a, b = sign_of_bit(bits, 20), sign_of_bit(bits, 21)
                state = step(state, F[0] * a + F[1] * b, F[2] * a + F[3] * b, mu)[0]
            out[point] = index_2x2(demixing(state), F)

    return stream, trial


@inline
def multiply(n, A, B, C):
    for i in range(n):
        for k in range(n):
            C[i, k] = A[i, 0] * B[0, k]
        for j in range(1, n):
            for k in range(n):
                C[i, k] += A[i, j] * B[j, k]


@inline
def dot(n, a, b):
    total = 0.0
    for k in range(n):
        total += a[k] * b[k]
    return total


@inline
def ns_step(n, M, v, x, y, mu):
    H, R, rho, V = M[0], M[1], M[2], M[3]
    gamma, lam, weighted = v[0], v[1], v[2]
    multiply(n, H, R, V)
    for i in range(n):
        lam[i] = np.sqrt(gamma[i])
        y[i] = lam[i] * dot(n, H[i], x)
        weighted[i] = 0.0
    for j in range(n):
        for k in range(n):
            weighted[k] += lam[j] * y[j] * V[j, k]
    total = dot(n, y, y)
    for i in range(n):
        yi, xi = y[i], x[i]
        cross = dot(n, rho[i], y) - yi
        g = (3 * yi * yi - total) * yi + cross
        of_V, size = lam[i] * (g + cross + yi) * yi, mu * lam[i]
        for k in range(n):
            H[i, k] -= size * (g * x[k] + yi * weighted[k] - of_V * V[i, k])
            R[i, k] += MOMENT_STEP * (xi * x[k] - R[i, k])
            rho[i, k] += MOMENT_STEP * (yi * y[k] - rho[i, k])
        H[i, i] = rho[i, i] = 1.0
        gamma[i] += GAIN_STEP * (1 - yi * yi)


@inline
def ns_demixing(n, M, v, B):
    for i in range(n):
        for k in range(n):
            B[i, k] = np.sqrt(v[0, i]) * M[0, i, k]


@inline
def pws_step(n, M, v, x, y, mu):
    T, Q, gamma, w = M[0], M[1], v[0], v[1]
    for i in range(n):
        residual = x[i] + dot(i, T[i], x)
        for k in range(i):
            T[i, k] -= WHITENING_STEP * residual * x[k]
        w[i] = np.sqrt(gamma[i]) * residual
        gamma[i] += GAIN_STEP * (1 - w[i] * w[i])
    for i in range(n):
        y[i] = dot(n, Q[i], w)
    for j in range(n):
        for i in range(j):
            half = -0.5 * mu * y[i] * y[j] * (y[i] * y[i] - y[j] * y[j])
            twice = 2 / (1 + half * half)
            c, s = twice - 1, twice * half
            for k in range(n):
                Q[i, k], Q[j, k] = c * Q[i, k] + s * Q[j, k], c * Q[j, k] - s * Q[i, k]


@inline
def pws_demixing(n, M, v, B):
    ns_demixing(n, M, v, M[2])
    multiply(n, M[1], M[2], B)


@inline
def easi_step(n, M, v, x, y, mu):
    B, yB, gB, second, fourth = M[0], v[0], v[1], 0.0, 0.0
    for i in range(n):
        y[i] = dot(n, B[i], x)
        second, fourth, yB[i], gB[i] = second + y[i] ** 2, fourth + y[i] ** 4, 0.0, 0.0
    for i in range(n):
        yi, gi = y[i], y[i] ** 3
        for k in range(n):
            yB[k] += yi * B[i, k]
            gB[k] += gi * B[i, k]
    white, turn = mu / (1 + mu * second), mu / (1 + mu * fourth)
    for i in range(n):
        of_yB, of_gB = white * y[i] + turn * y[i] ** 3, turn * y[i]
        for k in range(n):
            B[i, k] += white * B[i, k] - of_yB * yB[k] + of_gB * gB[k]


@inline
def easi_demixing(n, M, v, B):
    B[:] = M[0]


GENERAL = {
    "easi_published": (easi_step, easi_demixing),
    "ns_published": (ns_step, ns_demixing),
    "pws_published": (pws_step, pws_demixing),
}


@inline
def index(n, C):
    total = 0.0
    for i in range(n):
        row = column = row_top = column_top = 0.0
        for k in range(n):
            row, row_top = row + C[i, k] ** 2, max(row_top, C[i, k] ** 2)
            column, column_top = column + C[k, i] ** 2, max(column_top, C[k, i] ** 2)
        total += row / row_top + column / column_top - 2
    return total / 2


def _general_kernels(method, n):
    step, demixing = GENERAL[method]

    @inline
    def start():
        M = np.zeros((6, n, n))
        for i in range(n):
            M[:, i, i] = 1
        return M, np.ones((5, n))

    @fast
    def stream(x, mu):
        y, (M, v) = np.empty_like(x), start()
        for t in range(len(x)):
            step(n, M, v, x[t], y[t], mu)
        return y

    @fast
    def trial(bits, mixing, mu, every, out):
        M, v = start()
        x, y = v[3], v[4]
        for point in range(len(out)):
            for _ in range(every):
                bits = xorshift(bits)
                for i in range(n):
                    y[i] = sign_of_bit(bits, i)
                for i in range(n):
                    x[i] = dot(n, mixing[i], y)
                step(n, M, v, x, y, mu)
            demixing(n, M, v, M[4])
            multiply(n, M[4], mixing, M[5])
            out[point] = index(n, M[5])

    return stream, trial


@functools.cache
def kernels(method, n):
    """stream(x, step), and sweep(mixing, step, trials, samples, every) on binary sources."""
    stream, trial = _scalar_kernels(method) if n == 2 else _general_kernels(method, n)

    @fast(parallel=True)
    def sweep(mixing, mu, trials, samples, every):
        out = np.empty((trials, samples // every))
        for k in numba.prange(trials):
            trial(seeded(k), mixing, mu, every, out[k])
        return out.sum(0) / trials

    return stream, sweep


@fast(parallel=True)
def noisy_sweep(mixing, noise, mu, trials, samples, every):
    """Published 2 x 2 NS on binary sources, with numba's own Gaussian generator."""
    out = np.empty((trials, samples // every))
    for k in numba.prange(trials):
        bits, state = seeded(k), (0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0)
        F = mixing[0, 0], mixing[0, 1], mixing[1, 0], mixing[1, 1]
        for point in range(samples // every):
            for _ in range(every):
                bits = xorshift(bits)
                a, b = sign_of_bit(bits, 20), sign_of_bit(bits, 21)
                x1 = F[0] * a + F[1] * b + noise * np.random.standard_normal()
                x2 = F[2] * a + F[3] * b + noise * np.random.standard_normal()
                state = ns_2x2(state, x1, x2, mu)[0]
            out[k, point] = index_2x2(ns_2x2_demixing(state), F)
    return out.sum(0) / trials
