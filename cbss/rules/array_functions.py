"""numpy's functions of whole arrays, on traced ones."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import linear_algebra, values
from .arrays import Traced, cells_of, each, nested, traced
from .scalar_functions import root_of_squares

# These only move, add and multiply, which numpy can do with any objects.
ON_OBJECTS = """append array_split atleast_1d atleast_2d block broadcast_to column_stack concatenate
    convolve copy cumprod cumsum delete diag diagflat diagonal diff dot einsum expand_dims
    fill_diagonal flip fliplr flipud hstack inner insert kron matrix_transpose moveaxis ndim outer
    pad polyval prod ravel repeat reshape roll shape size split squeeze stack sum swapaxes take
    tensordot tile trace transpose tril triu vstack""".split()  # noqa: SIM905
ON_OBJECTS_IN_LINALG = ["diagonal", "matmul", "matrix_transpose", "multi_dot", "outer", "trace"]


def _unwrapped(a: Traced) -> Any:
    """A whole setting may be a shift or a length."""
    if a.ndim == 0 and not a.depends_on_data and not a.is_complex and float(a).is_integer():
        return int(a)
    return a.cells


def _on_objects(function: Callable, first: Any, *rest: Any, **options: Any) -> Any:
    options.pop("dtype", None)
    first = nested(lambda a: a.cells, first)
    found = function(first, *nested(_unwrapped, rest), **nested(_unwrapped, options))
    if found is None or function in (np.shape, np.ndim, np.size):
        return found
    return list(map(traced, found)) if isinstance(found, list | tuple) else traced(found)


def _array(a: Any) -> Traced:
    return Traced(cells_of(a))


def _count(a: Any, axis: Any) -> int:
    return np.size(a) if axis is None else math.prod(np.shape(a)[k] for k in np.atleast_1d(axis))


def _mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(a, axis, keepdims=keepdims) / _count(a, axis)


def _var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    powers = abs(a - _mean(a, axis, keepdims=True)) ** 2
    return np.sum(powers, axis, keepdims=keepdims) / (_count(a, axis) - ddof)


def _reduction(ufunc: np.ufunc) -> Callable:
    return lambda a, axis=None, *, keepdims=False: ufunc.reduce(a, axis, keepdims=keepdims)


def _position(is_better: np.ufunc, a: Any, axis: int | None = None) -> Any:
    best, *others = a.flatten() if axis is None else np.moveaxis(a, axis, 0)
    position = np.zeros_like(best, float)
    for k, other in enumerate(others, 1):
        position = np.where(is_better(other, best), k, position)
        best = np.where(is_better(other, best), other, best)
    return position


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    least, most = min if a_min is None else a_min, max if a_max is None else a_max
    a = _array(a) if least is None else np.maximum(_array(a), least)
    return a if most is None else np.minimum(a, most)


def _where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.nonzero(condition)
    return Traced(each(values.where, condition, *choices))


def _full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    cells = np.empty(np.shape(a) if shape is None else shape, object)
    cells[...] = cells_of(fill_value)
    return Traced(cells).astype(dtype or _array(a).dtype)


def _norm(x: Traced, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    of_matrix = np.size(axis) == 2 if axis is not None else x.ndim == 2
    if ord is None or ord == ("fro" if of_matrix else 2):
        return Traced(each(root_of_squares, np.sum(abs(x) ** 2, axis, keepdims=keepdims)))
    if of_matrix:
        raise values.RuleError("of a matrix's norms only Frobenius's is supported; leave out ord")
    if ord in (math.inf, -math.inf):
        return (np.max if ord > 0 else np.min)(abs(x), axis, keepdims=keepdims)
    if ord == 0:
        return np.sum(x != 0, axis, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def _matrix_power(a: Traced, n: int) -> Any:
    factor = np.linalg.inv(a) if n < 0 else a
    return functools.reduce(np.matmul, [factor] * abs(int(n)), _array(np.eye(len(a))))


Traced.functions = {
    **{
        function: functools.partial(_on_objects, function)
        for function in [
            *(getattr(np, name) for name in ON_OBJECTS),
            *(getattr(np.linalg, name) for name in ON_OBJECTS_IN_LINALG),
        ]
    },
    np.matmul: lambda a, b: traced(cells_of(a) @ cells_of(b)),
    np.vecdot: lambda a, b, axis=-1: np.sum(np.conj(a) * _array(b), axis),
    np.vdot: lambda a, b: np.dot(np.conj(_array(a)).ravel(), _array(b).ravel()),
    np.real: lambda val: val.real,
    np.imag: lambda val: val.imag,
    np.angle: lambda z, deg=False: np.arctan2(z.imag, z.real) * (180 / math.pi if deg else 1),
    np.iscomplexobj: lambda x: x.is_complex,
    np.isrealobj: lambda x: not x.is_complex,
    np.result_type: lambda *given: np.result_type(*nested(lambda a: a.dtype, given)),
    np.where: _where,
    np.clip: _clip,
    np.round: lambda a, decimals=0: np.rint(a * 10.0**decimals) / 10.0**decimals,
    np.mean: _mean,
    np.var: _var,
    np.std: lambda *given, **options: np.sqrt(_var(*given, **options)),
    np.max: _reduction(np.maximum),
    np.min: _reduction(np.minimum),
    np.amax: _reduction(np.maximum),
    np.amin: _reduction(np.minimum),
    np.all: _reduction(np.logical_and),
    np.any: _reduction(np.logical_or),
    np.argmax: functools.partial(_position, np.greater),
    np.argmin: functools.partial(_position, np.less),
    np.full_like: _full_like,
    np.zeros_like: lambda a, dtype=None, **options: _full_like(a, 0, dtype, **options),
    np.empty_like: lambda a, dtype=None, **options: _full_like(a, 0, dtype, **options),
    np.ones_like: lambda a, dtype=None, **options: _full_like(a, 1, dtype, **options),
    np.linalg.norm: _norm,
    np.linalg.matrix_power: _matrix_power,
    np.linalg.solve: linear_algebra.solve,
    np.linalg.inv: lambda a: linear_algebra.solve(a, np.eye(len(a))),
    np.linalg.det: linear_algebra.determinant,
    np.linalg.cholesky: linear_algebra.cholesky,
}
