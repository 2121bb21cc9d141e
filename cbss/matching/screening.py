"""How much say each frame gets, before anything is known of the sources."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .joint import SILENCE
from .stack import quantile

EPSILON = float(np.finfo(float).eps)
LOUD = 10.0  # times the usual power; louder frames are turned down to it in any average
LOPSIDED = 1e4  # between two channels' powers, each over its usual; a mixture seldom gives it
DOUBT = 1e-4  # the weight of a spike or dropout: it decides only what no other frame speaks to
SPIKE = 1e4  # times the usual power
APART = 5.0  # between one channel's power and the others', each over its usual
UNRELATED, CHANCE = 0.1, 3.0  # a correlation, and the standard errors that are allowed beyond it
RELATED = 0.7  # frame by frame, whatever the signs
FLOOR_SHARE = 0.05  # of the frames are enough to show a floor
FLOOR_WIDTH = 6.0  # times that level; steady noise stays below it, and mostly below half of it
GAP = 0.25  # of the frames in the floor's lower half, at most, are in its upper half
FEWEST_EVENTS = 8  # frames
RISE = 2.0  # of a direction's power, from the floor to the events


class Screening(NamedTuple):
    """One value for each frame."""

    weights: NDArray  # 0 for silence, and little where one channel has a spike or drops out
    gains: NDArray  # that turn loud frames down
    spiked: NDArray  # with one more, for the samples after the last frame


def with_neighbours(marked: NDArray) -> NDArray:
    """The marked frames, and the one on either side of each."""
    return np.convolve(marked, [1, 1, 1])[1:-1] > 0 if len(marked) else marked


def _over_usual(powers: NDArray) -> tuple[NDArray, NDArray]:
    """Each channel's powers over its median, and that. Dead channels get 1 for both."""
    usual = np.array([quantile(row[row > 0], 0.5) if row.any() else 1 for row in powers])
    return np.where(powers.any(1, keepdims=True), powers / usual[:, None], 1), usual


def lone(powers: NDArray, products: Callable[[int, NDArray], NDArray]) -> NDArray:
    """Marks the frames in which a channel goes its own way, as with a spike or a loose lead: it
    is far louder or fainter than the rest, and unrelated to them. A source that it hears best
    still shows in the others.

    `products(channel, frames)` gives its covariances with every channel, (channels, frames).
    """
    relative, _ = _over_usual(powers)
    ranked, n = np.sort(relative, 0), len(powers)
    loud = relative > APART * np.maximum(ranked[(n - 1) // 2], 1)
    faint = relative < np.minimum(ranked[n // 2], 1) / APART**2
    faint &= relative >= SILENCE * ranked[-1]  # dropouts keep a little weight, for a lone speaker
    # A slow wave is faint at its crests, but a lead stays loose for a while.
    faint[:, 1:-1] &= faint[:, 2:] & faint[:, :-2]
    faint[:, 1:-1] |= faint[:, 2:] | faint[:, :-2]
    marked = np.zeros(powers.shape[1], bool)
    for apart in loud, faint:
        for channel in np.flatnonzero(apart.any(1)):
            frames = np.flatnonzero(apart[channel])
            sizes = np.sqrt(powers[:, frames]) * np.sqrt(powers[channel, frames])
            shared = products(int(channel), frames) / np.where(sizes > 0, sizes, np.inf)
            shared[channel] = 0
            # What a loud channel still hears of the sources relates it to the others a little.
            remains = (relative[channel, frames] ** -0.5).mean() if apart is loud else 0
            typical = np.sqrt((abs(shared) ** 2).mean(1))
            allowed = np.maximum(max(UNRELATED, remains), CHANCE * typical / np.sqrt(len(frames)))
            marked[frames] |= (abs(shared.mean(1)) <= allowed).all() and typical.max() < RELATED
    return marked


def parts(totals: NDArray, pooled: Callable[[NDArray], NDArray]) -> list[NDArray]:
    """The sets of frames that may hold the sources, the likeliest first.

    Where most directions rise from a steady floor, either that is noise or the events are faults.
    The two are never fitted together: some matrix diagonalises any two kinds of frame.
    `totals` are the frames' whitened powers, and `pooled(weights)` sums their covariances.
    """
    top = FLOOR_WIDTH * quantile(totals, FLOOR_SHARE)
    low, whole = totals <= top, [np.ones(len(totals), bool)]
    if top <= 0 or low.all():  # frames that stand still are no floor
        return whole
    if (low & (totals > top / 2)).sum() > GAP * (totals <= top / 2).sum():
        return whole
    # Each event counts alike, so that the loudest do not hide the directions of the rest.
    events = ~low * quantile(totals[~low], 0.5) / np.maximum(totals, top) / (~low).sum()
    risen = np.linalg.eigvalsh(pooled(events - RISE * low / low.sum())) > 0
    if risen.sum() < max(2, len(risen) / 2):
        return whole
    if low.mean() <= 0.5:
        return [~low]
    return [~low, low] if (~low).sum() >= FEWEST_EVENTS else [low]


def screen(powers: NDArray, raw: NDArray, rest: NDArray) -> Screening:
    """From each channel's power in each frame, about the frame's mean and about the origin, and
    in the samples after the last frame."""
    powers = np.where(powers > 1e3 * EPSILON * raw, powers, 0)
    alive = powers.any(1)
    if not alive.any():
        ones = np.ones(powers.shape[1])
        return Screening(ones, ones, np.zeros(len(ones) + 1, bool))
    relative, usual = _over_usual(powers[alive])
    loudest, quietest = relative.max(0), relative.min(0)
    spike = (loudest > LOUD) & (loudest > LOPSIDED * quietest)
    dropout = quietest < SILENCE * loudest
    weights = np.where(spike | dropout, DOUBT, 1.0)
    if (silent := loudest <= SILENCE).any():
        # A frame next to silence holds the step into it.
        near = with_neighbours(silent)
        weights[silent if (~near).sum() < (~silent).sum() / 2 else near] = 0
    spiked = _above_a_gap(np.append(loudest, (rest[alive] / usual).max()))
    return Screening(weights, LOUD / np.maximum(loudest, LOUD), spiked)


def _above_a_gap(loudness: NDArray) -> NDArray:
    """The frames, under half of all, that are so loud that they would hide all the others."""
    if loudness.max() <= SPIKE:
        return np.zeros(len(loudness), bool)
    upper = np.sort(loudness[loudness > 0])
    upper = upper[len(upper) // 2 :]
    below = upper[:-1][upper[1:] > np.sqrt(SPIKE) * upper[:-1]]
    return loudness > max(below.min(initial=np.inf), SPIKE)
