"""The scalars that a rule computes with while it is traced.

A cell of a traced array is a float or a bool if it is constant, a Value if it is a node of the
graph, or a Complex of two of those. So the graph itself knows nothing of complex numbers.
"""

import numbers
from typing import Any

import numpy as np

from ..errors import RuleError
from .graph import Graph, fold
from .operations import OPERATIONS

Cell = Any


class Arithmetic:
    """numpy's loops over object arrays, as in `@`, call these."""

    __slots__ = ()

    def __add__(self, other: Any) -> Cell:
        return add(self, cell(other))

    def __sub__(self, other: Any) -> Cell:
        return subtract(self, cell(other))

    def __rsub__(self, other: Any) -> Cell:
        return subtract(cell(other), self)

    def __mul__(self, other: Any) -> Cell:
        return multiply(self, cell(other))

    def __truediv__(self, other: Any) -> Cell:
        return divide(self, cell(other))

    def __rtruediv__(self, other: Any) -> Cell:
        return divide(cell(other), self)

    def __neg__(self) -> Cell:
        return subtract(0.0, self)

    __radd__, __rmul__ = __add__, __mul__


class Value(Arithmetic):
    __slots__ = ("graph", "number")

    def __init__(self, graph: Graph, number: int) -> None:
        self.graph, self.number = graph, number

    def __int__(self) -> int:
        raise RuleError(
            "a shift or a length cannot depend on the samples or the state; keep it fixed, or "
            "index by it, as in a[(np.arange(len(a)) - shift) % len(a)]"
        )


class Count(Value):
    """A whole number, CARRY * high + low, which goes on counting where a float32 would stop."""

    __slots__ = ("high", "low")
    CARRY = 2.0**20

    def __init__(self, high: Value, low: Value) -> None:
        super().__init__(low.graph, (high * self.CARRY + low).number)
        self.high, self.low = high, low


class Complex(Arithmetic):
    __slots__ = ("im", "re")

    def __init__(self, re: Cell, im: Cell) -> None:
        self.re, self.im = re, im


def cell(value: Any) -> Cell:
    if isinstance(value, Arithmetic) or type(value) is float:
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, numbers.Complex):
        return Complex(float(value.real), float(value.imag))
    raise RuleError(f"a rule computes with numbers and arrays of them, not with {value!r}")


def is_mask(a: Cell) -> bool:
    return type(a) is bool or (isinstance(a, Value) and a.graph.is_mask(a.number))


def is_whole(a: Cell) -> bool:
    return type(a) is float and a.is_integer()


def is_real(a: Cell) -> bool:
    return type(a) is not Complex or a.im == 0


def parts(a: Cell) -> tuple[Cell, Cell]:
    return (a.re, a.im) if type(a) is Complex else (as_real(a), 0.0)


def as_real(a: Cell) -> Cell:
    if type(a) is Complex:
        if not is_real(a):
            raise RuleError("this takes real numbers, and they are complex; use abs(), or .real")
        return a.re
    return apply("pick", a, 1.0, 0.0) if is_mask(a) else a


def as_mask(a: Cell) -> Cell:
    if is_mask(a):
        return a
    re, im = parts(a)
    return apply("not", apply("and", apply("equal", re, 0.0), apply("equal", im, 0.0)))


def apply(name: str, *cells: Cell) -> Cell:
    """An operation of the graph. Masks count as 0 and 1, and reals as whether they are not 0."""
    cells = tuple(
        as_real(a) if kind == "r" else as_mask(a) for kind, a in zip(OPERATIONS[name].takes, cells)
    )
    graph = next((a.graph for a in cells if isinstance(a, Value)), None)
    if graph is None:
        return fold(name, *cells)
    if name == "pick" and type(cells[0]) is bool:
        return cells[1] if cells[0] else cells[2]
    if name in ("and", "or") and bool in map(type, cells):
        known, other = sorted(cells, key=lambda a: type(a) is not bool)
        return known if known == (name == "or") else other
    number = graph.apply(name, *(node(graph, a) for a in cells))
    return graph.nodes[number][1] if graph.nodes[number][0] == "constant" else Value(graph, number)


def node(graph: Graph, a: Cell) -> int:
    if not isinstance(a, Value):
        return graph.constant(a)
    if a.graph is not graph:
        raise RuleError("this value was kept from an earlier call; keep all values in the state")
    return a.number


def depends_on_data(a: Cell) -> bool:
    if type(a) is Complex:
        return depends_on_data(a.re) or depends_on_data(a.im)
    return isinstance(a, Value) and a.graph.depends_on_data(a.number)


def baked(a: Cell) -> Any:
    """The Python number for a cell that does not depend on the data."""
    if type(a) is Complex:
        return complex(baked(a.re), baked(a.im))
    return a.graph.bake(a.number) if isinstance(a, Value) else a


def _by_parts(name: str, a: Cell, b: Cell) -> Cell:
    if type(a) is Complex or type(b) is Complex:
        return Complex(*(apply(name, *pair) for pair in zip(parts(a), parts(b))))
    if type(a) is Count and is_whole(b):
        return Count(a.high, apply(name, a.low, b))
    return apply(name, a, b)


def add(a: Cell, b: Cell) -> Cell:
    return _by_parts("add", *((b, a) if type(b) is Count else (a, b)))


def subtract(a: Cell, b: Cell) -> Cell:
    return _by_parts("subtract", a, b)


def multiply(a: Cell, b: Cell) -> Cell:
    if type(a) is not Complex and type(b) is not Complex:
        return apply("multiply", a, b)
    (p, q), (r, s) = parts(a), parts(b)
    return Complex(p * r - q * s, p * s + q * r)


def divide(a: Cell, b: Cell) -> Cell:
    if not is_real(b):
        return multiply(multiply(a, conjugate(b)), divide(1.0, power(b)))
    if type(a) is Complex:
        return multiply(a, divide(1.0, b))
    return apply("divide", a, b)


def conjugate(a: Cell) -> Cell:
    return Complex(a.re, -a.im) if type(a) is Complex else a


def power(a: Cell) -> Cell:
    """The square of the magnitude."""
    re, im = parts(a)
    return re * re + im * im


def where(condition: Cell, a: Cell, b: Cell) -> Cell:
    if type(a) is Complex or type(b) is Complex:
        return Complex(*(apply("pick", condition, *pair) for pair in zip(parts(a), parts(b))))
    if is_mask(a) and is_mask(b):
        return apply("or", apply("and", condition, a), apply("and", apply("not", condition), b))
    return apply("pick", condition, a, b)
