"""OnlineICA: Newton steps on the likelihood, with a score function fitted to each output.

While young it replays a reservoir of samples, and each pass ends in a full step. Once grown, every
few samples end in a step that falls as 2 / t.
"""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller, when
from .centring import WINDOW
from .course import Course
from .guard import REACH, Lesson, fourth_order_trust, spike_fit
from .ica import newton
from .ica.predictor import COLOURED
from .ica.state import CUBIC_Y, POWER, State
from .ica.sums import gather_innovations, gather_outputs
from .pause import looks_gaussian
from .recursion import Recursion
from .review import attention_at, guard_review, has_risen, set_clock_back

SLOTS_PER_CHANNEL = 64
REPLAYS, PERIOD = 32, 16
LONG_PERIOD = 4 * PERIOD
NEWS_SHARE = 64
TINY_STEP = 1 / 128


class Reservoir:
    def __init__(self, B: NDArray) -> None:
        self.slots = SLOTS_PER_CHANNEL * len(B)
        self.credit, self.news = op.zeros(2, B[0, 0].real)
        self.replaying = np.zeros(len(self.news), bool)
        self.next_slot = self.filled = self.replayed = 0
        self.sizes = op.zeros(self.slots, self.news)
        self.samples, self.innovations = op.zeros(self.slots, B[0]), op.zeros(self.slots, B[0])


class OnlineICA(Recursion, method="online_ica"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        (self.memory,) = settings
        self.state = State(n, dtype, self.memory)
        self.B, self.guard, self.predictor = self.state.B, self.state.guard, self.state.predictor
        self.reservoir, self.phase = Reservoir(self.B), 0
        self.course = Course(self.guard, self.memory)

    def cubic_trust(self, lesson: Lesson, z: NDArray) -> NDArray:
        """A large value is no part of a sub-Gaussian source, and its cube would outweigh all."""
        usual = op.gaussian_fourth_moment(z.dtype)
        large = fourth_order_trust(lesson.top, usual) < 1
        top = when(self.state.cubic, op.extent(z)).max(0)
        return np.where(large, fourth_order_trust(top, usual), 1)

    def gather_in_turn(self, weight: NDArray, z: NDArray, innovation: NDArray) -> None:
        """Coloured samples repeat each other, so outputs and innovations can take turns."""
        coloured = self.predictor.redundancy > 1
        innovates = coloured & (self.phase % 2 == 1)
        weight = np.where(coloured, 2 * weight, weight)[None]
        gather_outputs(self.state, when(~innovates, weight), z[:, None])
        if innovates.any():
            weight = when(innovates, weight)
            gather_innovations(self.state, weight, self.guard.damping, innovation[:, None])

    def step_is_due(self, grown: NDArray) -> NDArray:
        """The grown trials that end this sample with a step. Tiny steps are saved up."""
        self.phase = (self.phase + 1) % LONG_PERIOD
        if self.phase == 0:
            return grown
        if self.phase % PERIOD == PERIOD // 2:
            grown = grown & newton.is_brisk(self.state)
        return grown & (self.phase % (PERIOD // 2) == 0) & (self.state.weight > TINY_STEP)

    def overall_gain(self) -> NDArray:
        """The gain from the first channel, which turning the outputs does not change."""
        unit = larger(self.guard.usual_move[0], self.guard.tiny)
        gain = np.sqrt(op.energy(op.clamp(unit * self.B[:, 0], REACH))) / unit
        return larger(gain, self.guard.tiny)

    def keep_sample(self, lesson: Lesson, innovation: NDArray) -> None:
        """Each trial fills a slot as often as keeps its past evenly spanned."""
        r, slot = self.reservoir, self.reservoir.next_slot
        r.filled, r.next_slot = max(slot + 1, r.filled), (slot + 1) % r.slots
        price = larger(self.guard.centring.seen, r.slots)
        r.credit[lesson.usable] += r.slots
        kept = lesson.usable & (r.credit >= price)
        r.credit -= when(kept, price)
        r.news += kept
        size = np.sqrt(self.guard.level) / self.overall_gain()
        r.sizes[slot, kept] = np.where(lesson.age >= WINDOW, size, 1 / self.guard.tiny)[kept]
        np.copyto(r.samples[slot], self.guard.last, where=kept)
        np.copyto(r.innovations[slot], innovation, where=kept)

    def replay(self) -> NDArray:
        """Replays the next few slots, and returns the trials in which that ended a pass."""
        r, s = self.reservoir, self.state
        first, end = r.replayed, min(r.replayed + REPLAYS, r.filled)
        r.replayed = end % r.filled
        if first == 0:
            ready = s.young & (self.guard.measured == len(self.B))
            r.replaying = ready & (NEWS_SHARE * r.news >= r.filled)
            r.news[r.replaying] = 0
        if r.replaying.any():
            coloured, centring = self.predictor.redundancy > 1, self.guard.centring
            mean = np.where(coloured, centring.lasting, centring.mean)
            u = op.transposed(self.guard.within_reach(r.samples[first:end] - mean))
            y = op.apply(self.B[:, :, None], u)
            fit = spike_fit(op.peak(y))
            own = np.where(centring.seen >= WINDOW, self.guard.spike_weight(u, fit), fit)
            gain = self.overall_gain()
            size = gain * smaller(r.sizes[first:end], 1 / gain)
            weight = r.replaying * attention_at(size * size) * own
            gather_outputs(s, weight, fit * y)
            if coloured.any():
                innovations = op.transposed(r.innovations[first:end])
                gather_innovations(s, when(coloured, weight), 1, innovations)
        return r.replaying & (end == r.filled)

    def step(self, x: NDArray) -> NDArray:
        s, (lesson, u, y, z) = self.state, self.guard.step(x)
        innovation = self.predictor.predict(lesson, u, z)
        grown = ~s.young
        if grown.any():
            self.gather_in_turn(
                when(grown, lesson.rate * self.cubic_trust(lesson, z)), z, innovation
            )
        self.keep_sample(lesson, innovation)

        due = self.replay() | self.step_is_due(grown)
        maturity = self.reservoir.slots * self.predictor.redundancy
        if due.any():
            newton.move(s, due)
            self.predictor.fit(due, lesson.age)
            young = self.guard.centring.seen + self.guard.weight < smaller(self.memory, maturity)
            s.young = np.where(due, young, s.young)

        window = WINDOW * larger(self.predictor.redundancy * (1 / COLOURED), 1)
        reviewed = guard_review(self.guard, lesson, window, when(grown, maturity))
        self.course.review(reviewed, window, maturity)
        gaussian = op.gaussian_fourth_moment(z.dtype)
        noise = looks_gaussian(s.moments[CUBIC_Y], s.moments[POWER], gaussian)
        set_clock_back(self.guard, has_risen(self.guard, reviewed) & noise & grown, 0, maturity)
        return y

    def demixing(self) -> NDArray:
        return self.B
