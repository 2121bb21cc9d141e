"""Which sources resemble a reference signal, such as the channel nearest the eyes."""

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import standardised

DRIFT = 1.0  # Hz; what is slower correlates with anything
ALIKE = 0.5  # a source with this correlation holds a quarter of the reference's power


def likeness(y: NDArray, reference: NDArray, rate: float | None = None) -> NDArray:
    """The size of each source's correlation with the reference. y is (samples, sources)."""
    both = np.vstack([reference, y.T])
    if rate and rate > 4 * DRIFT:
        from scipy.signal import butter, sosfiltfilt

        both = sosfiltfilt(butter(2, DRIFT, "highpass", fs=rate, output="sos"), both)
    both = standardised(both)
    return abs(both[1:] @ both[0].conj()) / both.shape[1]
