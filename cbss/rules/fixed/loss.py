"""Tells when integers no longer do what floating point does."""

import numpy as np
from numpy.typing import NDArray

from ...lab.report.curves import OFTEN_SATURATED
from ..program import Program
from ..stage import RuleStage
from .program import FixedProgram
from .stage import FixedStage

UNEXPLAINED = 0.01  # of an output's power; a good separation leaves less crosstalk than that
FEWEST_SATURATIONS = 10  # a start may bring a few


def departure(program: FixedProgram, floating: Program, x: NDArray) -> str | None:
    """Compares the last quarter of two runs on x, up to the outputs' order and gains."""
    x, late = np.ascontiguousarray(x, floating.dtype), []
    for stage in (RuleStage(floating, []), FixedStage(program)):
        y = np.empty((len(x), floating.outputs), x.dtype)
        stage.block(x, y, len(x))
        late.append(y[-(len(x) // 4) :])
    powers = np.outer(*(np.sum(abs(y) ** 2, axis=0) for y in late))
    shared = abs(late[0].conj().T @ late[1]) ** 2 / np.where(powers > 0, powers, 1)
    left = (1 - shared.max(axis=1))[late[0].any(axis=0)].max(initial=0)
    if left <= UNEXPLAINED:
        return None
    return (
        f"on this data {left:.0%} of an output's power differs from floating point; raise `bits`, "
        "and see table() for values whose range is set by a rare peak"
    )


def overload(counts: NDArray, program: FixedProgram, seen: int) -> str | None:
    if counts.max() <= max(OFTEN_SATURATED * seen, FEWEST_SATURATIONS):
        return None
    return (
        f"{program.table[counts.argmax()].name} has saturated {counts.max():,} times in {seen:,} "
        "samples; calibrate on data like this, or raise `headroom`, and see table()"
    )
