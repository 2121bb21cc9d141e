"""The graph of a user's rule, node by node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rules.operations import FUNCTIONS, LEAVES, OPERATIONS, Node, needed
from ..rules.program import Program
from ..rules.series import spelt_out
from .arithmetic import from_parts


class Evaluator:
    """Computes some roots of a graph."""

    def __init__(self, nodes: Sequence[Node], roots: Sequence[int], dtype: np.dtype) -> None:
        self.roots, self.dtype = roots, dtype
        self.steps = [(k, nodes[k][0], nodes[k][1:]) for k in needed(nodes, roots)]
        self.functions = {}
        for name in {name for _, name, _ in self.steps} & set(FUNCTIONS):
            inner, result = spelt_out(name, dtype)
            self.functions[name] = Evaluator(inner, [result], dtype)

    def __call__(self, trials: int, **leaves: NDArray) -> NDArray:
        """(roots, trials), from the rows of `setting`, `state` and `input`."""
        values: dict[int, Any] = {}
        for k, name, given in self.steps:
            if name == "constant":
                values[k] = self.dtype.type(given[0])
            elif name in LEAVES:
                values[k] = leaves[name][given[0]]
            elif name in FUNCTIONS:
                values[k] = self.functions[name](trials, input=values[given[0]][None])[0]
            else:
                values[k] = OPERATIONS[name].numpy(*map(values.get, given))
        found = np.empty((len(self.roots), trials), self.dtype)
        for row, k in zip(found, self.roots):
            row[:] = values[k]
        return found


class Traced:
    """Has the verbs of a Recursion."""

    def __init__(self, program: Program, settings: NDArray) -> None:
        self.program, self.settings, self.trials = program, settings, settings.shape[1]
        start, self._step, self._demixing = (
            Evaluator(program.nodes, roots, program.real_dtype)
            for roots in (program.start, program.output + program.update, program.demixing)
        )
        with np.errstate(all="ignore"):
            self.state = start(self.trials, setting=settings)

    def _joined(self, reals: NDArray) -> NDArray:
        return from_parts(reals[::2], reals[1::2]) if self.program.parts == 2 else reals

    def step(self, x: NDArray) -> NDArray:
        if self.program.parts == 2:
            x = np.stack([x.real, x.imag], 1).reshape(-1, self.trials)
        found = self._step(self.trials, setting=self.settings, state=self.state, input=x)
        y, self.state = np.split(found, [len(self.program.output)])
        return self._joined(y).copy()

    def demixing(self) -> NDArray:
        n, outputs = self.program.channels, self.program.outputs
        found = self._joined(self._demixing(self.trials, setting=self.settings, state=self.state))
        return found[: n * outputs].reshape(n, outputs, -1).swapaxes(0, 1)

    def coefficients(self) -> list[NDArray]:
        places = zip(self.program.places, self.program.coefficients)
        return [self.state[place.start : place.stop] for place, is_one in places if is_one]
