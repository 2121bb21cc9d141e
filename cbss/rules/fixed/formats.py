"""Gives each value of a program its word."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support import checks
from ..operations import LEAVES, Node, gives, operands
from ..program import Program
from .specialising import step_of

MOST_BITS, MOST_FRACTION = 32, 200
PASSING = ("add", "subtract", "negative", "pick", "larger", "smaller")
NOISE_MARGIN = 16
WHOLE = 2.0**52  # adding it and taking it away again is how a graph rounds to a whole number
NEAR_ONE = 0.25, 4.0  # a factor within these keeps the other's digits, as forgetting does


class Format(NamedTuple):
    """A two's complement word, whose value is the integer over 2^fraction."""

    bits: int
    fraction: int

    @property
    def full_scale(self) -> float:
        return 2.0 ** (self.bits - 1 - self.fraction)

    def words(self, values: NDArray | float) -> NDArray:
        """The nearest, with ties to even; saturated."""
        top = 2 ** (self.bits - 1)
        scaled = np.nan_to_num(np.asarray(values, float) * 2.0**self.fraction)
        return np.rint(scaled.clip(-top, top - 1)).astype(np.int64)


def fitting(bits: int, largest: float, headroom: float) -> Format:
    """The finest that holds that size, with so many bits to spare."""
    exponent = math.frexp(min(largest, 1e50) * 2.0**headroom)[1] if largest else 0
    return Format(bits, max(min(bits - 1 - exponent, MOST_FRACTION), -MOST_FRACTION))


class Named(NamedTuple):
    """A row of the table: an array of the state, the input, the output, or a temporary."""

    name: str
    format: Format
    largest: float
    origin: str


def _carriers(program: Program, ranges: NDArray) -> set[int]:
    """The nodes through which an entry of the state passes to its next value. They need its word,
    or small updates would be lost on the way."""
    nodes = program.nodes

    def is_near_one(k: int) -> bool:
        largest, least = (abs(nodes[k][1]),) * 2 if nodes[k][0] == "constant" else ranges[:, k]
        return bool(NEAR_ONE[0] <= least and largest <= NEAR_ONE[1])

    def passed(k: int) -> list[int]:
        name, given = nodes[k][0], operands(nodes[k])
        if name in PASSING:
            return [a for a in given if gives(nodes[a]) == "r"]
        pairs = {"multiply": [given, given[::-1]], "divide": [given]}.get(name, [])
        return [a for a, factor in pairs if is_near_one(factor)]

    step = step_of(program)
    sources: dict[int, set[int]] = {}  # the entries of the state that pass to each node
    for k in step:
        own = {nodes[k][1]} if nodes[k][0] == "state" else set()
        sources[k] = own.union(*(sources[a] for a in passed(k)))
    targets: dict[int, set[int]] = {k: set() for k in step}
    for entry, root in enumerate(program.update):
        targets[root].add(entry)
    for k in reversed(step):
        for a in passed(k):
            targets[a] |= targets[k]
    return {k for k in step if sources[k] & targets[k]}


def rounded_operand(nodes: tuple[Node, ...], k: int) -> int | None:
    """If a node is (a + WHOLE) - WHOLE, that a."""
    name, *given = nodes[k]
    if name != "subtract" or nodes[given[1]] != ("constant", WHOLE):
        return None
    inner, *terms = nodes[given[0]]
    return sum(terms) - given[1] if inner == "add" and given[1] in terms else None


def _sizes(program: Program, largest: NDArray, wide: set[int]) -> list[float]:
    """A term of one narrow sum gets that sum's size. More digits would be rounded away, and which
    terms are large depends on the solution that a run happens to find."""
    nodes, step = program.nodes, step_of(program)
    sizes = [abs(n[1]) if n[0] == "constant" else float(size) for n, size in zip(nodes, largest)]
    uses = Counter(
        [*program.output, *program.update, *(a for k in step for a in operands(nodes[k]))]
    )
    for k in reversed(step):
        for a in nodes[k][1:] if nodes[k][0] in ("add", "subtract") and k not in wide else ():
            if uses[a] == 1 and nodes[a][0] not in LEAVES:
                sizes[a] = max(sizes[a], sizes[k])
    return sizes


def _noise(name: str, given: list[tuple[float, float]]) -> float:
    """The rounding error that a result inherits, from each operand's error and size."""
    if name == "multiply":
        return given[0][0] * given[1][1] + given[1][0] * given[0][1]
    return sum(error for error, _ in given) if name in PASSING else 0.0


class Words:
    """`table` has the named values, and `rows` the row of each node that is stored as one."""

    def __init__(
        self,
        program: Program,
        ranges: NDArray,
        bits: int,
        state_bits: int,
        headroom: float,
        given: Mapping[str, tuple[int, int]],
    ) -> None:
        self.bits, self.headroom, self._given = bits, headroom, dict(given)
        self.table: list[Named] = []
        nodes, step = program.nodes, step_of(program)

        def largest(numbers: list[int] | tuple[int, ...]) -> float:
            sizes = (
                abs(nodes[k][1]) if nodes[k][0] == "constant" else ranges[0, k] for k in numbers
            )
            return float(max(sizes, default=0))

        self.input = self._add(
            "x", bits, largest([k for k in step if nodes[k][0] == "input"]), "input"
        )
        self.output = self._add("y", bits, largest(program.output), "output")
        self.state: list[int] = []  # the row of each of its reals
        for slot, place in zip(program.slots, program.places):
            size = largest([roots[k] for roots in (program.start, program.update) for k in place])
            name = slot.name if slot.name not in ("x", "y") else f"state {slot.name}"
            self.state += [self._add(name, state_bits, size, "state")] * len(place)
        wide = _carriers(program, ranges)
        self.rows = dict.fromkeys(program.output, self.output)
        self.rows |= {k: row for k, row in zip(program.update, self.state) if k in wide}
        sizes = _sizes(program, ranges[0], wide)
        for k in reversed(step):  # what passes into the state needs all of the state's range
            if k in wide:
                size = self.table[self.rows[k]].largest if k in self.rows else sizes[k]
                for a in wide.intersection(operands(nodes[k])):
                    sizes[a] = max(sizes[a], size)
        noise: dict[int, float] = {}
        for k in step:
            name = nodes[k][0]
            noise[k] = _noise(name, [(noise[a], sizes[a]) for a in operands(nodes[k])])
            noise[k] *= rounded_operand(nodes, k) is None
            if sizes[k] * NOISE_MARGIN < noise[k]:  # in floating point it all but cancels
                sizes[k] = NOISE_MARGIN * noise[k]
            if k not in self.rows and name not in LEAVES and gives(nodes[k]) == "r":
                origin = f"{name}: {program.lines[k] if program.lines else ''}".rstrip(": ")
                self.rows[k] = self._add(
                    f"t{k}", state_bits if k in wide else bits, sizes[k], origin
                )
            if k in self.rows:
                noise[k] += 2.0 ** -self.table[self.rows[k]].format.fraction
        if self._given:
            names = ", ".join(
                row.name for row in self.table if row.origin in ("input", "output", "state")
            )
            raise ValueError(
                f"formats names {', '.join(self._given)}, but the values are {names} and the "
                "temporaries in table()"
            )

    def _add(self, name: str, bits: int, largest: float, origin: str) -> int:
        chosen = fitting(bits, largest, self.headroom)
        if name in self._given:
            own = self._given.pop(name)
            chosen = Format(
                checks.whole_number(own[0], f"the bits of {name}", 2, MOST_BITS),
                checks.whole_number(
                    own[1], f"the fraction of {name}", -MOST_FRACTION, MOST_FRACTION
                ),
            )
        self.table.append(Named(name, chosen, float(largest), origin))
        return len(self.table) - 1
