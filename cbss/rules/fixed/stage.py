"""A rule in integers, running in C."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...adaptive.stages import Stage
from ..building import descriptor
from .program import FixedProgram


class FixedStage(Stage):
    has_warned = False

    def __init__(self, program: FixedProgram) -> None:
        self.program, built = program, (descriptor(program, "stream"), program.outputs)
        super().__init__("fixed", [], program.channels, np.dtype(program.dtype), built)

    @cached_property
    def fields(self) -> dict[str, NDArray]:
        words, count = self.state.view(f"i{self.state.itemsize}"), len(self.program.start)
        return {"words": words[:count], "saturations": words[count:][: len(self.program.table)]}

    def learnt(self) -> dict[str, NDArray]:
        return {f"fixed.{name}": view for name, view in self.fields.items()}

    def is_sound(self) -> bool:
        """Whether the words lie within their formats, on which the arithmetic relies."""
        tops = [2 ** (self.program.table[row].format.bits - 1) for row in self.program.state_rows]
        return all(-top <= word < top for word, top in zip(self.fields["words"].tolist(), tops))

    def as_given(self) -> dict[str, Any]:
        """The values of the state, as the rule's `update` takes it."""
        values, floating = self.fields["words"] * self.program.state_units, self.program.floating
        return {
            name: values[place].view(complex if kind == "complex" else float).reshape(shape)[()]
            for (name, shape, kind), place in zip(floating.slots, floating.places)
        }
