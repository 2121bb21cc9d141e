"""What the sums and the step of OnlineICA work on."""

import numpy as np

from .. import arithmetic as op
from ..front import Form, Front
from ..guard import Guard
from .predictor import Predictor

# Per output, the means of |y|^2; of f y* and |f|^2 for the soft f; of its f'; of the same two
# products for the cubic; and, if complex, of y^2. An innovation has the first four.
POWER, SOFT_Y, SOFT_POWER, SOFT_SLOPE, CUBIC_Y, CUBIC_POWER, SQUARE_RE, SQUARE_IM = range(8)
INNOVATION_MOMENTS = 4


class State:
    def __init__(self, n: int, dtype: np.dtype, memory: np.ndarray) -> None:
        self.B, self.correlations, self.yy, self.fy, self.ge = np.zeros(
            (5, n, n, len(memory)), dtype
        )
        self.slopes, self.slope_sums = op.zeros(2, self.B.real)
        per_output, moments = self.slopes[0], INNOVATION_MOMENTS + 2 * op.parts(self.B)
        self.moments = op.zeros(moments, per_output)
        self.moment_sums = op.zeros(moments, per_output)
        self.innovation_moments = op.zeros(INNOVATION_MOMENTS, per_output)
        self.innovation_sums = op.zeros(INNOVATION_MOMENTS, per_output)
        self.innovation_gains, self.weight = np.ones_like(per_output), np.zeros_like(memory)
        self.cubic, self.young = np.zeros(per_output.shape, bool), np.ones(len(memory), bool)
        self.memory = memory
        self.guard = Guard(Front(self.B, Form.PLAIN, self.correlations), n, memory)
        self.predictor = Predictor(self.B)
