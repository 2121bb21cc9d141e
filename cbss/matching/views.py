"""Further views of a recording, made from its frames: longer frames, lags and slow waves."""

import numpy as np
from numpy.typing import NDArray

from .regression import View
from .stack import quantile

LONGER = 8  # each length of frame over the one before
FEWEST_FRAMES = 8  # enough to measure a view's own error
BAND = 4  # frequencies in a band of slow waves, at least
JUMP = 8.0  # times the median change between frames: over five standard deviations
BAND_CAUTION = 0.05  # so few values leave a band nearly singular


def pooled(view: View, gains: NDArray, count: int) -> View:
    """Averages runs of frames into at most `count` longer ones. Loud frames speak for themselves,
    so the louder, the less they add."""
    frames = view.stack.shape[-1]
    count = min(count, frames)
    starts = np.arange(count) * frames // count
    weights = np.ones(frames) if view.weights is None else view.weights
    totals = np.add.reduceat(weights, starts)
    stack = np.add.reduceat(view.stack * (weights * gains**2), starts, -1) / totals
    sizes = np.diff(starts, append=frames)
    return View(np.ascontiguousarray(stack), view.samples * frames / count, totals / sizes)


def longer_frames(view: View, gains: NDArray) -> list[View]:
    views, count = [], view.stack.shape[-1]
    while (count := count // LONGER) >= FEWEST_FRAMES:
        views.append(pooled(view, gains, count))
    return views


def _without_jumps(means: NDArray) -> NDArray:
    """Takes out spikes, steps and the trend. All channels are treated alike, so what is left is
    still the same mixture."""
    changes = np.diff(means)
    sizes = abs(changes)
    usual = quantile(sizes, 0.5)[:, None]
    ordinary = ((sizes <= JUMP * usual) | (usual == 0)).all(0)
    trend = changes @ ordinary / max(1, ordinary.sum())
    return np.cumsum((changes - trend[:, None]) * ordinary, 1)


def slow_waves(means: NDArray, length: int) -> list[View]:
    """The covariances of the frames' means, (N, frames), in bands of frequency. These hold what
    centring takes from the frames. Drift that is left fits them badly, and so loses its vote."""
    from scipy import fft  # slow to import

    n, width = len(means), max(BAND, len(means))
    count = (means.shape[1] - 2) // width
    if count < FEWEST_FRAMES:
        return []
    spectrum = fft.dct(_without_jumps(means), norm="ortho")[:, 1 : 1 + count * width].reshape(
        n, count, width
    )
    stack = np.einsum("ikf,jkf->ijk", spectrum, spectrum.conj()) * (length / width)
    return [View(np.ascontiguousarray(stack[:, :, None]), width, np.ones(count), BAND_CAUTION)]
