"""The loop that OnlineICA runs once it has stopped replaying, in numba."""

import numpy as np
from numba_peers import dot, fast, inline, multiply


@inline
def move(n, B, C, yy, fy, E, moved, moments, sums, cubic, weight, gain, curvature):
    rate = min(weight, 0.5)
    for i in range(n):
        gain[i] = 1 / np.sqrt(1 + rate * (yy[i, i] / weight - 1))
        for m in range(7):
            moments[m, i] += rate * (sums[m, i] / weight - moments[m, i])
            sums[m, i] = 0.0
    total = moments[0].sum()
    for i in range(n):
        shared = 0.0
        for k in range(n):
            C[i, k] += rate * (gain[i] * gain[k] * yy[i, k] / weight - C[i, k])
            shared = max(shared, C[i, k] ** 2 * (k != i))
        power, which = moments[0, i], 1 if cubic[i] else 3
        m = moments[which, i] / power
        tau = (3 * power if cubic[i] else moments[5, i]) - m
        gamma = max(moments[which + 1, i] - m * moments[which, i], 0.0) / power
        boost = tau / (gamma + (0.01 + 100 * shared**3) * tau * tau + 1e-6)
        kappa = boost * tau
        if not cubic[i]:
            joint = moments[6, i] / (total - power) - m
            kappa = min(max(boost * joint, kappa / 4), kappa)
        curvature[i], cubic[i] = 1.0001 + kappa, moments[1, i] < 3.3 * power * power
        for k in range(n):
            fy[i, k] = gain[i] * gain[k] / weight * ((1 - boost * m) * yy[i, k] + boost * fy[i, k])
    for i in range(n):
        for k in range(n):
            E[i, k] = (
                rate * (curvature[k] * fy[i, k] - fy[k, i]) / (curvature[i] * curvature[k] - 1)
            )
        E[i, i] = 0.0
        bound = -1 / np.sqrt(max(4 * dot(n, E[i], E[i]), 1.0))
        for k in range(n):
            E[i, k] *= bound * gain[k]
        E[i, i] = gain[i]
    multiply(n, E, B, moved)
    for i in range(n):
        for k in range(n):
            B[i, k], yy[i, k], fy[i, k] = moved[i, k], 0.0, 0.0


def stream(n):
    @fast
    def run(x, start, age):
        M, v, cubic = np.zeros((5, n, n)), np.zeros((6, n)), np.ones(n, np.bool_)
        B, yy, fy, out, weight = start.copy(), M[1], M[2], np.empty_like(x), 0.0
        mean, last, u, y = v[0], v[1], v[2], v[3]
        moments, sums = np.ones((7, n)), np.zeros((7, n))
        for t in range(len(x)):
            moved, top = False, 8.0
            for i in range(n):
                moved |= x[t, i] != last[i]
                last[i], u[i] = x[t, i], x[t, i] - mean[i]
            for i in range(n):
                out[t, i] = dot(n, B[i], u)
                top = max(top, abs(out[t, i]))
            rate, factor = moved * 2 / (age + 2 * n), 8 / top
            age, weight = age + moved, weight + rate
            for i in range(n):
                mean[i] += rate * factor * u[i]
                y[i] = factor * out[t, i]
            total = dot(n, y, y)
            for i in range(n):
                p = y[i] * y[i]
                soft = 1 / np.sqrt(0.15 + p)
                sums[0, i] += rate * p
                sums[1, i] += rate * p * p
                sums[2, i] += rate * p * p * p
                sums[3, i] += rate * p * soft
                sums[4, i] += rate * p * soft * soft
                slope = rate * soft * (1 - p * soft * soft)
                sums[5, i] += slope
                sums[6, i] += slope * (total - p)
                weighted_y = rate * y[i]
                weighted_f = weighted_y * (p if cubic[i] else soft)
                for k in range(n):
                    yy[i, k] += weighted_y * y[k]
                    fy[i, k] += weighted_f * y[k]
            if t % 16 == 15:
                move(n, B, M[0], yy, fy, M[3], M[4], moments, sums, cubic, weight, v[4], v[5])
                weight = 0.0
        return out, B

    return run
