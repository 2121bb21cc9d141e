"""What the guard does every few samples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller, when
from .centring import WINDOW, Block
from .front import FIRST_MOVES, RANGE, SPIKE, Form
from .guard import REACH, RUN, Guard, Lesson, spike_fit
from .pause import RISEN, SHORTEST_PAUSE

PERIOD = 32
SLOWEST = 8
PATIENCE_SHARE, MOST_PATIENCE = 128, 256
DEAF_SHARE = 4
HEARD = 1 / 8
STEADY, SUBDUED = 1.25, 1.5


class Review(NamedTuple):
    due: NDArray
    weight: NDArray  # of the block; 0 in the other trials
    each: NDArray  # 1 over the count of its samples
    rate: NDArray  # of running averages, for the whole block
    power: NDArray  # of an average output, with spikes fitted


def block_rate(g: Guard, weight: NDArray, age: NDArray) -> NDArray:
    return weight / (weight + g.n + 0.5 * age)


def review_channels(g: Guard, r: Review) -> tuple[NDArray, NDArray]:
    """Returns how much further than usual the channels moved: the least, and the mean."""
    moved = (g.travel > 0) & (g.moves == FIRST_MOVES)
    moving = moved.sum(0).astype(r.rate.dtype)
    ratio = np.where(moved, r.each * g.travel / larger(g.usual_move, g.tiny), REACH)
    least, ratio = smaller(ratio, REACH).min(0), smaller(ratio, SPIKE)
    usual = g.usual_move * np.sqrt(1 + r.rate * (ratio * ratio - 1))
    g.usual_move = np.where(moved, larger(usual, g.tiny), g.usual_move)
    g.held = np.where(r.due & (g.count >= PERIOD // 2), moving < g.needed, g.held)
    return least, op.total(when(moved, ratio)) / larger(moving, 1)


def attention_at(level: NDArray) -> NDArray:
    """The weight of a passage at this level."""
    share = smaller(SUBDUED * level, 1)
    return share * share


def review_level(g: Guard, r: Review, rise: NDArray) -> NDArray:
    """A loud passage is shown at the usual level, and a quiet one counts for less. Returns the
    trials that go on learning."""
    found, before = smaller(r.power, larger(2 * (rise * rise), 1)), g.level
    blend = r.weight / (r.weight + PERIOD)
    g.level = before + np.where(found > 2 * before, smaller(2 * blend, 1), blend) * (found - before)
    old = g.age >= WINDOW
    loud = smaller(1 + 2 * (g.level - STEADY), g.level)
    loudness = np.where(old, smaller(STEADY * g.level, larger(loud, 1)), 1)

    heard = smaller(smaller(before, g.level), 2 * found / larger(loudness, 1))
    attention = np.where(old, attention_at(heard), 1)
    awake = ~g.held & ~g.quiet.review(r.due, g.level, g.centring.seen)
    g.attention = np.where(r.due, when(awake, attention), g.attention)
    g.damping = np.where(r.due, 1 / np.sqrt(larger(loudness, 1)), g.damping)
    rate = block_rate(g, r.weight, g.age + when(loudness < 1, g.lull))
    gain = 1 / np.sqrt(1 + when(awake, rate) * (loudness - 1))
    g.front.rescale(gain)
    g.quiet.rescale(gain)
    return awake


def review_lack(g: Guard, r: Review, awake: NDArray) -> NDArray:
    """How far the outputs lack a direction, from 0 to 1."""
    if g.front.form is Form.DIAGONAL:
        return np.zeros_like(r.rate)
    found = r.each * g.power
    g.presence += r.weight / (r.weight + WINDOW) * (found - g.presence)
    g.shortfall += when(awake, r.rate) * (1 - found - g.shortfall)
    lack = larger(op.total(g.shortfall), 0)
    if g.front.correlations is not None:
        k, i = np.tril_indices(g.n, -1)
        shared = op.total([-g.n * g.n / (g.age + g.n), *op.power(g.front.correlations[i, k])])
        lack = larger(2 * shared, lack)
    return smaller(lack, 1)


def review_pace(g: Guard, r: Review, awake: NDArray, lack: NDArray) -> None:
    pace = smaller(1 / (1 + (SLOWEST - 1) * (lack * lack)), g.attention)
    g.pace = np.where(r.due, pace, g.pace)
    idle = when(awake, r.weight * larger(1 / SLOWEST - pace, 0))
    g.lull = np.where(r.due, smaller(g.lull + idle, g.greatest_age - g.age), g.lull)


def set_clock_back(
    g: Guard, where: NDArray, factor: NDArray | float, youngest: NDArray | int
) -> None:
    g.age = np.where(where, smaller(larger(factor * g.age, youngest), g.age), g.age)


def review_deafness(g: Guard, r: Review, awake: NDArray, youngest: NDArray | int) -> None:
    """While an output's gain stays too low to hear anything, the clock counts from when that
    began."""
    if g.front.form is Form.DIAGONAL:
        return
    uncancelled = op.energy(op.clamp((r.each * g.travel)[:, None] * g.front.whole_rows(), 1))
    deaf = (g.presence < HEARD) & (uncancelled < 1)
    g.deafness = np.where(r.due, when(deaf, g.deafness + when(awake, r.weight)), g.deafness)
    longest = g.deafness.max(0)
    allowed = larger(g.centring.seen * (1 / DEAF_SHARE), SHORTEST_PAUSE)
    set_clock_back(g, r.due & (longest > allowed), 0, larger(longest * (1 / SLOWEST), youngest))


def give_way(g: Guard, lasting: NDArray, jump: NDArray, youngest: NDArray | int) -> None:
    """A run of spikes that goes on, and is not mended by a new mean, is the new signal."""
    u = g.centred(g.last)
    top = op.peak(g.front.through(u))
    lasting, jump = lasting & (top > SPIKE), smaller(jump, top)
    beyond = (g.moves > 0) & (op.extent(u) >= REACH * g.usual_move)
    factor = np.where(lasting, np.where(beyond, larger(jump, RANGE), larger(jump, 1)), 1)
    g.usual_move *= factor
    g.front.M *= 1 / factor
    g.front.cut(when(lasting & ~beyond.any(0), g.front.through(u)))
    set_clock_back(g, lasting, spike_fit(top), youngest)


def summarise(g: Guard, r: Review) -> Block:
    fit, mean = larger(r.each * g.weight, 1 / (REACH * RANGE)), r.each * g.sum
    outputs = op.clamp(g.front.through(mean), RANGE)
    variance = larger(r.power - op.energy(outputs) * (1 / g.n), 0) / (fit * fit)
    return Block(larger(g.count, 1), r.weight, variance, (1 / fit) * mean)


def has_risen(g: Guard, reviewed: NDArray) -> NDArray:
    return reviewed & (g.level > RISEN)


def start_over(g: Guard, where: NDArray) -> None:
    g.age, g.centring.seen = when(~where, g.age), when(~where, g.centring.seen)


def guard_review(
    g: Guard,
    lesson: Lesson,
    window: NDArray | int = WINDOW,
    youngest: NDArray | int = 0,
) -> NDArray:
    """Reviews the samples since the last review, and returns the trials that were reviewed."""
    in_run = g.strain > RUN
    patience = smaller(g.centring.seen * (1 / PATIENCE_SHARE), MOST_PATIENCE)
    g.burden += in_run & (lesson.fit < 1)
    lasting, starts = in_run & (g.burden > patience), in_run & (g.strain <= RUN + 1)
    g.burden, g.strain = np.where(lasting, patience, g.burden), smaller(g.strain, SPIKE)
    due = lasting | starts | ((g.centring.seen < PERIOD // 2) & (lesson.weight > 0))
    g.phase = (g.phase + 1) % PERIOD
    if g.phase == 0:
        due |= g.count >= PERIOD // 2
    if not due.any():
        return due

    weight, each = when(due, g.weight), 1 / larger(g.count, 1)
    rate = block_rate(g, weight, g.age)
    r = Review(due, weight, each, rate, each * op.total(g.power) * (1 / g.n))
    block = summarise(g, r)
    least_rise, mean_rise = review_channels(g, r)
    awake = review_level(g, r, mean_rise)
    review_pace(g, r, awake, review_lack(g, r, awake))
    review_deafness(g, r, awake, youngest)
    g.centring.review(block, window, g.moves == FIRST_MOVES)
    if lasting.any():
        give_way(g, lasting, least_rise, youngest)
    g.front.bound_gains(g.usual_move, due)

    g.burden = larger(g.burden - weight * (1 / PATIENCE_SHARE), 0)
    for sums in g.travel, g.power, g.sum, g.count, g.weight:
        sums[..., due] = 0
    return due
