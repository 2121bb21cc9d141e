"""How much dependence is left between separated signals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SEGMENT, FEWEST_SEGMENTS = 512, 32  # samples in one, unless the recording is short
PATCH = 8  # segments, over which one source is apt to rule a frequency
LOUD = 0.8  # the quantile of the segments' power past which they count no more
TINY = 1e-100


class Shared(NamedTuple):
    """For each signal, the largest share of its power that it has in common with another.
    Instantaneous mixing and sensor noise are in phase, so `out_of_phase` comes from delays."""

    total: NDArray
    out_of_phase: NDArray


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
    total, out_of_phase = np.zeros((2, y.shape[1], y.shape[1]))
    for patch in _spectra(y) if len(y) >= 2 * FEWEST_SEGMENTS else ():
        cross, powers = patch @ patch.conj().mT, abs(patch) ** 2
        chance, sums, squares = powers @ powers.mT, powers.sum(2), patch**2
        stronger = np.maximum(sums[:, :, None], sums[:, None]) + TINY
        total += ((abs(cross) ** 2 - chance) / stronger).sum(0)
        imaginary_chance = (chance - (squares @ squares.conj().mT).real) / 2
        out_of_phase += ((cross.imag**2 - imaginary_chance) / stronger).sum(0)
    np.fill_diagonal(total, 0)
    return Shared(total.max(1), out_of_phase.max(1))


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
