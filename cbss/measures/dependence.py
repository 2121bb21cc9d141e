"""How much dependence is left between separated signals."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SEGMENT, FEWEST_SEGMENTS = 512, 128  # samples in one, unless the recording is short
PATCH = 8  # segments, over which one source is apt to rule a frequency
LOUD = 0.8  # the quantile of the segments' power past which they count no more
PARTS = 16  # of a recording, whose scatter shows what chance can do
EVIDENCE, STRONG_EVIDENCE = 3, 5  # standard errors; the largest of many lags needs the latter
CLIPPED = 0.99  # the quantile of a signal's size
GLANCE = 7  # every so many samples are enough for a quantile
DRIFT_BINS = 6  # what is so slow over a part correlates with anything
NEGLIGIBLE = 0.1  # of the cube of a unit signal; a binary one leaves only its errors
LATER = 16  # samples
TINY = 1e-30


class Shared(NamedTuple):
    """For each signal, the largest share of its power that it has in common with another.
    Instantaneous mixing and sensor noise are in phase, so `out_of_phase` comes from delays."""

    total: NDArray
    out_of_phase: NDArray


def _unless_chance(parts: NDArray, errors: float) -> NDArray:
    """The mean over the first axis, or 0 if it is within so many standard errors of that."""
    mean = parts.mean(0)
    return mean * (abs(mean) > errors * parts.std(0) / np.sqrt(len(parts) - 1))


def _spectra(y: NDArray) -> NDArray:
    """(patches, frequencies, signals, segments). Each signal has unit power."""
    length = min(SEGMENT, len(y) // FEWEST_SEGMENTS)
    count = len(y) // (length * PATCH) * PATCH
    segments = y[: count * length].T.reshape(y.shape[1], count, length)
    segments = (segments - segments.mean(2, keepdims=True)) * np.hanning(length + 2)[1:-1]
    spectra = (np.fft.fft if y.dtype.kind == "c" else np.fft.rfft)(segments)
    powers = np.vecdot(spectra, spectra).real
    levels = (powers / (np.quantile(powers, LOUD, 1, keepdims=True) + TINY)).sum(0) + TINY
    gains = np.minimum(np.quantile(levels, LOUD) / levels, 1)  # so that no spike rules
    spectra *= np.sqrt(gains / (powers @ gains + TINY)[:, None])[..., None]
    return spectra.reshape(len(spectra), -1, PATCH, spectra.shape[2]).transpose(1, 3, 0, 2)


def shared_power(y: NDArray) -> Shared:
    """The squared coherence in each patch of time and frequency, less what chance gives, times the
    weaker signal's power there. Crossed delays that cancel over a recording do not in a patch."""
    found = []
    for patch in _spectra(y):
        cross, powers = patch @ patch.conj().mT, abs(patch) ** 2
        chance, sums, squares = powers @ powers.mT, powers.sum(2), patch**2
        stronger = np.maximum(sums[:, :, None], sums[:, None]) + TINY
        imaginary_chance = (chance - (squares @ squares.conj().mT).real) / 2
        parts = np.array([abs(cross) ** 2 - chance, cross.imag**2 - imaginary_chance])
        found.append((parts / stronger).sum(1) * (1 - np.eye(y.shape[1])))
    return Shared(*len(found) * _unless_chance(np.array(found), EVIDENCE).max(2))


def _parts(y: NDArray) -> NDArray:
    """(parts, signals, samples), each centred. Spikes are clipped, and all parts weigh alike."""
    parts = y[: len(y) // PARTS * PARTS].reshape(PARTS, -1, y.shape[1]).swapaxes(1, 2)
    parts = parts - np.median(parts[..., ::GLANCE].real, 2, keepdims=True)
    limits = np.quantile(abs(parts[..., ::GLANCE]), CLIPPED, (0, 2))[:, None] + TINY
    parts = parts / np.maximum(limits, abs(parts))
    parts -= parts.mean(2, keepdims=True)
    parts /= parts.std((0, 2))[:, None] + TINY
    return parts / (parts.std((1, 2), keepdims=True) + TINY)


def steady_correlation(y: NDArray) -> NDArray:
    """For each signal, its largest correlation with another that holds all through a recording."""
    parts = _parts(y)
    found = abs(_unless_chance(parts @ parts.conj().mT / parts.shape[2], STRONG_EVIDENCE))
    np.fill_diagonal(found, 0)
    return found.max(1)


def lagged_correlation(y: NDArray) -> NDArray:
    """For each signal, its largest correlation with a delayed copy of another, beyond chance."""
    parts, fft = _parts(y), np.fft
    forth, back = (fft.fft, fft.ifft) if y.dtype.kind == "c" else (fft.rfft, fft.irfft)
    length = 2 ** (2 * parts.shape[2] - 1).bit_length()
    spectra, found = forth(parts, length), np.zeros((y.shape[1], y.shape[1]))
    spectra[..., abs(fft.fftfreq(length)[: spectra.shape[2]]) * length < DRIFT_BINS] = 0
    for i, k in combinations(range(y.shape[1]), 2):
        correlations = back(spectra[:, i] * spectra[:, k].conj(), length) / parts.shape[2]
        found[i, k] = found[k, i] = abs(_unless_chance(correlations[:, 1:], STRONG_EVIDENCE)).max()
    return found.max(1)


def coincidence(y: NDArray) -> NDArray:
    """For each signal, how much more its size correlates with another's at the same instant than a
    little later, beyond chance. A shared source does that, and a shared envelope does not."""
    sizes = abs(_parts(y))
    sizes -= sizes.mean(2, keepdims=True)
    sizes /= sizes.std((0, 2))[:, None] + TINY
    excess = sizes @ (sizes - np.roll(sizes, LATER, 2)).mT / sizes.shape[2]
    found = abs(_unless_chance((excess + excess.mT) / 2, EVIDENCE))
    np.fill_diagonal(found, 0)
    return found.max(1)


def nonlinear_correlation(y: NDArray) -> NDArray:
    """For each signal, the largest correlation of another with the part of its cube that is not
    linear, beyond chance. A third source in both gives that; a leak or Gaussian noise does not."""
    parts = _parts(y)
    cubes = parts * abs(parts) ** 2
    slopes = np.vecdot(parts, cubes).real / (np.vecdot(parts, parts).real + TINY)
    cubes -= slopes[..., None] * parts
    cubes /= cubes.std((0, 2))[:, None] + NEGLIGIBLE
    return abs(_unless_chance(cubes @ parts.conj().mT / parts.shape[2], STRONG_EVIDENCE)).max(1)


def independence(y: NDArray) -> float:
    """Minus the mutual information of the signals, up to a constant, with each one's entropy
    approximated from its mean magnitude and fourth moment."""
    z = (y - y.mean(0)) / y.std(0)
    gaussian_magnitude, gaussian_fourth = (
        (np.pi**0.5 / 2, 2) if z.dtype.kind == "c" else ((2 / np.pi) ** 0.5, 3)
    )
    magnitude = abs(z).mean(0) / gaussian_magnitude
    kurtosis = np.log((abs(z) ** 4).mean(0) / gaussian_fourth)
    negentropy = 4 * np.log(magnitude) ** 2 + kurtosis**2 / 8
    return float(negentropy.sum() + np.linalg.slogdet(z.conj().T @ z / len(z))[1] / 2)
