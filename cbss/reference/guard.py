"""What stands between the input and every safe recursion. review.py holds its slower half."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller
from .centring import Centring
from .front import DEEPEST_CUT, FIRST_MOVES, RANGE, SPIKE, Front, oldest
from .pause import QuietPassage, is_quiet

GROSS, RUN = 3, 2
MOST_SWAY = 64
REACH = DEEPEST_CUT * RANGE


class Lesson(NamedTuple):
    usable: NDArray  # it is no repeat, and enough channels move
    age: NDArray  # before this sample
    fit: NDArray  # the factor that brought a spike down to SPIKE
    top: NDArray  # the peak of what is learnt from
    weight: NDArray
    rate: NDArray  # for running averages, with the weight in it


def spike_fit(top: NDArray) -> NDArray:
    return SPIKE / larger(top, SPIKE)


def fourth_order_trust(top: NDArray, usual: NDArray | int) -> NDArray:
    """The weight in a fourth-order term of a sample with the peak `top`, if |y|^4 is `usual`."""
    most, found = MOST_SWAY * usual, (top * top) * (top * top)
    return most / larger(found, most)


class Guard:
    """At least `needed` channels must move."""

    def __init__(self, front: Front, needed: int, memory: NDArray) -> None:
        self.front, self.centring, self.needed = front, Centring(front), needed
        self.n, limits = len(front.M), np.finfo(memory.dtype)
        self.tiny = limits.smallest_normal / (limits.eps * limits.eps)
        self.greatest_age = smaller(memory, oldest(memory.dtype))

        self.age, self.lull, self.strain, self.burden, self.count, self.weight = op.zeros(6, memory)
        self.pace, self.level, self.damping, self.attention = op.zeros(4, memory) + 1
        self.shortfall, self.power, self.travel, self.usual_move = op.zeros(4, front.M[0].real)
        self.presence, self.deafness = op.zeros(2, self.power)
        self.quiet = QuietPassage(front.M[0])
        self.sum, self.last = op.zeros(2, front.M[0])
        self.moves, self.measured = np.zeros(self.last.shape, int), np.zeros(len(memory), int)
        self.held, self.phase = np.zeros(len(memory), bool), 0

    def within_reach(self, u: NDArray) -> NDArray:
        return op.clamp(u, REACH * self.usual_move)

    def centred(self, x: NDArray) -> NDArray:
        return self.within_reach(x - self.centring.mean)

    def spike_weight(self, u: NDArray, fit: NDArray) -> NDArray:
        """A spike in several channels counts in full, and one in a single channel for less."""
        top = rest = np.zeros_like(fit)
        for value, usual in zip(u, self.usual_move):
            size = op.extent(value) / larger(usual, self.tiny)
            rest, top = larger(smaller(size, top), rest), larger(size, top)
        return larger(smaller(SPIKE * rest / larger(top, 1), 1), fit)

    def make_room(self, sparse: NDArray, top: NDArray) -> None:
        """What a sparse source's spike loses to the limit comes off the overall gain."""
        gross = GROSS * SPIKE
        counted = smaller(top, gross)
        rate = (2 / self.n) / (self.age + gross * gross)
        lost = counted * counted - SPIKE * SPIKE
        self.front.rescale(1 / np.sqrt(1 + op.when(sparse, rate * lost)))

    def weigh(self, u: NDArray, counted: NDArray, top: NDArray) -> NDArray:
        fit = spike_fit(top)
        own = self.spike_weight(u, fit)
        self.strain = larger(self.strain + (counted - GROSS * (counted * fit)), 0)
        weight = op.when(self.strain <= RUN, counted * own * self.attention)
        sparse = (weight > 0) & (own == 1) & (fit < 1)
        if sparse.any():
            self.make_room(sparse & (op.total(self.shortfall) > -1), top)
        return larger(op.when(sparse, 1 - fit), weight)

    def measure_channels(self, x: NDArray, move: NDArray) -> None:
        """A channel's first gain and mean come from its closest pair of successive values."""
        counts = (move >= self.tiny) & (self.moves < FIRST_MOVES)
        closest = counts & ((move < self.usual_move) | (self.moves < 2))
        self.usual_move[closest] = move[closest]
        op.diagonal(self.front.M)[closest] = 1 / move[closest]
        self.centring.guess(closest, x)
        self.moves += counts
        self.measured = (self.moves == FIRST_MOVES).sum(0)

    def step(self, x: NDArray) -> tuple[Lesson, NDArray, NDArray, NDArray]:
        """Also returns the centred input u, the output y, and the version of M u to learn from."""
        x = np.where(op.extent(x) < self.tiny, 0, x)
        u = self.centred(x)
        w = self.front.through(u)
        y = self.front.turned(w)

        move = op.extent(x - self.last)
        fresh = move.any(0)
        counted = fresh & (self.measured >= self.needed)
        if self.measured.min() < self.n:
            self.measure_channels(x, move)

        top = op.peak(w)
        fit = spike_fit(top)
        share = counted * fit
        self.travel += move
        self.last = x
        self.sum += share * u
        self.power += counted * op.power(fit * y)
        z = self.damping * (fit * w - self.centring.residue)
        self.quiet.listen(counted & is_quiet(self.level), z)
        self.count += counted
        self.weight += share

        weight = self.weigh(u, counted, top)
        age = self.age
        self.age = smaller(age + counted * self.pace, self.greatest_age)
        rate = weight * (2 / (age + 2 * self.n))
        return Lesson(fresh & ~self.held, age, fit, self.damping * fit * top, weight, rate), u, y, z
