"""Tests pairs of outputs against the one model that nothing can separate: steady Gaussians with one
spectrum. A slow signal has few independent values, and chance gives them shapes that a fit is sure
of. But under that model one filter leaves both as white noise, whose statistics are known."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import standardised

ORDER = 4  # of the filter
EVIDENCE = 4.5  # standard errors; the fit has sought out what chance offers
SPANS = 8, 256  # lags that are tested together
FOR_SPECTRUM = 8192  # samples
FEWEST = 64  # samples


def _autocorrelation(y: NDArray) -> NDArray:
    """Of signals with unit power, from lag 0 on."""
    count = y.shape[1]
    spectra = abs(np.fft.fft(y, 2 ** (2 * count - 1).bit_length())) ** 2
    return np.fft.ifft(spectra)[:, :count] / count


def _is_gaussian(y: NDArray, cubes: NDArray | float = 1, fourths: NDArray | float = 1) -> NDArray:
    """By skewness and kurtosis. Their variances grow by the sums of those powers of the
    autocorrelation."""
    y, count = standardised(y), y.shape[1]
    powers, square = abs(y) ** 2, abs((y * y).mean(1)) ** 2
    excess, skew = (powers * powers).mean(1) - 2 - square, abs((powers * y).mean(1))
    return (excess**2 < EVIDENCE**2 * (4 + 20 * square) * fourths / count) & (
        skew**2 < EVIDENCE**2 * 6 * cubes / count
    )


def _is_white(y: NDArray) -> NDArray:
    """Box and Pierce's test, with Wilson and Hilferty's normal form of its law."""
    count, found = y.shape[1], np.ones(len(y), bool)
    sizes = count * abs(_autocorrelation(standardised(y))[:, 1:]) ** 2
    for span in np.minimum(SPANS, count // 4):
        variance = 2 / (9 * span)
        found &= np.cbrt(sizes[:, :span].mean(1)) < 1 - variance + EVIDENCE * np.sqrt(variance)
    return found


def _residuals(pair: NDArray) -> NDArray:
    windows = np.lib.stride_tricks.sliding_window_view(pair, ORDER + 1, 1).reshape(-1, ORDER + 1)
    past, now = windows[:, :-1], windows[:, -1]
    return (now - past @ np.linalg.lstsq(past, now)[0]).reshape(2, -1)


def unrefuted(y: NDArray) -> NDArray:
    """The pairs of y, (outputs, samples), that this model fits."""
    pairs = np.zeros((len(y), len(y)), bool)
    if y.shape[1] < FEWEST:
        return pairs
    y = standardised(y.astype(np.result_type(y, float)))
    sizes = abs(_autocorrelation(y[:, :FOR_SPECTRUM]))
    plain = _is_gaussian(y, *(2 * (sizes**k).sum(1) - 1 for k in (3, 4)))
    for i, k in combinations(np.flatnonzero(plain), 2):
        rest = _residuals(y[[i, k]])
        fits = _is_gaussian(rest).all() and _is_white(np.vstack([rest, abs(rest) ** 2])).all()
        pairs[i, k] = pairs[k, i] = fits
    return pairs
