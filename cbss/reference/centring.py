"""Finds the offset of the input: the last block's mean, a recent mean, a lasting mean, or zero."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller, when
from .front import RANGE, SPIKE, Front, oldest

WINDOW, FEWEST = 128, 12
SHOWN, SUDDEN = 16, 48  # squared standard errors
CONVINCING, SETTLED, REMEMBERED = 8, 16, 64  # windows
HUSH = 1 / 64


class Block(NamedTuple):
    samples: NDArray  # C's count
    weight: NDArray  # 0 in the trials that have no block
    variance: NDArray
    mean: NDArray


class Centring:
    def __init__(self, front: Front) -> None:
        M = front.M
        self.front, self.oldest = front, oldest(M.dtype)
        self.seen, self.span, self.variance, self.conviction = op.zeros(4, M[0, 0].real)
        self.mean, self.lasting, self.recent, self.earlier = op.zeros(4, M[0])
        self.trend, self.residue = op.zeros(2, M[0])
        self.wander = np.ones_like(M[0].real)

    def excursion(self, difference: NDArray) -> tuple[NDArray, NDArray]:
        """The largest power in an output, in units of that output's wander; and the outputs."""
        outputs = self.front.through(difference)
        return (op.power(op.clamp(outputs, RANGE)) / self.wander).max(0), outputs

    def belief(self, found: NDArray, chance: NDArray) -> NDArray:
        """From 0, while `found` is within `chance`, towards 1."""
        ratio = chance / larger(op.parts(self.mean) * found, chance)
        return 1 - ratio * ratio

    def guess(self, where: NDArray, x: NDArray) -> None:
        for estimate in self.mean, self.recent, self.earlier, self.lasting:
            estimate[where] = x[where]

    def follow_block(self, block: Block, quick: NDArray) -> NDArray:
        """Moves the recent and the lasting mean, and returns the wobble."""
        surprise = block.mean + (self.mean - self.recent)
        variance = larger(larger(block.variance, self.variance), 1)
        leap = when(
            (block.weight > 0) & (block.samples >= FEWEST) & (self.seen > SETTLED * WINDOW),
            self.belief(self.excursion(surprise)[0], SUDDEN * variance / block.samples),
        )
        self.span += block.weight
        slow, step = block.weight / (self.span + 1), leap * surprise
        self.lasting += slow * (block.mean + (self.mean - self.lasting))
        self.recent = self.recent + step + quick * (surprise - step)
        self.earlier += step
        gap = self.recent - self.earlier
        self.earlier += quick * gap
        wobble = gap - self.trend
        self.trend += quick * wobble
        return wobble

    def follow_wander(self, block: Block, window: NDArray | int, wobble: NDArray) -> None:
        rate = block.weight / smaller(self.seen + 1, REMEMBERED * window)
        per_chance = 4 * window / larger(self.variance, HUSH)
        found = per_chance * op.power(op.clamp(self.front.through(wobble), RANGE))
        found = smaller(found, 2 * SHOWN * self.wander)
        self.wander = larger(self.wander + rate * (found - self.wander), 1)

    def choose_mean(
        self, due: NDArray, window: NDArray | int, quick: NDArray, alive: NDArray
    ) -> None:
        """Sets the mean in use, and the offset that it is suspected of leaving in the outputs."""
        chance = larger(self.variance, HUSH) / (2 * window)
        change = self.recent - self.lasting + self.trend
        found, outputs = self.excursion(change)
        shown = self.belief(found, SHOWN * chance)

        self.conviction += quick * (1 / CONVINCING) * (shown - self.conviction)
        self.conviction[due & (op.peak(outputs) > SPIKE)] = 1
        followed = when(self.conviction > 0.5, shown)
        self.span = smaller(self.span * (1 - followed * quick), self.oldest)

        found, of_lasting = self.excursion(self.lasting)
        offset = larger(self.belief(found, SHOWN / (self.span + 4 * SHOWN)), followed)

        suspected = np.where(window > WINDOW, 1, shown)
        left = (suspected - followed) * outputs + (suspected * (1 - offset)) * of_lasting
        self.residue = np.where(due & alive, op.clamp(left, SPIKE), self.residue)
        mean = offset * self.lasting + followed * change
        self.mean = np.where(due & alive, mean, self.mean)

    def review(self, block: Block, window: NDArray | int, alive: NDArray) -> None:
        self.seen = smaller(self.seen + block.weight, 16 * self.oldest)
        quick = block.weight / smaller(self.seen + 1, window)
        self.variance += quick * (smaller(block.variance, SPIKE * SPIKE) - self.variance)
        self.follow_wander(block, window, self.follow_block(block, quick))
        self.choose_mean(block.weight > 0, window, quick, alive)
