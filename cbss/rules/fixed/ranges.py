"""Finds the range of every value of a program, in a floating-point run."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...errors import DivergenceError, RuleError
from ..operations import Node, gives
from ..program import Program, Slot
from ..stage import RuleStage
from .specialising import step_of

MAX_OPERATIONS = 5000
COVERED = 0.9  # of a pilot's trials
WILDEST = 4  # times their range, at most, for the rest: more would cost all their precision
HUGE = 1e300
PIECE = 2**14  # samples


def _watching(program: Program, watched: list[int]) -> Program:
    """It also keeps the largest and the least finite size of each of those nodes. The side of a
    choice that is not taken may be infinite."""
    nodes, first = list(program.nodes), len(program.start)

    def put(*node: object) -> int:
        nodes.append(node)
        return len(nodes) - 1

    zero, huge = put("constant", 0.0), put("constant", HUGE)
    largest, least = [], []
    for place, k in enumerate(watched):
        size = put("absolute", k)
        finite = put("pick", put("less", size, huge), size, zero)
        largest.append(put("larger", finite, put("state", first + place)))
        least.append(put("smaller", finite, put("state", first + len(watched) + place)))
    return replace(
        program,
        slots=(*program.slots, Slot("", (2, len(watched)), "real")),
        nodes=tuple(nodes),
        start=(*program.start, *[zero] * len(watched), *[huge] * len(watched)),
        update=(*program.update, *largest, *least),
        lines=(),
    )


def _is_real(node: Node) -> bool:
    return gives(node) == "r" and node[0] != "constant"


def measured(program: Program, runs: Iterable[NDArray]) -> NDArray:
    """(2, nodes): each one's largest and least size, over runs of (samples, channels)."""
    step = step_of(program)
    if len(step) > MAX_OPERATIONS:
        raise RuleError(f"fixed point takes {MAX_OPERATIONS:,} operations a sample at most")
    watched = [k for k in step if _is_real(program.nodes[k])]
    watching, found = _watching(program, watched), []
    for x in runs:
        stage, y = RuleStage(watching, []), np.empty((PIECE, program.outputs), program.dtype)
        pieces = (np.ascontiguousarray(x[t : t + PIECE], y.dtype) for t in range(0, len(x), PIECE))
        if not any(stage.block(piece, y, len(piece)) for piece in pieces):
            found.append(stage.state[len(program.start) :][: 2 * len(watched)].reshape(2, -1))
    if not found:
        raise DivergenceError(
            "the separator diverges in floating point, so its values have no ranges; take smaller "
            "steps, or scale the input to unit power"
        )
    ranges, ordered = np.zeros((2, len(program.nodes))), np.sort(found, 0)
    rank = math.ceil(COVERED * len(found)) - 1
    largest = np.minimum(ordered[-1, 0], WILDEST * ordered[rank, 0])
    ranges[:, watched] = largest, ordered[-1 - rank, 1]
    return ranges
