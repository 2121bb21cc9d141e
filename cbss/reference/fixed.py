"""A rule in fixed point, step by step in 64-bit integers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rules.fixed.program import FixedProgram
from ..rules.operations import OPERATIONS
from .rule import Evaluator, Traced


def _quotient(a: NDArray, b: NDArray) -> NDArray:
    return np.where((a < 0) != (b < 0), -1, 1) * (abs(a) // np.maximum(abs(b), 1))


def _root(a: NDArray) -> NDArray:
    a = np.maximum(a, 0)
    near = np.sqrt(a).astype(np.int64)
    near = near - (near * near > a)
    return near + ((near + 1) * (near + 1) <= a)


ON_WORDS: dict[str, Callable[..., Any]] = {
    **{name: operation.numpy for name, operation in OPERATIONS.items()},
    "divide": _quotient,
    "root": _root,
}


class Fixed(Traced):
    """`saturated` marks the trials in which a value did at the last sample."""

    def __init__(self, program: FixedProgram, trials: int) -> None:
        self.fixed, self.program, self.trials = program, program.floating, trials
        self.words = np.array(program.start, np.int64).reshape(-1, 1).repeat(trials, 1)
        self.settings = np.empty((0, trials))
        self._demixing = Evaluator(self.program.nodes, self.program.demixing, program.real_dtype)

    def step(self, x: NDArray) -> NDArray:
        fixed, given = self.fixed, self.fixed.input_format
        reals = np.stack([x.real, x.imag], 1).reshape(-1, self.trials) if fixed.parts == 2 else x
        leaves = {"input": given.words(reals), "state": self.words}
        beyond = np.rint(reals.astype(float) * 2.0**given.fraction) != leaves["input"]
        self.saturated = np.zeros(self.trials, bool)
        values: dict[int, Any] = {}
        for k in fixed.live:
            name, operands, detail, low, high = fixed.steps[k]
            taken = [values[operand] for operand in operands]
            if name in leaves:
                values[k] = leaves[name][detail]
                self.saturated |= beyond[detail] if name == "input" else False
            elif name == "saturate":
                values[k] = np.clip(taken[0], low, high)
                self.saturated |= values[k] != taken[0]
            elif name == "constant":
                values[k] = np.int64(detail)
            elif name in ("shift", "lookup"):
                values[k] = taken[0] >> detail if name == "shift" else np.take(detail, taken[0])
            else:
                values[k] = ON_WORDS[name](*taken)
        y, self.words = (
            np.array([values[k] + np.zeros(self.trials, np.int64) for k in roots]).reshape(
                -1, self.trials
            )
            for roots in (fixed.output, fixed.update)
        )
        return self._joined((y * 2.0**-fixed.output_format.fraction).astype(fixed.real_dtype))

    def demixing(self) -> NDArray:
        self.state = (self.words * self.fixed.state_units[:, None]).astype(self.fixed.real_dtype)
        return super().demixing()
