"""The first matrix that a safe recursion applies, M, as the guard reads and restrains it."""

from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller, when

SPIKE = 8
FIRST_MOVES = 4
DEEPEST_CUT = 2.0**10
RANGE = 2.0**20


class Form(Enum):
    """Nothing is stored transposed here, so C's TRANSPOSED is PLAIN too."""

    PLAIN = auto()
    TRIANGULAR = auto()
    DIAGONAL = auto()


def oldest(dtype: np.dtype) -> float:
    """C's OLDEST. Past this many samples, the updates of an average would drown in rounding."""
    return 1 / (32 * float(np.finfo(dtype).eps))


class Front:
    """Shares M, the outputs' correlations and any rotation that follows M with the recursion, so
    both change them in place."""

    def __init__(
        self,
        M: NDArray,
        form: Form,
        correlations: NDArray | None = None,
        rotation: NDArray | None = None,
    ) -> None:
        self.M, self.form, self.correlations, self.rotation = M, form, correlations, rotation

    def whole_rows(self) -> NDArray:
        """The whole demixing matrix, transposed."""
        return op.transposed(self.M if self.rotation is None else op.product(self.rotation, self.M))

    def turned(self, w: NDArray) -> NDArray:
        return w if self.rotation is None else op.apply(self.rotation, w)

    def through(self, x: NDArray) -> NDArray:
        if self.form is Form.DIAGONAL:
            return op.diagonal(self.M).real * x
        return op.apply(self.M, x)

    def rescale(self, factor: NDArray) -> None:
        self.M *= factor

    def cut(self, v: NDArray) -> None:
        """Cuts M so that an input whose output was v gives one of about unit size."""
        size = larger(op.peak(v), 1)
        depth, v = smaller(size, DEEPEST_CUT), (1 / size) * v
        length_squared = larger(op.energy(v), 1)
        if self.form is Form.DIAGONAL:
            op.diagonal(self.M)[:] *= 1 / larger(depth * op.extent(v), 1)
        elif self.form is Form.TRIANGULAR:
            op.rewhiten(np.ones_like(size), (depth * depth - 1) / length_squared, v, self.M)
        else:
            loss = (1 / depth - 1) / length_squared
            self.M += op.mul(v[:, None], loss * op.dot_conj(self.M, v[:, None]))

    def bound_gains(self, usual_move: NDArray, due: NDArray) -> None:
        """Keeps a channel's usual move from moving an output by more than RANGE."""
        if (due & (usual_move * op.extent(self.M) > RANGE)).any():
            for k, usual in enumerate(usual_move):
                self.cut(when(due, (1 / RANGE) * (usual * self.M[:, k])))
