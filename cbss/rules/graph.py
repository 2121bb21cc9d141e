"""Builds a graph of operations on reals and masks, sharing and simplifying as it goes."""

import math
from typing import Any

import numpy as np

from ..errors import RuleError
from .operations import FUNCTIONS, OPERATIONS, Node, gives, needed, operands

MAX_OPERATIONS = 50_000  # the compiler takes about ten seconds for so many
FUNCTION_COST = 40  # operations
COMMUTATIVE = ("add", "multiply", "equal", "and", "or")


class Graph:
    """Nodes are known by their numbers. `settings` holds the value of each."""

    def __init__(self, dtype: np.dtype, settings: list[float] | None = None) -> None:
        self.dtype, self.settings = dtype, settings or []
        self.nodes: list[Node] = []
        self.lines: list[str] = []  # the user's line that made each node
        self.line = ""
        self.baked: set[int] = set()  # the settings whose values have shaped the graph
        self.squares: set[int] = set()  # roots of what cannot be negative
        self._numbers: dict[Node, int] = {}
        self._on_data: list[bool] = []
        self._cost = 0

    def put(self, *node: Any) -> int:
        """The number of just this node."""
        if (number := self._numbers.get(node)) is not None:
            return number
        self._cost += FUNCTION_COST if node[0] in FUNCTIONS else 1
        if self._cost > MAX_OPERATIONS:
            raise RuleError(
                f"the rule takes over {MAX_OPERATIONS:,} operations a sample, which is the limit. "
                "Use fewer channels or n_sources, or multiply matrices by vectors only: "
                "np.outer(g, y @ B) takes N^2 operations, and np.outer(g, y) @ B takes N^3"
            )
        on_data = node[0] in ("state", "input") or any(self._on_data[k] for k in operands(node))
        number = self._numbers[node] = len(self.nodes)
        self.nodes.append(node)
        self.lines.append(self.line)
        self._on_data.append(on_data)
        return number

    def constant(self, value: float) -> int:
        return self.put("constant", math.nan if math.isnan(value) else value + 0.0)

    def is_mask(self, number: int) -> bool:
        return gives(self.nodes[number]) == "m"

    def depends_on_data(self, number: int) -> bool:
        return self._on_data[number]

    def bake(self, number: int) -> Any:
        """The value of a node that depends on settings alone. The graph then holds for it only."""
        values: dict[int, Any] = {}
        for k in needed(self.nodes, [number]):
            name, *given = self.nodes[k]
            if name == "setting":
                self.baked.add(given[0])
                values[k] = self.settings[given[0]]
            else:
                values[k] = given[0] if name == "constant" else fold(name, *map(values.get, given))
        return values[number]

    def _is(self, number: int, value: float) -> bool:
        return self.nodes[number] == ("constant", value)

    def _negated(self, number: int) -> int | None:
        node = self.nodes[number]
        return node[1] if node[0] == "negative" else None

    def apply(self, name: str, *given: int) -> int:
        if name in COMMUTATIVE:
            given = tuple(sorted(given))
        simpler = getattr(self, f"_{name}", None)
        found = simpler(*given) if simpler else None
        return self.put(name, *given) if found is None else found

    # Each of these gives a simpler node, or None. Signs move outwards, so that more is shared.

    def _negative(self, a: int) -> int | None:
        return (
            self.constant(-self.nodes[a][1]) if self.nodes[a][0] == "constant" else self._negated(a)
        )

    def _add(self, a: int, b: int) -> int | None:
        for one, other in (a, b), (b, a):
            if self._is(one, 0):
                return other
            if (inner := self._negated(one)) is not None:
                return self.apply("subtract", other, inner)
        return None

    def _subtract(self, a: int, b: int) -> int | None:
        if a == b:
            return self.constant(0)
        if self._is(b, 0):
            return a
        if self._is(a, 0):
            return self.apply("negative", b)
        if (inner := self._negated(b)) is not None:
            return self.apply("add", a, inner)
        if (inner := self._negated(a)) is not None:
            return self.apply("negative", self.apply("add", inner, b))
        reverse = self._numbers.get(("subtract", b, a))
        return None if reverse is None else self.apply("negative", reverse)

    def _multiply(self, a: int, b: int) -> int | None:
        for one, other in (a, b), (b, a):
            if self._is(one, 0):
                return one
            if self._is(one, 1):
                return other
            if self._is(one, -1):
                return self.apply("negative", other)
            if (inner := self._negated(one)) is not None:
                return self.apply("negative", self.apply("multiply", inner, other))
        if a == b and a in self.squares:
            return self.nodes[a][1]
        if a == b and self.nodes[a][0] == "absolute":
            return self.apply("multiply", self.nodes[a][1], self.nodes[a][1])
        return None

    def _divide(self, a: int, b: int) -> int | None:
        name, value = self.nodes[b][:2]
        is_power_of_two = name == "constant" and abs(math.frexp(value)[0]) == 0.5
        return self.apply("multiply", a, self.constant(1 / value)) if is_power_of_two else None

    def _not(self, a: int) -> int | None:
        return self.nodes[a][1] if self.nodes[a][0] == "not" else None

    def _pick(self, mask: int, a: int, b: int) -> int | None:
        if self.nodes[mask][0] == "not":
            return self.apply("pick", self.nodes[mask][1], b, a)
        return a if a == b else None


def fold(name: str, *values: Any) -> Any:
    """An operation on constants, in double precision."""
    with np.errstate(all="ignore"):
        return np.asarray(OPERATIONS[name].numpy(*map(np.asarray, values))).item()
