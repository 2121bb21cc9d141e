"""One second-order predictor for all channels. Its error is the innovation."""

import numpy as np
from numpy.typing import NDArray

from .. import arithmetic as op
from ..arithmetic import smaller
from ..guard import Lesson

MOST_REDUNDANCY = 32
WHITE_PRIOR = 4
PREDICTION_FLOOR = 1 / 256
COLOURED = 2


def reflection(ratio: NDArray) -> NDArray:
    return op.clamp(ratio, 1 - PREDICTION_FLOOR)


class Predictor:
    def __init__(self, B: NDArray) -> None:
        self.lags, self.taps = op.zeros(3, B[0].real), op.zeros(2, B[0, 0].real)
        self.redundancy = np.ones_like(self.taps[0])
        self.past_outputs, self.past_inputs = op.zeros(2, B[0]), op.zeros(2, B[0])

    def predict(self, lesson: Lesson, u: NDArray, z: NDArray) -> NDArray:
        """Returns the innovation of the input u. z is its output."""
        outputs = np.concatenate([z[None], self.past_outputs])
        self.lags += lesson.rate * (op.inner(z, outputs) - self.lags)
        now, past = lesson.fit * u, self.past_inputs
        self.past_inputs, self.past_outputs = np.array([now, past[0]]), outputs[:2]
        return now - (self.taps[0] * past[0] + self.taps[1] * past[1])

    def fit(self, due: NDArray, age: NDArray) -> None:
        """Levinson's recursion."""
        r = op.total(op.transposed(self.lags))
        level = r[0] * (1 + PREDICTION_FLOOR + WHITE_PRIOR / (age + 1)) + np.finfo(r.dtype).eps
        first = reflection(r[1] / level)
        first_left = 1 - first * first
        second = reflection((r[2] - first * r[1]) / (level * first_left))
        left = first_left * (1 - second * second)
        self.taps = np.where(due, [first * (1 - second), second], self.taps)
        found = smaller(2 / left - 1, MOST_REDUNDANCY)
        self.redundancy = np.where(due, np.where(found > COLOURED, found, 1), self.redundancy)
