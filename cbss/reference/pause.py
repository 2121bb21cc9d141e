"""Tells a pause, in which only noise is heard, from a signal that has become quiet."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, when

RISEN = 4
SHORTEST_PAUSE, LONGEST_PAUSE = 1024, 16
SLIGHT = 0.4
KURTOSIS_CHANCE = 20
REAL_FOURTH_MOMENT = op.gaussian_fourth_moment(np.dtype(float))


def looks_gaussian(
    fourth: NDArray, power: NDArray | int, gaussian: float, slack: NDArray | float = SLIGHT
) -> NDArray:
    """Whether every output's mean of |y|^4 is within `slack` of a Gaussian's with this power."""
    square, parts = power * power, 1 if gaussian == REAL_FOURTH_MOMENT else 2
    return (abs(fourth - gaussian * square) < slack * (1 / parts) * square).all(0)


def is_quiet(level: NDArray) -> NDArray:
    return RISEN * level < 1


class QuietPassage:
    """Its count of samples, and their sums of |y|^2 and |y|^4."""

    def __init__(self, outputs: NDArray) -> None:
        self.power, self.fourth = op.zeros(2, outputs.real)
        self.count = np.zeros_like(self.power[0])
        self.gaussian = op.gaussian_fourth_moment(outputs.dtype)

    def listen(self, heard: NDArray, z: NDArray) -> None:
        p = when(heard, op.power(z))
        self.count += heard
        self.power += p
        self.fourth += p * p

    def rescale(self, gain: NDArray) -> None:
        square = gain * gain
        self.power *= square
        self.fourth *= square * square

    def review(self, due: NDArray, level: NDArray, seen: NDArray) -> NDArray:
        """The trials in a pause."""
        steady = RISEN * (self.gaussian * level * op.total(self.power)) > op.total(self.fourth)
        goes_on = ~due | (is_quiet(level) & steady)
        self.count, self.power, self.fourth = (
            when(goes_on, sums) for sums in (self.count, self.power, self.fourth)
        )
        each = 1 / larger(self.count, 1)
        slack = 0.5 * SLIGHT + KURTOSIS_CHANCE * np.sqrt(each)
        lasts = (self.count >= SHORTEST_PAUSE) & (self.count < LONGEST_PAUSE * (seen - self.count))
        return lasts & looks_gaussian(each * self.fourth, each * self.power, self.gaussian, slack)
