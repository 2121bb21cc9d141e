"""Which outputs, of (outputs, samples), could be Gaussian. Chance is measured on the outputs
themselves, since a slow signal holds far fewer independent values than samples."""

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import standardised
from ..matching.stack import quantile
from .energy import innovations

BLOCKS = 24  # over which the scatter is taken
EVIDENCE = 4.5  # standard errors
SHAPELY = 0.8  # an excess kurtosis that counts even where a few periods or events make it scatter
TAIL, TAIL_ERROR = 2.439, 1.2  # a Gaussian's ninth decile over its median, in size, and the error
LEAST_OFF = 0.05  # relative to that; Laplace's and the uniform law are 0.3 off
TINY = 1e-30
SPECTRAL_EVIDENCE = 2  # Kolmogorov's statistic; chance exceeds it once in a thousand times
FLOOR = 0.02  # of the power; sensor noise alone can set two spectra so far apart


def _kurtosis_by_blocks(y: NDArray) -> NDArray:
    length = max(1, y.shape[1] // BLOCKS)
    y = standardised(y[:, : y.shape[1] // length * length]).reshape(len(y), -1, length)
    powers, squares = (y * y.conj()).real, np.vecdot(y.conj(), y) / length
    pseudo = squares.mean(1, keepdims=True)
    # Hermite's polynomial, which a block's chance power does not move.
    parts = np.vecdot(powers, powers) / length - 4 * powers.mean(2) + 2
    return parts + abs(pseudo) ** 2 - 2 * (pseudo.conj() * squares).real


def kurtosis(y: NDArray) -> NDArray:
    """The excess over a Gaussian's."""
    return _kurtosis_by_blocks(y).mean(1)


def in_values(y: NDArray) -> NDArray:
    parts = _kurtosis_by_blocks(y)
    chance = EVIDENCE * parts.std(1) / np.sqrt(parts.shape[1])
    return abs(parts.mean(1)) < np.minimum(chance, SHAPELY)


def _in_innovations(y: NDArray) -> NDArray:
    """By quantiles, since every innovation leaps where screening has joined two stretches."""
    sizes = abs(innovations(y).real)
    off = abs(np.log(quantile(sizes, 0.9) / (TAIL * quantile(sizes, 0.5) + TINY) + TINY))
    return off < max(LEAST_OFF, EVIDENCE * TAIL_ERROR / np.sqrt(y.shape[1]))


def alike(y: NDArray) -> NDArray:
    """The pairs that nothing but a faint floor tells apart: both are Gaussian, in their values and
    innovations, and they spread their power over the frequencies alike."""
    pairs, plain = np.zeros((len(y), len(y)), bool), in_values(y)
    if plain.sum() > 1:
        plain[plain] = _in_innovations(y[plain])
    if plain.sum() > 1:
        spectra = abs((np.fft.fft if y.dtype.kind == "c" else np.fft.rfft)(y[plain])) ** 2
        spectra /= spectra.sum(1, keepdims=True)
        below, variances = spectra.cumsum(1, float), (spectra**2).sum(1) / 2
        apart = np.array([abs(below - row).max(1) for row in below])
        chance = SPECTRAL_EVIDENCE * np.sqrt(variances + variances[:, None])
        pairs[np.ix_(plain, plain)] = apart < np.maximum(chance, FLOOR)
    return pairs
