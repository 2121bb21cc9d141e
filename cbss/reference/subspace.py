"""The stage that finds the subspace of the sources by factor analysis, for more sensors."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller
from .centring import HUSH
from .front import Form, Front
from .guard import Guard
from .recursion import Recursion, tracked
from .review import PERIOD, guard_review, has_risen, start_over

CORRECTION = 15 / 16
LEAST_SHARED = 0.25
FIRST_ROUNDS, LEEWAY, ABSENCE_SHARE = 4, 4, 64


def ridged(R: NDArray) -> NDArray:
    """R, with as much noise as keeps it invertible."""
    out, level = R.copy(), op.diagonal(R).real
    op.diagonal(out)[:] = level + 64 * np.finfo(R.dtype).eps * (level + 1)
    return out


def cross_products(A: NDArray, B: NDArray) -> NDArray:
    """A^H B"""
    return op.dot_conj(B[:, None], A[:, :, None])


def row_inner(A: NDArray, B: NDArray) -> NDArray:
    return op.total(op.transposed(op.inner(A, B)))


class Subspace(Recursion, method="subspace"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.sources, memory = int(settings[0, 0]), settings[1]
        self.identity = op.identity(n, len(memory), dtype)
        self.gains, self.R = op.zeros(2, self.identity)
        self.guard = Guard(Front(self.gains, Form.DIAGONAL), self.sources, memory)
        spread = 1 / (2 + np.add.outer(range(n), range(self.sources))).astype(memory.dtype)
        self.basis = op.orthonormalised(self.identity[:, : self.sources] + spread[..., None])
        self.filters = self.basis
        self.open, self.rounds = op.zeros(2, memory)
        self.idle = op.zeros(n, memory)
        self.phase, self.period = 0, 2 * n + PERIOD // 2

    def level_channels(self, opening: NDArray) -> None:
        """Brings each channel to unit power."""
        level = op.diagonal(self.R).real
        gain = 1 / np.sqrt(np.where(opening & (level > np.finfo(level.dtype).eps), level, 1))
        op.diagonal(self.gains)[:] *= gain
        self.R = (gain[:, None] * gain) * self.R

    def weigh_channels(self) -> tuple[NDArray, NDArray]:
        """The regression of the channels on the outputs, and the inverse of each one's noise."""
        A, F = ridged(self.R), self.filters
        Y, weights = op.product(A, F), op.diagonal(op.divide_right(self.identity, A)).real
        S, level = cross_products(F, Y), op.diagonal(A).real
        explained = smaller(row_inner(op.divide_right(F, S), F), weights)
        leverage = smaller(row_inner(self.basis, F), 1)
        shared = larger(1 - 1 / (weights * level), 0)
        weights = (weights - CORRECTION * explained) / (1 - CORRECTION * leverage)
        if len(A) <= self.sources + 1:
            weights = 1 / level
        weights = weights * smaller(shared / LEAST_SHARED, 1)
        return op.divide_right(Y, S), op.when(self.idle < self.period, weights)

    def anchored(self, basis: NDArray) -> NDArray:
        """Makes the first few bases orthonormal, and eases a later one back if it strays."""
        Q = op.orthonormalised(basis)
        length = op.dot_conj(basis, Q).real
        astray = ((length > LEEWAY) | (LEEWAY * length < 1)).any(0)
        pull = np.where(self.rounds >= FIRST_ROUNDS, astray / LEEWAY**2, 1).astype(length.dtype)
        return basis + pull * (Q - basis)

    def common(self) -> NDArray:
        """Under 1 if the channels have next to nothing in common."""
        k, i = np.tril_indices(len(self.R), -1)
        return op.total([np.zeros_like(self.open), *op.power(self.R[i, k])]) / LEAST_SHARED**2

    def move(self, due: NDArray) -> None:
        """One power iteration. A basis or filters that rounding has spoilt are not taken."""
        regression, weights = self.weigh_channels()
        within = op.product(self.basis, cross_products(self.filters, regression))
        basis = self.anchored(self.basis + (regression - within))
        filters = weights[:, None] * basis
        filters = op.divide_right(filters, cross_products(basis, filters))
        due = due & np.isfinite(op.energy(op.by_columns(filters)))
        self.basis = np.where(due, basis, self.basis)
        self.filters = np.where(due, filters, self.filters)

    def watch_channels(self, moved: NDArray) -> NDArray:
        """Counts how long each channel has stood still, and returns how many live."""
        back = moved & (self.idle > larger(self.guard.age / ABSENCE_SHARE, self.period))
        self.idle = op.when(~moved, self.idle + moved.any(0))
        self.guard.age = op.when(~back.any(0), self.guard.age)
        return (self.idle < self.period).sum(0)

    def step(self, x: NDArray) -> NDArray:
        before = self.guard.last.copy()
        lesson, _, w, z = self.guard.step(x)
        living = self.watch_channels(self.guard.last != before)
        y = self.open * op.dot_conj(w[:, None], self.filters)
        self.R = tracked(self.R, lesson.rate, z)
        risen = has_risen(self.guard, guard_review(self.guard, lesson))
        if risen.any():
            start_over(self.guard, risen & (self.common() < 1))
        self.phase = (self.phase + 1) % self.period
        if self.phase == 0:
            due = (self.guard.centring.seen > len(x)) & (self.guard.age > self.sources)
            due &= living >= self.sources
            self.level_channels(due & (self.rounds == 0))
            self.move(due)
            self.rounds = smaller(self.rounds + due, FIRST_ROUNDS)
            share = x.real.dtype.type(self.sources) / len(x)
            presence = larger(smaller(self.common(), 1), HUSH)
            self.open = np.where(due, np.sqrt(share) * presence, self.open)
        return y

    def demixing(self) -> NDArray:
        return (self.open * op.diagonal(self.gains).real) * op.adjoint(self.filters)


class Reduced:
    """A recursion behind the subspace stage."""

    def __init__(self, stage: Subspace, recursion: Recursion) -> None:
        self.stage, self.recursion = stage, recursion

    def step(self, x: NDArray) -> NDArray:
        return self.recursion.step(self.stage.step(x))

    def demixing(self) -> NDArray:
        return op.product(self.recursion.demixing(), self.stage.demixing())

    def coefficients(self) -> list[NDArray]:
        return self.recursion.coefficients()
