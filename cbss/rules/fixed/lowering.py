"""Turns a program's operations on reals into operations on words.

Each is done exactly, in up to 64 bits, and its result is then rounded and saturated once.
"""

import math
from typing import NamedTuple

import numpy as np

from ..operations import FUNCTIONS, OPERATIONS, gives
from ..program import Program
from .formats import Format, Words, fitting, rounded_operand
from .integers import TESTS, WIDEST, Integers
from .program import FixedProgram
from .specialising import step_of

ALIGNED = ("add", "subtract", "larger", "smaller", "pick", "less", "less_equal", "equal")
MOST_SEGMENTS = 12  # bits of a table's index
CHECKED = 2**16  # points at which a table is compared with its function: every word of 16 bits


class Word(NamedTuple):
    step: int
    fraction: int


class Lowering:
    def __init__(self, program: Program, words: Words, to_nearest: bool) -> None:
        self.program, self.words, self.to_nearest = program, words, to_nearest
        self.integers = Integers()
        self.values: dict[int, Word] = {}
        self.names: dict[int, int] = {}

    def _rescaled(self, a: Word, fraction: int) -> int:
        return self.integers.shifted(a.step, a.fraction - fraction, self.to_nearest)

    def _cast(self, a: Word, format: Format, row: int) -> Word:
        step, up = a.step, format.fraction - a.fraction
        if up + self.integers.width(step) > WIDEST - 1:  # what is lost would saturate anyway
            step = self.integers.saturated(step, max(format.bits - up, 0) + 2, row)
            a = Word(step, format.fraction - min(up, format.bits))
        step = self.integers.saturated(self._rescaled(a, format.fraction), format.bits, row)
        return Word(step, format.fraction)

    def stored(self, a: Word, row: int) -> Word:
        word = self._cast(a, self.words.table[row].format, row)
        self.names.setdefault(word.step, row)
        return word

    def _operand(self, k: int, bits: int) -> Word:
        """A node's value as an operand: in no more than so many bits."""
        name, *given = self.program.nodes[k]
        if name == "constant":
            value = 0.0 if math.isnan(given[0]) else given[0]
            format = fitting(bits, abs(value), 0)
            word, fraction = int(format.words(value)), format.fraction
            while word and word % 2 == 0:  # so that 2 is a shift, and 3 a short product
                word, fraction = word // 2, fraction - 1
            return Word(self.integers.constant(word), fraction)
        a = self.values[k]
        spare = self.integers.width(a.step) + 1 - bits
        if spare <= 0:
            return a
        row = self.words.state[given[0]] if name == "state" else self.words.rows.get(k, 0)
        return self._cast(a, Format(bits, a.fraction - spare), row)

    def _aligned(self, given: list[Word]) -> tuple[list[int], int]:
        """At the finest fraction that leaves room."""
        width, steps = self.integers.width, self.integers.steps
        weighty = [a for a in given if steps[a.step][3:] != (0, 0)] or given
        room = min(a.fraction + WIDEST - 2 - width(a.step) for a in weighty)
        fraction = min(max(a.fraction for a in weighty), room)
        return [self._rescaled(a, fraction) if a in weighty else a.step for a in given], fraction

    def _quotient(self, a: Word, b: Word, format: Format) -> Word:
        up = format.fraction + 1 - a.fraction + b.fraction  # one more bit, to round by
        up = min(max(up, 0), WIDEST - 1 - self.integers.width(a.step))
        quotient = self.integers.apply("divide", self.integers.shifted(a.step, -up), b.step)
        return Word(quotient, a.fraction + up - b.fraction)

    def _root(self, a: Word, format: Format) -> Word:
        room = (a.fraction + WIDEST - 2 - self.integers.width(a.step)) // 2
        fraction, apply = min(format.fraction, room), self.integers.apply
        square = self.integers.shifted(a.step, a.fraction - 2 * fraction)
        root = apply("root", square)
        if self.to_nearest:
            is_low = apply("less", apply("add", apply("multiply", root, root), root), square)
            root = apply("add", root, apply("pick", is_low, *map(self.integers.constant, (1, 0))))
        return Word(root, fraction)

    def _tabulated(self, name: str, a: Word, row: int) -> Word:
        """Lines between the entries of the smallest table that errs by one unit at most."""
        integers, named = self.integers, self.words.table[row]
        format, bits = named.format, max(integers.width(a.step), 1) + 1
        points = np.linspace(-(2 ** (bits - 1)), 2 ** (bits - 1), CHECKED + 1)
        with np.errstate(all="ignore"):
            exact = OPERATIONS[name].numpy(points * 2.0**-a.fraction) * 2.0**format.fraction
        reached = abs(exact) <= named.largest * 2.0**format.fraction
        for index_bits in range(1, min(MOST_SEGMENTS, bits) + 1):
            rest, stride = bits - index_bits, CHECKED >> index_bits
            entries = Format(format.bits, 0).words(
                np.where(np.isnan(exact), -np.inf, exact)[::stride]
            )
            errors = abs(np.interp(points, points[::stride], entries) - exact)[reached]
            if (error := errors.max(initial=0)) <= 1:
                break
        remark = f"{named.origin} (a table of {len(entries)}, within {error + 1:.0f} units)"
        self.words.table[row] = named._replace(origin=remark)

        position = integers.apply("add", a.step, integers.constant(2 ** (bits - 1)))
        index = integers.shifted(position, rest)
        # Its bounds are known better than a subtraction could tell.
        within = integers.put(
            "subtract", (position, integers.shifted(index, -rest)), None, 0, 2**rest - 1
        )
        base, slope = (
            integers.put(
                "lookup", (index,), tuple(table.tolist()), int(table.min()), int(table.max())
            )
            for table in (entries[:-1], np.diff(entries))
        )
        rise = integers.shifted(integers.apply("multiply", slope, within), rest, self.to_nearest)
        return Word(integers.apply("add", base, rise), format.fraction)

    def _exact(self, k: int) -> Word:
        (name, *given), integers = self.program.nodes[k], self.integers
        row = self.words.rows.get(k)
        format = Format(32, 0) if row is None else self.words.table[row].format
        if (operand := rounded_operand(self.program.nodes, k)) is not None:
            a = self._operand(operand, 32)
            return Word(integers.shifted(a.step, a.fraction, True), 0) if a.fraction > 0 else a
        bits = max(format.bits, self.words.bits)
        if name in ALIGNED:
            tests = [self.values[a].step for a in given if gives(self.program.nodes[a]) == "m"]
            steps, fraction = self._aligned([self._operand(a, bits) for a in given[len(tests) :]])
            return Word(integers.apply(name, *tests, *steps), 0 if name in TESTS else fraction)
        if name in TESTS:
            return Word(integers.apply(name, *(self.values[a].step for a in given)), 0)
        a, b = self._operand(given[0], bits), self._operand(given[-1], bits)
        if name == "multiply":
            if integers.width(a.step) + integers.width(b.step) >= WIDEST:
                b = self._operand(given[-1], 31)
            return Word(integers.apply(name, a.step, b.step), a.fraction + b.fraction)
        if name in FUNCTIONS:
            return self._tabulated(name, a, self.words.rows[k])
        if name in ("divide", "root"):
            return self._quotient(a, b, format) if name == "divide" else self._root(a, format)
        return Word(integers.apply(name, a.step), a.fraction)

    def compute(self, k: int) -> None:
        name, *given = self.program.nodes[k]
        if name in ("input", "state"):
            row = self.words.input if name == "input" else self.words.state[given[0]]
            bits, fraction = self.words.table[row].format
            self.values[k] = Word(self.integers.leaf(name, given[0], bits), fraction)
        elif name != "constant":
            exact = self._exact(k)
            self.values[k] = (
                self.stored(exact, self.words.rows[k]) if k in self.words.rows else exact
            )

    def result(self, k: int, row: int) -> int:
        return self.stored(self._operand(k, 32), row).step


def lowered(
    traced: Program, program: Program, words: Words, to_nearest: bool, dtype: np.dtype
) -> FixedProgram:
    lowering = Lowering(program, words, to_nearest)
    for k in step_of(program):
        lowering.compute(k)
    output = tuple(lowering.result(k, words.output) for k in program.output)
    update = tuple(map(lowering.result, program.update, words.state))
    formats = [words.table[row].format for row in words.state]
    start = tuple(int(f.words(program.nodes[k][1])) for f, k in zip(formats, program.start))
    return FixedProgram(
        dtype.name,
        program,
        traced,
        tuple(words.table),
        tuple(words.state),
        tuple(lowering.integers.steps),
        start,
        output,
        update,
        lowering.names,
    )
