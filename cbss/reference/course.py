"""Keeps falling steps from making any error last: while a row of the demixing matrix keeps its
heading, the clock goes back."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller, when
from .centring import WINDOW
from .guard import REACH, Guard
from .review import HEARD, PERIOD, set_clock_back

LEG_SHARE = 128
LEGS = 16
SETBACK = 4
LONGEST_LEG = 4
STRAIGHT = 4


class Course:
    """Its matrices are transposed, so that each column belongs to an output."""

    def __init__(self, guard: Guard, memory: NDArray) -> None:
        self.guard, self.followed = guard, np.isinf(memory)
        self.covered, self.strides = np.zeros_like(guard.age), np.zeros_like(guard.power)
        self.places, self.headings = op.zeros(2, guard.front.M)

    def bearings(self, rows: NDArray) -> NDArray:
        """The rows at unit length, with each channel in its usual moves."""
        rows = op.clamp(self.guard.usual_move[:, None] * rows, REACH)
        return (1 / np.sqrt(larger(op.energy(rows), self.guard.tiny))) * rows

    def end_leg(self, due: NDArray, rows: NDArray) -> NDArray:
        """Returns the trials in which some row keeps its heading."""
        leg = self.bearings(rows) - self.bearings(self.places)
        self.places = np.where(due, rows, self.places)

        least = 1 / (self.guard.age + WINDOW)
        counts = due & (self.guard.presence > HEARD)
        rate = when(counts, np.full_like(least, 1 / LEGS))
        length, most = op.energy(leg), LONGEST_LEG * self.strides + least * least
        fit = np.sqrt(most / larger(length, most))
        self.strides += rate * (smaller(length, most) - self.strides)
        self.headings += rate * (fit * leg - self.headings)
        return (counts & (STRAIGHT * op.energy(self.headings) > self.strides)).any(0)

    def review(
        self,
        reviewed: NDArray,
        window: NDArray | int = WINDOW,
        youngest: NDArray | int = 0,
    ) -> None:
        reviewed = reviewed & self.followed
        self.covered[reviewed] += PERIOD
        due = reviewed & (self.covered > larger(self.guard.age * (1 / LEG_SHARE), window))
        if not due.any():
            return
        self.covered[due] = 0
        on_its_way = self.end_leg(due, self.guard.front.whole_rows())
        floor = larger(np.full_like(self.covered, LEGS) * window, youngest)
        set_clock_back(self.guard, on_its_way, 1 / SETBACK, floor)
        self.headings[..., on_its_way] = 0
