"""Which sources resemble a reference signal, such as the channel nearest the eyes."""

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import standardised

DRIFT = 1.0  # Hz; what is slower correlates with anything
ALIKE = 0.5  # a source with this correlation holds a quarter of the reference's power
AKIN = 0.2
EVENT, EVENT_SAMPLES = 0.3, 64  # its length in seconds, or if there is no rate
EVENT_SHARE, MOSTLY = 0.1, 0.4  # so much of the time holds so much of a source's power


def sources_like(y: NDArray, reference: NDArray, rate: float | None) -> tuple[list[int], NDArray]:
    """Those of the sources y, (samples, sources), the closest first; and every one's correlation.

    A blink or a heartbeat often spans several sources. So one that is less alike counts too, if it
    comes in the same events as the closest.
    """
    y = standardised(y.T)
    found = abs(y @ standardised(reference[None])[0].conj()) / y.shape[1]
    powers, width = abs(y) ** 2, round(EVENT * rate) if rate else EVENT_SAMPLES
    activity = np.convolve(powers[found.argmax()], np.ones(np.clip(width, 1, y.shape[1])), "same")
    events = activity > np.quantile(activity, 1 - EVENT_SHARE)
    comes_along = (powers[:, events].sum(1) > MOSTLY * y.shape[1]) & (found.max() >= ALIKE)
    chosen = found >= np.where(comes_along, AKIN, ALIKE)
    return [int(k) for k in np.argsort(-found) if chosen[k]], found


def without_drift(x: NDArray, rate: float) -> NDArray:
    from scipy.signal import butter, sosfiltfilt

    if rate <= 4 * DRIFT:
        return x
    return sosfiltfilt(butter(2, DRIFT, "highpass", fs=rate, output="sos"), x, 0)
