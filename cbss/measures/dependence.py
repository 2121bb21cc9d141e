"""How much dependence is left between separated signals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SEGMENT = 1024


class Coherence(NamedTuple):
    """From 0 to 1, for the worst pair. Instantaneous mixing and sensor noise give real
    cross-spectra, so the `out_of_phase` part comes from delays and echoes alone."""

    total: float
    out_of_phase: float

    @property
    def is_low(self) -> bool:
        return self.total <= 0.05

    @property
    def shows_delays(self) -> bool:
        return not self.is_low and self.out_of_phase > 0.01


def coherence(y: NDArray) -> Coherence:
    """Magnitude-squared coherence, averaged over frequency with the weights sqrt(P_ii P_jj),
    less what a finite recording of independent signals would show."""
    length = max(2, min(SEGMENT, len(y) // 32))
    segments = y[: len(y) // length * length].T.reshape(y.shape[1], -1, length)
    segments = (segments - segments.mean(2, keepdims=True)) * np.hanning(length + 2)[1:-1]
    transform = np.fft.fft if y.dtype.kind == "c" else np.fft.rfft
    spectra = np.ascontiguousarray(transform(segments).transpose(2, 0, 1))
    cross, powers = spectra @ spectra.conj().mT, abs(spectra) ** 2
    chance, totals = powers @ powers.mT, np.sqrt(powers.sum(2))
    weights = totals[:, :, None] * totals[:, None] + 1e-300
    pairs = np.triu_indices(y.shape[1], 1)
    total, out_of_phase = (
        ((part / weights).sum(0) / weights.sum(0))[pairs].max(initial=0)
        for part in (abs(cross) ** 2 - chance, cross.imag**2 - chance / 2)
    )
    return Coherence(float(total), float(out_of_phase))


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
