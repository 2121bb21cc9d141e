"""A rule running in C."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..adaptive.stages import Stage
from .building import descriptor
from .program import Program
from .values import Count


class RuleStage(Stage):
    def __init__(self, program: Program, settings: list[float]) -> None:
        self.program, dtype = program, np.dtype(program.dtype)
        built = descriptor(program, "stream"), program.outputs
        super().__init__("rule", settings, program.channels, dtype, built)

    @cached_property
    def fields(self) -> dict[str, NDArray]:
        """Writable views of the slots. A count is its two parts."""
        views, reals = {}, self.state[len(self.settings) :]
        for (name, shape, kind), place in zip(self.program.slots, self.program.places):
            view = reals[place.start : place.stop]
            if kind == "complex":
                view = view.view(np.result_type(view, np.complex64))
            views[name] = view if kind == "count" else view.reshape(shape)
        return views

    def learnt(self) -> dict[str, NDArray]:
        return {f"rule.{name}": view for name, view in self.fields.items()}

    def as_given(self) -> dict[str, Any]:
        """A copy of the state, as `update` takes it."""
        state = {}
        for (name, _, kind), view in zip(self.program.slots, self.fields.values()):
            if kind == "count":
                state[name] = np.float64(Count.CARRY) * view[0] + view[1]
            else:
                state[name] = (view != 0 if kind == "flag" else view.copy())[()]
        return state
