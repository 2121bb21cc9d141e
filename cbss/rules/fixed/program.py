"""A rule in integers."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..program import Program
from .formats import Format, Named
from .integers import Step


@dataclass(frozen=True, eq=False, repr=False)
class FixedProgram:
    """The steps compute words. Only the demixing matrix, which is for the user and the scores, is
    still that of the `floating` program, from the values of the state's words."""

    dtype: str  # of the samples that go in and come out
    floating: Program
    traced: Program  # what that was made from, for a file
    table: tuple[Named, ...]  # the input's row, the output's, and others
    state_rows: tuple[int, ...]
    steps: tuple[Step, ...]
    start: tuple[int, ...]  # words
    output: tuple[int, ...]  # the numbers of steps
    update: tuple[int, ...]
    names: dict[int, int]  # the row that a step gives the value of

    @property
    def channels(self) -> int:
        return self.floating.channels

    @property
    def outputs(self) -> int:
        return self.floating.outputs

    @property
    def parts(self) -> int:
        return self.floating.parts

    @property
    def real_dtype(self) -> np.dtype:
        return np.finfo(self.dtype).dtype

    @property
    def input_format(self) -> Format:
        return self.table[0].format

    @property
    def output_format(self) -> Format:
        return self.table[1].format

    @cached_property
    def state_units(self) -> NDArray:
        return np.array([2.0 ** -self.table[row].format.fraction for row in self.state_rows])

    @cached_property
    def live(self) -> list[int]:
        """The steps that the output and the state need."""
        found = {*self.output, *self.update}
        for k in reversed(range(len(self.steps))):
            found.update(self.steps[k].operands if k in found else ())
        return sorted(found)

    @cached_property
    def digest(self) -> str:
        formats = [row.format for row in self.table]
        content = self.dtype, self.floating.digest, formats, self.steps, self.start
        return hashlib.sha256(repr((*content, self.output, self.update)).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<fixed point {self.digest}>"
