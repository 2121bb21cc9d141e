"""Maximises the likelihood of a recording over its demixing matrix.

Each round fits the sources' energies, then takes L-BFGS steps W <- (I - E) W. They are
preconditioned by the 2 x 2 blocks that the Hessian has for independent sources, as in Ablin,
Cardoso and Gramfort, "Faster independent component analysis by preconditioning with Hessian
approximations".
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..matching.separability import FEW
from .energy import Energy, fit_energy

MOST_ROUNDS = 12
STEPS = 10  # in a round
REMEMBERED = 7  # steps, by L-BFGS
HALVINGS = 5  # of a step that raises the cost
FLATTEST = 0.01  # the least curvature that a pair is taken to have
DAMPING, MOST_DAMPED = 5, 0.3  # that rises with each step too long, as for dependent sources
LONGEST_STEP = 0.7  # of a row of E
SETTLED = 0.01  # the share of the sampling error that is not worth another step
ROUNDING = 1e-6  # of the cost, per source
# Fitting finds up to CHANCE / samples of information in Gaussian noise, and that stops falling.
CHANCE, SURE_FROM = 150, 4096
STEEP = 10  # the product of a pair's curvatures, which is 1 for Gaussian noise
TURN, LEAST_CURVED = 0.03, 0.3  # an angle, and the share of the expected curvature along it
WELL_CURVED = 0.2  # shared pauses inflate what is expected, so no more is asked for
BLOCKS = 24  # over which the gradient's scatter is taken


class Point(NamedTuple):
    W: NDArray
    cost: float
    gradient: NDArray
    curvature: NDArray


def _dot(a: NDArray, b: NDArray) -> float:
    return np.vdot(a, b).real


def pair_solver(curvature: NDArray, flattest: float) -> tuple[NDArray, NDArray]:
    """`a` and `b` such that a G - b G^H solves curvature_ik E_ik + E_ki* = G_ik."""
    own, other = curvature, curvature.T
    least = (own + other) / 2 - np.sqrt(((own - other) / 2) ** 2 + 1)
    own = own + np.maximum(flattest - least, 0)
    b = 1 / (own * own.T - 1)
    a = own.T * b
    np.fill_diagonal(a, 1 / (1 + np.maximum(curvature.diagonal(), 1)))
    np.fill_diagonal(b, 0)
    return a, b


class Likelihood:
    """z is (sources, samples) in single precision. From the start W, only the entries of E that
    are `free` move."""

    def __init__(
        self, z: NDArray, W: NDArray, free: NDArray, pool: Executor | None, parts: int, memory: bool
    ) -> None:
        self._memory = memory
        self.z, self.free, self._pool, self._parts = z, free, pool, parts
        self.y, self._scores = np.empty_like(z), np.empty_like(z)
        self.W = W.astype(np.result_type(z, float))
        self.passes, self.converged = 0, False
        self._flattest = FLATTEST

    def _at(self, W: NDArray) -> Point:
        self.passes, self._evaluated = self.passes + 1, W
        np.matmul(W.astype(self.z.dtype), self.z, out=self.y)
        scores = self._energy.scores(self.y, self._scores, self._pool, self._parts)
        products = scores.values @ self.y.conj().T / self.y.shape[1]
        gradient = (products - np.eye(len(W))) * self.free
        cost = scores.energy - np.linalg.slogdet(W)[1]
        return Point(W, cost, gradient, self._energy.curvature(scores))

    def _refit(self) -> Point:
        np.matmul(self.W.astype(self.z.dtype), self.z, out=self.y)
        gains = np.sqrt(self.y.shape[1] / np.vecdot(self.y, self.y).real)[:, None]
        self.y *= gains
        self._energy: Energy = fit_energy(self.y, self._memory)
        return self._at(gains * self.W)

    def _direction(self, at: Point, history: list[tuple[NDArray, NDArray]]) -> NDArray:
        q, shares = at.gradient, []
        for step, change in reversed(history):
            shares.append(_dot(step, q) / _dot(step, change))
            q = q - shares[-1] * change
        a, b = pair_solver(at.curvature, self._flattest)
        E = (a * q - b * q.conj().T) * self.free
        for (step, change), share in zip(history, reversed(shares)):
            E = E + (share - _dot(change, E) / _dot(step, change)) * step
        return E

    def _lower(self, at: Point, E: NDArray) -> tuple[Point, NDArray] | None:
        """The first point along E that costs less, and the step to it."""
        E = E / max(np.linalg.norm(E, axis=1).max() / LONGEST_STEP, 1)
        for _ in range(HALVINGS):
            point = self._at(at.W - E @ at.W)
            if point.cost < at.cost + ROUNDING * len(E):
                return point, E
            E, self._flattest = E / 2, min(DAMPING * self._flattest, MOST_DAMPED)
        return None

    def _descend(self, at: Point, least_gain: float) -> Point:
        history: list[tuple[NDArray, NDArray]] = []
        for _ in range(STEPS):
            E = self._direction(at, history)
            if _dot(E, at.gradient) / 2 < least_gain or not (found := self._lower(at, E)):
                break
            step, change = found[1], at.gradient - found[0].gradient
            curves_up = _dot(step, change) > 0
            at, history = (
                found[0],
                [*history[1 - REMEMBERED :], (step, change)] if curves_up else [],
            )
        return at

    def rounds(self) -> Iterator[None]:
        """Yields after each round, until one gains less than chance would."""
        n, samples = self.z.shape
        chance = n * (n - 1) / (2 * samples)  # what fitting the sampling error gains
        for _ in range(MOST_ROUNDS):
            start = self._refit()
            self._last = self._descend(start, SETTLED * chance)
            self.W, self.converged = self._last.W, start.cost - self._last.cost < chance
            yield
            if self.converged:
                return

    def squared_errors(self) -> NDArray:
        """[i, k] is the power of source k that is expected in source i, relative to its own.

        It is the scatter of the Newton step over blocks of the recording, and what is left of it.
        """
        at = self._last if self._evaluated is self.W else self._at(self.W)
        a, b = pair_solver(at.curvature, 1 / self.z.shape[1])
        edges = np.linspace(0, self.z.shape[1], BLOCKS + 1).astype(int)
        G = (at.gradient + np.eye(len(a))) / BLOCKS
        errors = abs(a * at.gradient - b * at.gradient.conj().T) ** 2
        information = np.zeros_like(errors)
        for start, end in pairwise(edges):
            part = self._scores[:, start:end] @ self.y[:, start:end].conj().T / self.z.shape[1] - G
            errors += abs(a * part - b * part.conj().T) ** 2
            information += abs(at.curvature.T * part - part.conj().T) ** 2
        information *= self.z.shape[1] / abs(at.curvature.T)
        # Pure tones leave no scatter, but the cost curves steeply.
        flat = at.curvature * at.curvature.T < STEEP
        errors[flat & (information < CHANCE / min(self.z.shape[1], SURE_FROM))] = 1
        powers = np.vecdot(self.y, self.y).real
        if len(a) <= FEW:
            errors[self._turn_freely(at)] = 1
        np.fill_diagonal(errors, 0)
        return errors * powers / powers[:, None]

    def _turn_freely(self, at: Point) -> NDArray:
        """The pairs whose cost curves far less than it would if they were independent.
        Gaussian sources that share one envelope have heavy tails however they are mixed."""
        order = np.arange(len(at.W))
        turn = TURN * np.sign(order - order[:, None])
        change = (self._at(at.W + turn @ at.W).gradient - at.gradient).real * turn / TURN**2
        expected = np.minimum(at.curvature + at.curvature.T - 2, WELL_CURVED)
        return change + change.T < LEAST_CURVED * expected
