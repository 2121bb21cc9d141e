"""The way out of a false maximum of the likelihood.

The sum and the difference of two binary sources look like two sparse ones, and densities fitted to
them hold them there. They give themselves away by taking turns. Kurtosis has no such maxima.
"""

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import standardised

MOST_SAMPLES = 2**14
DEPENDENT = 0.3  # a correlation; that of the powers of two mixed uniform sources is -0.43
LIGHT_TAILED = 1.5  # the variance of a power; a real Gaussian's is 2
EVIDENCE = 5  # standard errors
ITERATIONS = 30


def _thinned(y: NDArray) -> NDArray:
    if y.shape[1] <= MOST_SAMPLES:
        return y
    # Even steps could fall in with a periodic source.
    return y[:, np.sort(np.random.default_rng(0).integers(y.shape[1], size=MOST_SAMPLES))]


def trapped(y: NDArray) -> NDArray:
    """The numbers of the outputs, in (outputs, samples), that are weak where another is strong,
    or follow another's conjugate, as a + jb and a - jb do."""
    y = standardised(_thinned(y))
    powers = abs(y) ** 2
    spread = powers.var(1)
    powers, count = standardised(powers), powers.shape[1]
    bound = max(DEPENDENT, EVIDENCE / np.sqrt(count))
    # A constant modulus is left with only the errors' variation, whose correlations say nothing.
    varies = spread > DEPENDENT / 2
    found = (powers @ powers.T / count < -bound) & np.outer(varies, varies)
    if y.dtype.kind == "c":
        found |= abs(y @ y.T / count) > bound
    np.fill_diagonal(found, False)
    # Other light-tailed outputs may hold the same sources.
    return np.flatnonzero(found.any(1) | (found.any() & (spread < LIGHT_TAILED)))


def _inverse_root(matrix: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(matrix)
    values = np.maximum(values, np.finfo(float).eps * values[-1])
    return vectors / np.sqrt(values) @ vectors.conj().T


def _most_real(s: NDArray) -> NDArray:
    """The unitary matrix that makes white signals as nearly real as they can be: Takagi's."""
    P, n = s @ s.T, len(s)
    vectors = np.linalg.eigh(np.block([[P.real, P.imag], [P.imag, -P.real]]))[1][:, n:]
    return (vectors[:n] - 1j * vectors[n:]).T


def by_kurtosis(y: NDArray) -> NDArray:
    """A demixing matrix for y, by the symmetric fixed-point iteration on fourth cumulants."""
    y = _thinned(y).astype(np.result_type(y, float))
    count = y.shape[1]
    W = _inverse_root(y @ y.conj().T / count)
    if y.dtype.kind == "c":
        W = _most_real(W @ y) @ W
    for _ in range(ITERATIONS):
        s = W @ y
        pseudo = s @ s.T / count
        cumulants = (abs(s) ** 2 * s) @ s.conj().T / count - 2 * np.eye(len(s))
        cumulants -= pseudo.diagonal()[:, None] * pseudo.conj()
        W = _inverse_root(cumulants @ cumulants.conj().T) @ cumulants @ W
    return W
