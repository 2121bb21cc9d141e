"""The hardest rival: the published 2 x 2 NS sweep in numba, with trials laid out as SIMD lanes by
hand, fused multiply-adds, and the same work: random sources, mixing, and the index with its
square."""

import numba
import numpy as np
from numba_peers import U, fast, index_2x2, ns_2x2, ns_2x2_demixing, seeded, xorshift

LANES = 64
ONE = np.float64(1).view(np.uint64)


@fast
def advance(S, bits, F, mu, count):
    """One flat array and constant offsets let LLVM vectorise the loop over lanes."""
    for _ in range(count):
        for k in range(LANES):
            word = bits[k]
            a = np.uint64(ONE | (word << U(63))).view(np.float64)
            b = np.uint64(ONE | ((word >> U(1)) << U(63))).view(np.float64)
            bits[k] = word >> U(2)
            state = (
                S[k],
                S[k + LANES],
                S[k + 2 * LANES],
                S[k + 3 * LANES],
                S[k + 4 * LANES],
                S[k + 5 * LANES],
                S[k + 6 * LANES],
                S[k + 7 * LANES],
            )
            state = ns_2x2(state, F[0] * a + F[1] * b, F[2] * a + F[3] * b, mu)[0]
            S[k], S[k + LANES], S[k + 2 * LANES], S[k + 3 * LANES] = state[:4]
            S[k + 4 * LANES], S[k + 5 * LANES], S[k + 6 * LANES], S[k + 7 * LANES] = state[4:]


@fast
def score(S, F):
    total = squares = 0.0
    for k in range(LANES):
        state = S[k], S[k + LANES], S[k + 2 * LANES], S[k + 3 * LANES]
        index = index_2x2(ns_2x2_demixing(state), F)
        total, squares = total + index, squares + index * index
    return total, squares


@fast(parallel=True)
def sweep(mixing, mu, trials, samples, every):
    """`every` is at most 32, the samples in one draw."""
    out = np.empty((trials // LANES, 2, samples // every))
    for block in numba.prange(trials // LANES):
        F = mixing[0, 0], mixing[0, 1], mixing[1, 0], mixing[1, 1]
        S, generator, bits = np.zeros(8 * LANES), np.empty(LANES, U), np.empty(LANES, U)
        for k in range(LANES):
            generator[k] = seeded(block * LANES + k)
            for row in range(2, 6):
                S[row * LANES + k] = 1
        for point in range(samples // every):
            for k in range(LANES):
                bits[k] = generator[k] = xorshift(generator[k])
            advance(S, bits, F, mu, every)
            out[block, 0, point], out[block, 1, point] = score(S, F)
    return out.sum(0)[0] / trials
