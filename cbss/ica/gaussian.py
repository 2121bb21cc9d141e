"""Which outputs, of (outputs, samples), could be Gaussian. Chance is measured on the outputs
themselves, since a slow signal holds far fewer independent values than samples."""

from itertools import combinations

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
BANDS, ABOVE = 32, 20  # a band stands out at so many times the power of the weakest
EMPTY = 1e-6  # of the power, in a band
UNEVEN = 0.1  # in the log ratio of two spectra, beyond chance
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


def _same_shape(a: NDArray, b: NDArray) -> bool:
    """Whether two periodograms, each summing to 1, differ only in a flat or empty floor.
    Running sums compare the strongest bands finely, and logarithms all that stand out."""
    chance = SPECTRAL_EVIDENCE * np.sqrt((a @ a + b @ b) / 2)
    if abs(np.cumsum(a - b)).max() > max(chance, FLOOR):
        return False
    width = max(1, len(a) // BANDS)
    a, b = (each[: len(a) // width * width].reshape(-1, width).sum(1) + TINY for each in (a, b))
    both = a + b
    floor, low = both.min(), quantile(both, 0.25)
    is_flat = np.log(low / floor) < EVIDENCE / np.sqrt(width)
    above = both >= min(ABOVE * floor, both.max())
    return bool(
        (is_flat or low < EMPTY) and np.log(a / b)[above].std() < np.sqrt(2 / width) + UNEVEN
    )


def alike(y: NDArray) -> NDArray:
    """The pairs that nothing but sensor noise could tell apart: both are Gaussian, in their values
    and innovations, and of one spectrum."""
    pairs, plain = np.zeros((len(y), len(y)), bool), in_values(y)
    if plain.sum() > 1:
        plain[plain] = _in_innovations(y[plain])
    if plain.sum() > 1:
        spectra = abs((np.fft.fft if y.dtype.kind == "c" else np.fft.rfft)(y[plain])) ** 2
        spectra /= spectra.sum(1, keepdims=True)
        for (i, a), (k, b) in combinations(zip(np.flatnonzero(plain), spectra, strict=True), 2):
            pairs[i, k] = pairs[k, i] = _same_shape(a, b)
    return pairs
