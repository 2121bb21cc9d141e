"""The stage that finds the subspace of the sources by factor analysis, for more sensors."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller
from .front import Form, Front
from .guard import Guard
from .recursion import Recursion, tracked
from .review import PERIOD, guard_review

CORRECTION = 15 / 16
LEAST_SHARED = 0.25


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
        self.open, self.phase, self.period = np.zeros(len(memory), bool), 0, 2 * n + PERIOD // 2

    def level_channels(self, opening: NDArray) -> None:
        """Brings each channel to unit power."""
        level = op.diagonal(self.R).real
        gain = 1 / np.sqrt(np.where(opening & (level > np.finfo(level.dtype).eps), level, 1))
        op.diagonal(self.gains)[:] *= gain
        self.R = (gain[:, None] * gain) * self.R

    def weigh_channels(self) -> tuple[NDArray, NDArray]:
        """R F for the filters F, and the inverse of each channel's noise."""
        A, F = ridged(self.R), self.filters
        Y, weights = op.product(A, F), op.diagonal(op.divide_right(self.identity, A)).real
        explained = smaller(row_inner(op.divide_right(F, cross_products(F, Y)), F), weights)
        leverage = smaller(row_inner(self.basis, F), 1)
        shared = larger(1 - 1 / (weights * op.diagonal(A).real), 0)
        weights = (weights - CORRECTION * explained) / (1 - CORRECTION * leverage)
        return Y, weights * smaller(shared / LEAST_SHARED, 1)

    def move(self, due: NDArray) -> None:
        """One power iteration. A basis or filters that rounding has spoilt are not taken."""
        Y, weights = self.weigh_channels()
        Y = op.orthonormalised(Y)
        basis = op.orthonormalised(op.product(Y, cross_products(Y, self.basis)))
        filters = weights[:, None] * basis
        filters = op.divide_right(filters, cross_products(basis, filters))
        due = due & np.isfinite(op.energy(op.by_columns(filters)))
        self.basis = np.where(due, basis, self.basis)
        self.filters = np.where(due, filters, self.filters)

    def step(self, x: NDArray) -> NDArray:
        lesson, _, w, z = self.guard.step(x)
        y = self.open * op.dot_conj(w[:, None], self.filters)
        self.R = tracked(self.R, lesson.rate, z)
        guard_review(self.guard, lesson)
        self.phase = (self.phase + 1) % self.period
        if self.phase == 0:
            due = (self.guard.centring.seen > len(x)) & (self.guard.age > self.sources)
            self.level_channels(due & ~self.open)
            self.move(due)
            self.open |= due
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
