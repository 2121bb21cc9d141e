"""Further views of a recording, made from its frames: longer frames, lags and slow waves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .regression import View
from .screening import EPSILON
from .stack import quantile

LONGER = 8  # each length of frame over the one before
FEWEST_FRAMES = 8  # enough to measure a view's own error
BAND = 4  # frequencies in a band of slow waves, at least
JUMP = 8.0  # times the median change between frames: over five standard deviations
BAND_CAUTION = 0.05  # so few values leave a band nearly singular
NARROW = 0.3  # of a wave's power, at most, passes its notch; noise would be doubled
EXACT = 0.1  # of what the mere edges of frames would leave of a random signal
SWAMPED = 1e8  # times the usual power; the rounding of such a spike would pass for a silenced wave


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


class Notches(NamedTuple):
    """The covariances of the frames' means through filters that each silence a tone or a trend,
    which tells as much as a pause. There are none if the frames are too few, or swamped."""

    every: list[View]
    exact: list[View]  # of the filters that leave nothing at all of a source
    narrow: int  # how many take out most of one


def notches(means: NDArray, within: NDArray, length: float, rounding: float) -> Notches:
    """From the means of frames of that length, and the covariance within them, both whitened."""
    n, count = len(means), means.shape[1] - 2
    if count < BAND * (n + 1):
        return Notches([], [], 0)
    # For a tone or a trend, the sum of a mean's neighbours is a multiple of it.
    both = np.vstack([means[:, 1:-1], means[:, :-2] + means[:, 2:]])
    both -= both.mean(1, keepdims=True)
    (aa, ab), (ba, bb) = (both @ both.conj().T / count).reshape(2, n, 2, n).swapaxes(1, 2)
    if (largest := aa.trace().real) > SWAMPED:
        return Notches([], [], 0)
    ridge = max(rounding, EPSILON * largest) * np.eye(n)
    multiples = np.linalg.eigvals(np.linalg.solve(aa + ridge, ab)).real[:, None, None]
    filtered = bb - multiples * (ab + ba) + multiples**2 * aa
    bounds = np.array([EXACT * within / length**2, NARROW * aa])[:, None] + ridge
    exact, narrow = np.linalg.eigvalsh(filtered - bounds)[..., 0] < 0

    def seen(matrices: NDArray) -> list[View]:
        stack = np.stack([aa + within, *(matrices + ridge)], -1)[:, :, None]
        return [View(np.ascontiguousarray(stack), count, notched=True)] if len(matrices) else []

    return Notches(seen(filtered), seen(filtered[exact]), int(narrow.sum()))
