"""The way out of a false maximum of the likelihood.

The sum and the difference of two binary sources look like two sparse ones, and densities fitted to
them hold them there. They give themselves away by taking turns. Kurtosis has no such maxima.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .._support.progress import with_progress
from .._support.whitening import standardised
from ..matching.separability import dependent, independent_values, taking_turns
from .moments import covariance, pieces

MOST_SAMPLES = 2**14
LIGHT_TAILED = 1.5  # the variance of a power; a real Gaussian's is 2
ITERATIONS, LONG_SEARCH = 30, 200
SETTLED = 1e-4  # one less the cosine of the largest turn
SOFTNESS = 1.0
CHECKED = 2048  # samples show what is grossly wrong
BIN, WIDEST = 0.25, 32  # in standard deviations, and bins on either side
CLEARER = 0.25  # nats; sensor noise and chance give less


def thinned(y: NDArray, most: int = MOST_SAMPLES) -> NDArray:
    if y.shape[1] <= most:
        return y
    # Even steps could fall in with a periodic source.
    return np.ascontiguousarray(
        y[:, np.sort(np.random.default_rng(0).integers(y.shape[1], size=most))]
    )


def trapped(y: NDArray) -> NDArray:
    """The numbers of the outputs, in (outputs, samples), that are weak where another is strong,
    or follow another's conjugate, as a + jb and a - jb do."""
    independent = max(independent_values(y[rows]).max() for rows in pieces(*y.shape))
    y = standardised(thinned(y))
    powers = abs(y) ** 2
    found, spread, count = taking_turns(powers, independent), powers.var(1), y.shape[1]
    if y.dtype.kind == "c":
        found |= abs(y @ y.T / count) > dependent(count)
    np.fill_diagonal(found, False)
    # Other light-tailed outputs may hold the same sources.
    return np.flatnonzero(found.any(1) | (found.any() & (spread < LIGHT_TAILED)))


def negentropy(y: NDArray) -> NDArray:
    """How far each output is from Gaussian, in nats, by a coarse histogram of its real part.
    It needs no model, so it can judge between fits."""
    y = standardised(thinned(y, CHECKED).real)
    bins = np.clip(np.round(y / BIN), -WIDEST, WIDEST).astype(int) + WIDEST
    shares = np.array([np.bincount(row, minlength=2 * WIDEST + 1) for row in bins]) / y.shape[1]
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(1) + np.log(BIN)
    return np.log(2 * np.pi * np.e) / 2 - entropy


def is_clearer(y: NDArray, other: NDArray) -> bool:
    """Whether the outputs y are so much less Gaussian that the others must be mixtures."""
    return bool(negentropy(y).mean() > negentropy(other).mean() + CLEARER)


def _inverse_root(matrix: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(matrix)
    values = np.maximum(values, np.finfo(float).eps * values[-1])
    return vectors / np.sqrt(values) @ vectors.conj().T


def _most_real(P: NDArray) -> NDArray:
    """The unitary matrix that makes white signals s as nearly real as they can be: Takagi's.
    P is the mean of s s^T."""
    n = len(P)
    vectors = np.linalg.eigh(np.block([[P.real, P.imag], [P.imag, -P.real]]))[1][:, n:]
    return (vectors[:n] - 1j * vectors[n:]).T


def _fixed_point(y: NDArray, soft: bool) -> Iterator[NDArray]:
    """Demixing matrices for y, by Hyvarinen's symmetric iteration. Its contrast is the square of
    an output's power, or if `soft`, about its root."""
    count = y.shape[1]
    W = _inverse_root(covariance(y))
    if y.dtype.kind == "c":
        squares = y @ y.T / count
        W = _most_real(W @ squares @ W.T) @ W
    while True:
        step, bends, narrow = np.zeros_like(W), np.zeros_like(W[0]), W.astype(y.dtype)
        for columns in pieces(count, len(y), len(y)):
            s = narrow @ y[:, columns]
            powers = (s * s.conj()).real
            g = 1 / np.sqrt(SOFTNESS + powers) if soft else powers
            bent = s * (-0.5 * g * g * g) if soft else s  # s times the slope of g
            step += (g * s) @ s.conj().T - np.diag(g.sum(1) + np.vecdot(s, bent).real)
            bends += np.vecdot(s.conj(), bent)
        pseudo = (W @ squares @ W.T).conj() if y.dtype.kind == "c" else np.eye(len(W))
        step -= bends[:, None] * pseudo
        turn = _inverse_root(step @ step.conj().T) @ step
        yield (W := turn @ W)
        if soft and abs(turn.diagonal()).min() > 1 - SETTLED:  # a trap, too, looks settled
            return


def by_kurtosis(y: NDArray) -> NDArray:
    """A demixing matrix for y."""
    *_, W = islice(_fixed_point(thinned(y).astype(np.result_type(y, float)), False), ITERATIONS)
    return W


def from_afar(y: NDArray) -> NDArray:
    """A demixing matrix for mixtures of so many sources that they look Gaussian. Energies fitted
    to those have no slope, but this iteration takes long strides however faint the contrast."""
    steps = islice(_fixed_point(y, True), LONG_SEARCH)
    return deque(with_progress(steps, LONG_SEARCH, "ICA, searching"), 1).pop()


def by_speed(y: NDArray) -> NDArray:
    """A demixing matrix that decorrelates both y and its changes, so that slow sources part from
    quick ones. A predictor learns to ignore a trend, and then does not push it out."""
    W = _inverse_root(covariance(y))
    return np.linalg.eigh(covariance(np.diff(y), W))[1].conj().T @ W
