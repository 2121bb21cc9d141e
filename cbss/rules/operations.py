"""The operations of a graph, as numpy does them. Each gives C's bits."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Node = tuple[Any, ...]  # an operation, then the numbers of its operands; or a leaf and its value
LEAVES = ("constant", "setting", "state", "input")
FUNCTIONS = ("exp", "log", "tanh", "sin", "cos", "arctan")  # series.py spells them out


def _shifted_up(a: NDArray) -> NDArray:
    words = a.view(f"u{a.itemsize}")
    return (words << np.finfo(a.dtype).nmant).view(a.dtype)


def _shifted_down(a: NDArray) -> NDArray:
    words, digits = a.view(f"u{a.itemsize}"), np.finfo(a.dtype).nmant
    return (words >> digits | a.dtype.type(2**digits).view(words.dtype)).view(a.dtype)


class Operation(NamedTuple):
    takes: str  # "r" for each real operand, "m" for each mask
    gives: str
    numpy: Callable[..., Any]


OPERATIONS = {
    "add": Operation("rr", "r", np.add),
    "subtract": Operation("rr", "r", np.subtract),
    "multiply": Operation("rr", "r", np.multiply),
    "divide": Operation("rr", "r", np.divide),
    "negative": Operation("r", "r", np.negative),
    "absolute": Operation("r", "r", np.absolute),
    "root": Operation("r", "r", np.sqrt),
    # If either operand is NaN, these two give the second.
    "larger": Operation("rr", "r", lambda a, b: np.where(a > b, a, b)),
    "smaller": Operation("rr", "r", lambda a, b: np.where(a < b, a, b)),
    "less": Operation("rr", "m", np.less),
    "less_equal": Operation("rr", "m", np.less_equal),
    "equal": Operation("rr", "m", np.equal),
    "and": Operation("mm", "m", np.logical_and),
    "or": Operation("mm", "m", np.logical_or),
    "not": Operation("m", "m", np.logical_not),
    "pick": Operation("mrr", "r", np.where),
    # Between the low bits of a large whole number and the exponent, for the series.
    "shifted_up": Operation("r", "r", _shifted_up),
    "shifted_down": Operation("r", "r", _shifted_down),
    **{name: Operation("r", "r", getattr(np, name)) for name in FUNCTIONS},
}


def operands(node: Node) -> tuple[int, ...]:
    return () if node[0] in LEAVES else node[1:]


def gives(node: Node) -> str:
    return "r" if node[0] in LEAVES else OPERATIONS[node[0]].gives


def needed(nodes: Sequence[Node], roots: Collection[int]) -> list[int]:
    """The numbers of the nodes that the roots are computed from, in order."""
    found, waiting = set(roots), list(roots)
    while waiting:
        for operand in operands(nodes[waiting.pop()]):
            if operand not in found:
                found.add(operand)
                waiting.append(operand)
    return sorted(found)
