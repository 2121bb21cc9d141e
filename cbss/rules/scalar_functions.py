"""numpy's functions of single numbers, real and complex, in the operations of a graph."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..errors import RuleError
from . import values
from .values import Cell, Complex, Count, Value, apply, divide, is_mask, parts, where

less, equal = partial(apply, "less"), partial(apply, "equal")
both, either, negated = partial(apply, "and"), partial(apply, "or"), partial(apply, "not")


def root_of_squares(total: Cell) -> Cell:
    """Squaring the result gives `total` back, so abs(y)**2 takes no root."""
    root = apply("root", total)
    if isinstance(root, Value):
        root.graph.squares.add(root.number)
    return root


def absolute(a: Cell) -> Cell:
    return apply("absolute", a) if values.is_real(a) else root_of_squares(values.power(a))


def with_sign(size: Cell, a: Cell) -> Cell:
    return where(less(a, 0.0), -size, size)


def sign(a: Cell) -> Cell:
    if type(a) is Complex:
        size = absolute(a)
        return divide(a, where(equal(size, 0.0), 1.0, size))
    return where(less(0.0, a), 1.0, where(less(a, 0.0), -1.0, a))


def _extreme(name: str, a: Cell, b: Cell) -> Cell:
    """A NaN is passed on, or a rule that has diverged would not show it."""
    if not values.depends_on_data(b):
        a, b = b, a
    found = apply(name, a, b)
    return where(equal(a, a), found, a) if values.depends_on_data(a) else found


maximum, minimum = partial(_extreme, "larger"), partial(_extreme, "smaller")


def nearest(a: Cell) -> Cell:
    """Ties go to the even neighbour."""
    if type(a) is Complex:
        return Complex(nearest(a.re), nearest(a.im))
    if not isinstance(a, Value):
        return float(np.rint(a))
    whole, size = 1 / float(np.finfo(a.graph.dtype).eps), absolute(a)
    return where(less(size, whole), with_sign((size + whole) - whole, a), a)


def floor(a: Cell) -> Cell:
    near = nearest(a)
    return where(less(a, near), near - 1.0, near)


def remainder(a: Cell, b: Cell) -> Cell:
    if type(a) is Count:
        a = remainder(a.high, b) * remainder(Count.CARRY, b) + a.low
    return a - b * floor(divide(a, b))


def arctan2(y: Cell, x: Cell) -> Cell:
    angle = apply("arctan", where(equal(y, 0.0), 0.0, divide(absolute(y), absolute(x))))
    return with_sign(where(less(x, 0.0), math.pi - angle, angle), y)


def square_root(a: Cell) -> Cell:
    if type(a) is not Complex:
        return apply("root", a)
    large = apply("root", 0.5 * (absolute(a) + absolute(a.re)))
    small = divide(0.5 * absolute(a.im), where(equal(large, 0.0), 1.0, large))
    is_left = less(a.re, 0.0)
    return Complex(where(is_left, small, large), with_sign(where(is_left, large, small), a.im))


def exp(a: Cell) -> Cell:
    if type(a) is not Complex:
        return apply("exp", a)
    return Complex(apply("cos", a.im), apply("sin", a.im)) * apply("exp", a.re)


def log(a: Cell) -> Cell:
    if type(a) is not Complex:
        return apply("log", a)
    return Complex(0.5 * apply("log", values.power(a)), arctan2(a.im, a.re))


def tanh(a: Cell) -> Cell:
    if type(a) is not Complex:
        return apply("tanh", a)
    t, sine, cosine = apply("tanh", a.re), apply("sin", a.im), apply("cos", a.im)
    return divide(Complex(t * cosine, sine), Complex(cosine, t * sine))


def cosh(a: Cell) -> Cell:
    grown = exp(a)
    return 0.5 * (grown + divide(1.0, grown))


def sinh(a: Cell) -> Cell:
    return tanh(a) * cosh(a)


def sin(a: Cell) -> Cell:
    return sinh(a * 1j) * -1j if type(a) is Complex else apply("sin", a)


def cos(a: Cell) -> Cell:
    return cosh(a * 1j) if type(a) is Complex else apply("cos", a)


def is_equal(a: Cell, b: Cell) -> Cell:
    return both(*(equal(*pair) for pair in zip(parts(a), parts(b))))


def log1p(a: Cell) -> Cell:
    """The quotient makes up for the rounding of 1 + a."""
    total = 1.0 + a
    return where(is_equal(total, 1.0), a, log(total) * divide(a, total - 1.0))


def _whole_power(a: Cell, exponent: int) -> Cell:
    if exponent < 0:
        return divide(1.0, _whole_power(a, -exponent))
    if exponent < 2:
        return 1.0 * a if exponent else 1.0
    half = _whole_power(a, exponent // 2)
    return half * half * a if exponent % 2 else half * half


def raised(a: Cell, exponent: Cell) -> Cell:
    if not values.depends_on_data(exponent):
        exponent = values.cell(values.baked(exponent))
    if values.is_whole(exponent):
        return _whole_power(a, int(exponent))
    if values.is_whole(2.0 * exponent):
        return _whole_power(square_root(a), int(2 * exponent))
    if type(a) is Complex or type(exponent) is Complex:
        found = where(is_equal(a, 0.0), 0.0, exp(exponent * log(Complex(*parts(a)))))
    else:
        odd = remainder(exponent, 2.0)
        turned = where(equal(odd, 0.0), 1.0, where(equal(odd, 1.0), -1.0, math.nan))
        found = exp(exponent * log(absolute(a))) * where(less(a, 0.0), turned, 1.0)
    return where(is_equal(exponent, 0.0), 1.0, found)


def is_finite(a: Cell) -> Cell:
    return both(*(less(absolute(part), math.inf) for part in parts(a)))


def differs(a: Cell, b: Cell) -> Cell:
    return either(both(a, negated(b)), both(negated(a), b))


def _on_masks(function: Callable[..., Cell]) -> Callable[..., Cell]:
    def checked(*cells: Cell) -> Cell:
        if not all(map(is_mask, cells)):
            raise RuleError("& | ^ and ~ take comparisons here, not numbers; for a count use %")
        return function(*cells)

    return checked


UFUNCS: dict[str, Callable[..., Cell]] = {
    "add": lambda a, b: either(a, b) if is_mask(a) and is_mask(b) else values.add(a, b),
    "subtract": values.subtract,
    "multiply": lambda a, b: both(a, b) if is_mask(a) and is_mask(b) else values.multiply(a, b),
    "divide": divide,
    "negative": lambda a: -a,
    "positive": lambda a: a,
    "reciprocal": partial(divide, 1.0),
    "square": lambda a: a * a,
    "power": raised,
    "float_power": raised,
    "conjugate": values.conjugate,
    "absolute": absolute,
    "fabs": absolute,
    "hypot": lambda a, b: root_of_squares(a * a + b * b),
    "sign": sign,
    "copysign": lambda a, b: with_sign(absolute(a), b),
    "heaviside": lambda a, at_zero: where(equal(a, 0.0), at_zero, maximum(sign(a), 0.0)),
    "maximum": maximum,
    "minimum": minimum,
    "fmax": lambda a, b: where(equal(b, b), apply("larger", a, b), a),
    "fmin": lambda a, b: where(equal(b, b), apply("smaller", a, b), a),
    "rint": nearest,
    "floor": floor,
    "ceil": lambda a: -floor(-a),
    "trunc": lambda a: with_sign(floor(absolute(a)), a),
    "floor_divide": lambda a, b: floor(divide(a, b)),
    "remainder": remainder,
    "sqrt": square_root,
    "cbrt": lambda a: with_sign(raised(absolute(values.as_real(a)), 1 / 3), a),
    "exp": exp,
    "exp2": lambda a: exp(math.log(2) * a),
    "expm1": lambda a: tanh(0.5 * a) * (exp(a) + 1.0),
    "log": log,
    "log2": lambda a: log(a) * (1 / math.log(2)),
    "log10": lambda a: log(a) * (1 / math.log(10)),
    "log1p": log1p,
    "logaddexp": lambda a, b: maximum(a, b) + log1p(exp(-absolute(a - b))),
    "expit": lambda a: divide(1.0, 1.0 + exp(-a)),
    "tanh": tanh,
    "sinh": sinh,
    "cosh": cosh,
    "sin": sin,
    "cos": cos,
    "tan": lambda a: divide(sin(a), cos(a)),
    "arctan": partial(apply, "arctan"),
    "arctan2": arctan2,
    "less": less,
    "less_equal": partial(apply, "less_equal"),
    "greater": lambda a, b: less(b, a),
    "greater_equal": lambda a, b: apply("less_equal", b, a),
    "equal": is_equal,
    "not_equal": lambda a, b: negated(is_equal(a, b)),
    "isfinite": is_finite,
    "isinf": lambda a: either(*(equal(absolute(part), math.inf) for part in parts(a))),
    "isnan": lambda a: negated(is_equal(a, a)),
    "logical_and": both,
    "logical_or": either,
    "logical_xor": differs,
    "logical_not": negated,
    "bitwise_and": _on_masks(both),
    "bitwise_or": _on_masks(either),
    "bitwise_xor": _on_masks(differs),
    "invert": _on_masks(negated),
}
