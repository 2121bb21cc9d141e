"""How much say each frame gets, before anything is known of the sources."""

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


class Screening(NamedTuple):
    """One value for each frame."""

    weights: NDArray  # 0 for silence, and little where one channel has a spike or drops out
    gains: NDArray  # that turn loud frames down
    spiked: NDArray  # with one more, for the samples after the last frame


def with_neighbours(marked: NDArray) -> NDArray:
    """The marked frames, and the one on either side of each."""
    return np.convolve(marked, [1, 1, 1])[1:-1] > 0 if len(marked) else marked


def screen(powers: NDArray, raw: NDArray, rest: NDArray) -> Screening:
    """From each channel's power in each frame, about the frame's mean and about the origin, and
    in the samples after the last frame."""
    powers = np.where(powers > 1e3 * EPSILON * raw, powers, 0)
    alive = powers.any(1)
    if not alive.any():
        ones = np.ones(powers.shape[1])
        return Screening(ones, ones, np.zeros(len(ones) + 1, bool))
    powers = powers[alive]
    usual = np.array([quantile(row[row > 0], 0.5) for row in powers])
    relative = powers / usual[:, None]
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
