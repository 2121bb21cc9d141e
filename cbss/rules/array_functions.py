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
    pad polyval prod ravel repeat reshape roll shape size split squeeze stack sum swapaxes
    tensordot tile trace transpose tril triu vstack""".split()  # noqa: SIM905
ON_OBJECTS_IN_LINALG = ["diagonal", "matmul", "matrix_transpose", "multi_dot", "outer", "trace"]
PRODUCTS = (np.dot, np.inner, np.kron, np.matmul, np.outer)  # of masks, these are masks


def _unwrapped(a: Traced) -> Any:
    """A whole setting may be a shift or a length."""
    if a.ndim == 0 and not a.depends_on_data and not a.is_complex and float(a).is_integer():
        return int(a)
    return a.cells


def _for_numpy(given: Any, unwrap: Callable[[Traced], Any]) -> Any:
    """In a list a scalar must be its cell, or numpy would keep the array of it as an element."""
    if isinstance(given, list | tuple):
        return nested(lambda a: unwrap(a) if a.ndim else _boxless(unwrap(a)), given)
    return nested(unwrap, given)


def _boxless(a: Any) -> Any:
    return a.item() if isinstance(a, np.ndarray) else a


def _on_objects(function: Callable, first: Any, *rest: Any, **options: Any) -> Any:
    if (dtype := options.pop("dtype", None)) is not None and isinstance(first, Traced):
        first = first.astype(dtype)
    is_logical = function in PRODUCTS and all(_array(a).is_mask for a in (first, *rest))
    is_logical |= function in (np.diag, np.tril, np.triu) and _array(first).is_mask
    first = _for_numpy(first, lambda a: a.cells)
    others = [_for_numpy(a, _unwrapped) for a in rest]
    found = function(first, *others, **nested(_unwrapped, options))
    if found is None or function in (np.shape, np.ndim, np.size):
        return found
    if is_logical:
        return traced(found).astype(bool)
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
    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Any:
        found = ufunc.reduce(a, axis, keepdims=keepdims)
        return found if initial is None else ufunc(found, initial)

    return reduce


def _sum(a: Any, *given: Any, where: Any = True, **options: Any) -> Any:
    return _on_objects(np.sum, a if where is True else _where(where, a, 0), *given, **options)


def _average(a: Any, axis: int | None = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    if np.shape(weights) != np.shape(a):
        a, axis = np.moveaxis(a, axis, -1), -1  # type: ignore[arg-type]
    return np.sum(a * _array(weights), axis) / np.sum(_array(weights), axis)


def _position(is_no_better: np.ufunc, a: Any, axis: int | None = None) -> Any:
    """The first NaN wins."""
    best, *others = a.flatten() if axis is None else np.moveaxis(a, axis, 0)
    position = np.zeros_like(best, float)
    for k, other in enumerate(others, 1):
        stays = is_no_better(other, best) | np.isnan(best)
        position, best = np.where(stays, position, k), np.where(stays, best, other)
    return position


def _sorted(a: Any, axis: int | None = -1, kind: Any = None) -> Any:
    """The values and their places, by exchanges of neighbours. It is stable, and NaN comes last."""
    a, axis = (a.flatten(), 0) if axis is None else (a, axis)
    pairs: list[Any] = [
        _array([row, np.full_like(row, k, float)]) for k, row in enumerate(np.moveaxis(a, axis, 0))
    ]
    for end in range(1, len(pairs)):
        for k in reversed(range(end)):
            left, right = pairs[k : k + 2]
            stay = (left[0] <= right[0]) | np.isnan(right[0])
            pairs[k : k + 2] = np.where(stay, left, right), np.where(stay, right, left)
    return [np.stack([pair[k] for pair in pairs], axis) for k in (0, 1)]


def _median(a: Any, axis: int | None = None) -> Any:
    rows = np.moveaxis(np.sort(a, axis), axis or 0, 0)
    middle = (rows[(len(rows) - 1) // 2] + rows[len(rows) // 2]) / 2
    return np.where(np.isnan(rows[-1]), math.nan, middle)


def _take(a: Traced, indices: Any, axis: int | None = None, mode: str = "raise") -> Any:
    if not _array(indices).depends_on_data:
        return traced(np.take(a.cells, np.asarray(indices).astype(int), axis, mode=mode))  # type: ignore[call-overload]
    a, axis = (a.flatten(), 0) if axis is None else (a, axis % a.ndim)
    indices = np.clip(_array(indices), 0, a.shape[axis] - 1) if mode == "clip" else indices
    return a[(slice(None),) * axis + (indices,)].copy()


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _where(condition, choice, default)
    return default


def _copy_to(dst: Any, src: Any, *, where: Any = True) -> None:
    dst[...] = _where(where, src, dst)


def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.is_complex:
        re, im = (_nan_to_num(a, nan=nan, posinf=posinf, neginf=neginf) for a in (x.real, x.imag))
        return re + 1j * im
    top = float(np.finfo(x.dtype).max)
    others = nan, top if posinf is None else posinf, -top if neginf is None else neginf
    return _select([np.isnan(x), x == math.inf, x == -math.inf], others, x)


def _signed_log_determinant(a: Any) -> Any:
    determinant = linear_algebra.determinant(a)
    return np.sign(determinant), np.log(abs(determinant))


def _sinc(x: Any) -> Any:
    return np.where(x == 0, 1, np.sin(math.pi * x) / (math.pi * x))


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
    np.matmul: lambda a, b: _on_objects(np.matmul, _array(a), _array(b)),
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
    np.argmax: functools.partial(_position, np.less_equal),
    np.argmin: functools.partial(_position, np.greater_equal),
    np.sum: _sum,
    np.average: _average,
    np.sort: lambda *given, **options: _sorted(*given, **options)[0],
    np.argsort: lambda *given, **options: _sorted(*given, **options)[1],
    np.median: _median,
    np.ptp: lambda a, axis=None: np.max(a, axis) - np.min(a, axis),
    np.count_nonzero: lambda a, axis=None: np.sum(a != 0, axis),
    np.take: _take,
    np.select: _select,
    np.copyto: _copy_to,
    np.nan_to_num: _nan_to_num,
    np.fix: np.trunc,
    np.sinc: _sinc,
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.linalg.slogdet: _signed_log_determinant,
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
