"""Demixing matrices that come from no recursion: an oracle's, or an estimator's."""

import numpy as np
from numpy.typing import NDArray

from ..lab.job.contenders import Receiver
from ..lab.job.study import Study
from . import arithmetic as op


class Oracle:
    def __init__(self, study: Study, noise_power: NDArray) -> None:
        self.study, self.noise = study, noise_power * (study.receiver == Receiver.MMSE)

    def _solved(self, A: NDArray) -> NDArray:
        """Gram-Schmidt, twice over, turns the stack (A; D; I) into (Q; Q'; R^-1). B = R^-1 Q^H."""
        m, n = A.shape[:2]
        done: list[NDArray] = []
        for k in range(n):
            column = np.zeros((m + 2 * n, len(self.noise)), A.dtype)
            column[:m], column[m + n + k] = A[:, k], 1
            column[m + k] = np.sqrt(self.noise / self.study.powers[k])
            for earlier in 2 * done:
                column = column - op.mul(earlier, op.dot_conj(column[: m + n], earlier[: m + n]))
            done.append((1 / np.sqrt(op.energy(column[: m + n]))) * column)
        return op.total(op.outer(column[m + n :], column[:m]) for column in done)

    def step(self, x: NDArray, t: int, A: NDArray) -> NDArray:
        if t == 0 or self.study.course.spacing or self.study.course.drift.stop:
            self.B = self._solved(A)
        return op.apply(self.B, x)

    def demixing(self) -> NDArray:
        return self.B


class Fitted:
    """`models` is (trials, points, B by columns and the mean)."""

    def __init__(self, study: Study, models: NDArray) -> None:
        self.study, self.models = study, np.moveaxis(models, 0, -1)

    def step(self, x: NDArray, t: int, A: NDArray) -> NDArray:
        matrix, mean = np.split(self.models[t // self.study.every], [-len(x)])
        self.B = op.transposed(matrix.reshape(len(x), -1, x.shape[1]))
        return op.apply(self.B, x - mean)

    def demixing(self) -> NDArray:
        return self.B
