"""A graph of operations on integers. Each node's bounds are known, so none can overflow."""

import math
from typing import Any, NamedTuple

from ...errors import RuleError

WIDEST = 62  # bits of any intermediate value, besides its sign
TESTS = ("less", "less_equal", "equal", "and", "or", "not")


class Step(NamedTuple):
    """`shift` divides by 2^detail and rounds down. `saturate` holds a value within a word, and
    counts for the row `detail` of the table. `divide` rounds towards zero and takes 0 as 1, and
    `root` rounds down and takes what is negative as 0. `lookup` reads the table `detail`."""

    name: str
    operands: tuple[int, ...]
    detail: Any  # for a leaf, its value or place
    low: int
    high: int


class Integers:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._numbers: dict[Step, int] = {}

    def put(self, name: str, operands: tuple[int, ...], detail: Any, low: int, high: int) -> int:
        if low == high and name != "saturate":
            name, operands, detail = "constant", (), low
        if max(-low, high) > 2**WIDEST:
            raise RuleError("the formats lie too far apart for 64-bit arithmetic; see `formats`")
        step = Step(name, operands, detail, low, high)
        if step not in self._numbers:
            self._numbers[step] = len(self.steps)
            self.steps.append(step)
        return self._numbers[step]

    def bounds(self, a: int) -> tuple[int, int]:
        return self.steps[a].low, self.steps[a].high

    def width(self, a: int) -> int:
        """Bits besides the sign."""
        low, high = self.bounds(a)
        return max(high, -low - 1, 0).bit_length()

    def constant(self, value: int) -> int:
        return self.put("constant", (), value, value, value)

    def leaf(self, name: str, place: int, bits: int) -> int:
        return self.put(name, (), place, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)

    def apply(self, name: str, *given: int) -> int:
        first, last = self.bounds(given[0]), self.bounds(given[-1])
        if name == "add" and last == (0, 0):
            return given[0]
        corners = [(a, b) for a in first for b in last]
        values = {
            "add": lambda: [a + b for a, b in corners],
            "subtract": lambda: [a - b for a, b in corners],
            "multiply": lambda: [a * b for a, b in corners],
            "larger": lambda: list(map(max, corners)),
            "smaller": lambda: list(map(min, corners)),
            "negative": lambda: [-a for a in first],
            "absolute": lambda: [0, *map(abs, first)],
            "divide": lambda: [*first, *(-a for a in first)],
            "root": lambda: [0, math.isqrt(max(first[1], 0))],
            "pick": lambda: [*self.bounds(given[1]), *last],
        }.get(name, lambda: [0, 1])()
        return self.put(name, given, None, min(values), max(values))

    def shifted(self, a: int, right: int, to_nearest: bool = False) -> int:
        """a / 2^right. Ties go up."""
        if right <= 0:
            return self.apply("multiply", a, self.constant(2**-right)) if right else a
        right = min(right, self.width(a) + 1)
        if to_nearest and self.width(a) == 31 and right > 1:  # the same, without leaving 32 bits
            a, right = self.shifted(a, right - 1), 1
        if to_nearest:
            a = self.apply("add", a, self.constant(2 ** (right - 1)))
        low, high = self.bounds(a)
        return self.put("shift", (a,), right, low >> right, high >> right)

    def saturated(self, a: int, bits: int, row: int) -> int:
        (low, high), top = self.bounds(a), 2 ** (bits - 1)
        if -top <= low and high < top:
            return a
        return self.put("saturate", (a,), row, -top, top - 1)
