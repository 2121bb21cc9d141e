"""exp, log, tanh, sin, cos and arctan as small graphs of their own.

Libraries round these differently, so both back ends work them out from plain arithmetic. Each is
within a few units in the last place; sin and cos of a large argument, in that of the argument.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from .graph import Graph
from .operations import Node
from .scalar_functions import absolute, equal, less, nearest, with_sign
from .values import Cell, Value, apply, where

# Leading parts with so few digits that their whole multiples are exact, and what they leave.
LOG_2 = 0.693359375, -2.1219444005469058e-4
PI = 3.140625, 9.67502593994140625e-4, 1.5099579909783764e-7


class Precision(NamedTuple):
    """How many terms reach the last digit."""

    exp: int
    log: int
    tanh: int
    tanh_doublings: int
    sine: int
    arctan: int


TERMS = {32: Precision(8, 5, 10, 1, 7, 5), 64: Precision(14, 11, 17, 2, 11, 12)}


def _polynomial(coefficients: Sequence[float], x: Cell) -> Cell:
    total = float(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = total * x + float(coefficient)
    return total


def _held(x: Cell, most: float) -> Cell:
    return apply("smaller", most, apply("larger", -most, x))


class Series:
    def __init__(self, dtype: np.dtype) -> None:
        info = np.finfo(dtype)
        self.terms, self.digits, self.bias = TERMS[info.bits], info.nmant, info.maxexp - 1
        self.smallest = float(info.smallest_normal)

    def _rounded(self, x: Cell) -> Cell:
        """To a whole number, if it is not huge."""
        shift = 1.5 * 2.0**self.digits
        return (x + shift) - shift

    def _scaled(self, x: Cell, k: Cell) -> Cell:
        """x 2^k. In two steps, since 2^k itself may be out of range."""
        half = self._rounded(0.5 * k)
        for part in half, k - half:
            x = x * apply("shifted_up", part + (2.0**self.digits + self.bias))
        return x

    def exp(self, x: Cell) -> Cell:
        x = _held(x, (self.bias + self.digits + 2) * math.log(2))
        k = self._rounded(x * (1 / math.log(2)))
        rest = x - k * LOG_2[0] - k * LOG_2[1]
        taylor = [1 / math.factorial(n) for n in range(self.terms.exp)]
        return self._scaled(_polynomial(taylor, rest), k)

    def log(self, x: Cell) -> Cell:
        is_subnormal = less(x, self.smallest)
        normal = where(is_subnormal, x * 2.0**self.digits, x)
        k = apply("shifted_down", normal * math.sqrt(2)) - (2.0**self.digits + self.bias)
        near_one = self._scaled(normal, -k)
        k = where(is_subnormal, k - self.digits, k)
        s = (near_one - 1.0) / (near_one + 1.0)
        series = s * _polynomial([2 / (2 * n + 1) for n in range(self.terms.log)], s * s)
        found = where(less(x, math.inf), series + k * LOG_2[1] + k * LOG_2[0], x)
        return where(less(0.0, x), found, where(equal(x, 0.0), -math.inf, math.nan))

    def tanh(self, x: Cell) -> Cell:
        """Lambert's continued fraction for a part of x, and then the doubling formula."""
        x = _held(x, (self.digits + 3) * math.log(2) / 2) * 0.5**self.terms.tanh_doublings
        n, square = self.terms.tanh, x * x
        # Its two polynomials are the odd and even halves of one, Pade's for the exponential.
        pade = [2**k * math.comb(n, k) / math.perm(2 * n, k) for k in range(n + 1)]
        above, below = x * _polynomial(pade[1::2], square), _polynomial(pade[::2], square)
        for _ in range(self.terms.tanh_doublings):
            above, below = (above + above) * below, above * above + below * below
        return _held(above / below, 1.0)

    def _wave(self, x: Cell, is_cosine: bool) -> Cell:
        zero = nearest(x * (1 / math.pi) + 0.5 * is_cosine)  # the number of the nearest one
        turns = zero - 0.5 * is_cosine
        for part in PI:
            x = x - turns * part
        x = _held(x, 2.0)
        taylor = [(-1) ** n / math.factorial(2 * n + 1) for n in range(self.terms.sine)]
        sine = x * _polynomial(taylor, x * x)
        return where(equal(nearest(0.5 * zero), 0.5 * zero), sine, -sine)

    def sin(self, x: Cell) -> Cell:
        return self._wave(x, False)

    def cos(self, x: Cell) -> Cell:
        return self._wave(x, True)

    def arctan(self, x: Cell) -> Cell:
        """The angle is brought under an eighth of a turn, and then halved twice."""
        is_steep = less(1.0, size := absolute(x))
        t = where(is_steep, 1.0 / size, size)
        for _ in range(2):
            t = t / (1.0 + apply("root", 1.0 + t * t))
        taylor = [4 * (-1) ** n / (2 * n + 1) for n in range(self.terms.arctan)]
        angle = t * _polynomial(taylor, t * t)
        return with_sign(where(is_steep, math.pi / 2 - angle, angle), x)


@cache
def spelt_out(name: str, dtype: np.dtype) -> tuple[tuple[Node, ...], int]:
    """The nodes of a function of input 0, and the number of its result."""
    graph = Graph(dtype)
    result = getattr(Series(dtype), name)(Value(graph, graph.put("input", 0)))
    return tuple(graph.nodes), result.number
