"""A rule for one size and number type: a graph, and what goes in and comes out of it."""

import hashlib
import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._support import checks
from .graph import MAX_OPERATIONS
from .operations import LEAVES, OPERATIONS, Node, gives, needed

ROOTS = ("start", "output", "update", "demixing")
KINDS = ("flag", "real", "count", "complex")


class Slot(NamedTuple):
    """An array of the state, stored by rows. A complex entry is two reals, and so is a count."""

    name: str
    shape: tuple[int, ...]
    kind: str

    @property
    def reals(self) -> int:
        return math.prod(self.shape) * (2 if self.kind in ("count", "complex") else 1)


@dataclass(frozen=True, repr=False)
class Program:
    """The four lists of roots hold a node's number for each real, so two for a complex value."""

    dtype: str
    channels: int
    sources: int  # the n_sources that the rule saw
    settings: tuple[str, ...]
    baked: str  # JSON of the settings whose values the graph holds for; others are read as it runs
    slots: tuple[Slot, ...]
    nodes: tuple[Node, ...]
    start: tuple[int, ...]
    output: tuple[int, ...]
    update: tuple[int, ...]
    demixing: tuple[int, ...]  # the matrix by columns, then the mean
    lines: tuple[str, ...] = field(default=(), compare=False)
    identities: list[int] | None = field(default=None, compare=False)  # of settings that are code

    @property
    def parts(self) -> int:
        return 2 if np.dtype(self.dtype).kind == "c" else 1

    @property
    def real_dtype(self) -> np.dtype:
        return checks.real_dtype(np.dtype(self.dtype))

    @property
    def outputs(self) -> int:
        return len(self.output) // self.parts

    @cached_property
    def places(self) -> list[range]:
        """The reals of each slot."""
        ends = np.cumsum([0, *(slot.reals for slot in self.slots)]).tolist()
        return list(map(range, ends, ends[1:]))

    @cached_property
    def coefficients(self) -> list[bool]:
        """For each slot, whether the demixing matrix is made of it."""
        matrix = self.demixing[: self.channels * len(self.output)]
        read = {self.nodes[k][1] for k in needed(self.nodes, matrix) if self.nodes[k][0] == "state"}
        return [
            slot.kind in ("real", "complex") and not read.isdisjoint(place)
            for slot, place in zip(self.slots, self.places)
        ]

    def as_data(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name, f in self.__dataclass_fields__.items() if f.compare
        }

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.as_data()).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<rule {self.digest}>"

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Program":
        """It may come from any file, and C is made of it. So only arithmetic in bounds passes."""
        slots = [
            Slot(str(name), tuple(checks.whole_number(k, "a length", 0) for k in shape), kind)
            for name, shape, kind in data["slots"]
        ]
        roots: dict[str, Any] = {name: tuple(data[name]) for name in ROOTS}
        program = cls(
            np.dtype(data["dtype"]).name,
            checks.whole_number(data["channels"], "channels", 2, checks.MAX_CHANNELS),
            checks.whole_number(data["sources"], "sources"),
            tuple(map(str, data["settings"])),
            str(data["baked"]),
            tuple(slots),
            tuple(map(tuple, data["nodes"])),
            **roots,
        )
        if not program._is_sound():
            raise ValueError("the graph of its rule is not sound")
        return program

    def _is_sound(self) -> bool:
        nodes, reals = self.nodes, sum(slot.reals for slot in self.slots)
        inputs = self.parts * self.channels
        leaves = {"setting": len(self.settings), "state": reals, "input": inputs}

        def are(kinds: str, numbers: tuple[int, ...], end: int) -> bool:
            in_range = all(type(k) is int and 0 <= k < end for k in numbers)
            return in_range and "".join(gives(nodes[k]) for k in numbers) == kinds

        def is_sound(number: int, name: str, *given: Any) -> bool:
            if name not in LEAVES:
                return are(OPERATIONS[name].takes, given, number)
            if name == "constant":
                return [*map(type, given)] == [float]
            return [*map(type, given)] == [int] and 0 <= given[0] < leaves[name]

        def reads(roots: tuple[int, ...]) -> set[str]:
            return {nodes[k][0] for k in needed(nodes, roots)}

        sizes = reals, self.parts * self.outputs, reals, inputs * (self.outputs + 1)
        return (
            np.dtype(self.dtype) in checks.DTYPES
            and max(len(nodes), reals) <= MAX_OPERATIONS
            and 1 <= self.outputs <= self.channels
            and all(slot.kind in KINDS for slot in self.slots)
            and all(is_sound(number, *node) for number, node in enumerate(nodes))
            and all(
                are("r" * size, roots, len(nodes))
                for size, roots in zip(sizes, (self.start, self.output, self.update, self.demixing))
            )
            and not reads(self.start) & {"state", "input"}
            and "input" not in reads(self.demixing)
        )
