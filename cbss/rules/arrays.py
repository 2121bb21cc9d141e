"""What a rule gets in place of numpy's arrays while it is traced."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from ..errors import RuleError
from . import values
from .context import current
from .scalar_functions import UFUNCS, equal, remainder
from .values import Complex

SHARED_DIVISOR = 3  # quotients, from which one reciprocal is quicker
METHODS = """all any argmax argmin clip conj conjugate cumprod cumsum diagonal dot max mean min prod
    ravel repeat round squeeze std sum swapaxes take trace var""".split()  # noqa: SIM905


def each(function: Callable, *arrays: Any) -> NDArray:
    """Applies a function of cells, with broadcasting."""
    return _boxed(np.frompyfunc(function, len(arrays), 1)(*map(cells_of, arrays)))


def _boxed(found: Any) -> NDArray:
    return found if isinstance(found, np.ndarray) else np.array(found, object)


def cells_of(a: Any) -> NDArray:
    """An object array for anything that numpy would make an array of. A Traced gives its own."""
    if isinstance(a, Traced):
        return a.cells
    if isinstance(a, list | tuple) and a:
        return np.stack([cells_of(item) for item in a])
    return _boxed(np.frompyfunc(values.cell, 1, 1)(np.asarray(a, object)))


def traced(found: Any) -> "Traced":
    """Keeps a view a view. numpy fills object arrays with whole zeros, which become cells."""
    cells = _boxed(found)
    if not cells.flags.writeable or cells.dtype != object:
        return Traced(cells_of(cells))
    np.frompyfunc(values.cell, 1, 1)(cells, out=cells)
    return Traced(cells)


def _plain_index(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_plain_index, key))
    if not isinstance(key, Traced):
        return key
    known = key.known("an index", "use np.where, or index the first axis by one number")
    return known if known.dtype == bool else known.astype(int)


class Traced(NDArrayOperatorsMixin):
    """An array of cells. numpy moves them about, and the functions here compute with them."""

    functions: ClassVar[dict[Callable, Callable]] = {}  # filled by array_functions.py

    def __init__(self, cells: NDArray) -> None:
        self.cells = cells

    shape = property(lambda self: self.cells.shape)
    ndim = property(lambda self: self.cells.ndim)
    size = property(lambda self: self.cells.size)
    T = property(lambda self: Traced(self.cells.T))
    mT = property(lambda self: Traced(self.cells.mT))

    @property
    def real(self) -> "Traced":
        return _ReadOnly(each(lambda a: values.parts(a)[0], self)) if self.is_complex else self

    @real.setter
    def real(self, new: Any) -> None:
        self[...] = new + 1j * self.imag if self.is_complex else new

    @property
    def imag(self) -> "Traced":
        return _ReadOnly(each(lambda a: values.parts(a)[1], self))

    @imag.setter
    def imag(self, new: Any) -> None:
        self[...] = self.real + 1j * new

    @property
    def is_complex(self) -> bool:
        return Complex in map(type, self.cells.flat)

    @property
    def is_mask(self) -> bool:
        return self.size > 0 and all(map(values.is_mask, self.cells.flat))

    @property
    def depends_on_data(self) -> bool:
        return any(map(values.depends_on_data, self.cells.flat))

    @property
    def dtype(self) -> np.dtype:
        real = current().dtype
        return (
            np.dtype(bool) if self.is_mask else np.result_type(real, 1j if self.is_complex else 1)
        )

    def known(self, use: str, remedy: str) -> NDArray:
        """As a plain array, for what Python or numpy must know while the rule is traced."""
        if self.depends_on_data:
            raise RuleError(f"{use} cannot depend on the samples or the state; {remedy}")
        return np.asarray(list(map(values.baked, self.cells.flat))).reshape(self.shape)

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray:
        remedy = "make it inside the rule, by np.zeros or np.array, and use numpy's own functions"
        return np.asarray(self.known("a plain array", remedy), dtype)

    def _number(self) -> Any:
        remedy = (
            "use numpy's functions in place of float(), int() and math's, and make arrays that "
            "you assign to inside the rule, by np.zeros"
        )
        return self.known("a Python number", remedy).item()

    def __bool__(self) -> bool:
        remedy = (
            "write np.where(condition, a, b) for `if`, np.minimum and np.maximum for min and max, "
            "& and | for `and` and `or`, and give loops a fixed length"
        )
        return bool(self.known("a condition", remedy))

    def __index__(self) -> int:
        remedy = (
            "keep shapes and loops fixed, and make arrays that you index by np.array in the rule"
        )
        number = self.known("a length or index", remedy).item()
        return int(number) if number == int(number) else operator.index(number)

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __hash__(self) -> int:
        return hash(self._number())

    def __round__(self, decimals: int = 0) -> Any:
        return np.round(self, decimals)

    def __repr__(self) -> str:
        return f"<traced array of shape {self.shape}>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator["Traced"]:
        return (self[k] for k in range(len(self)))

    def _chosen(self, key: Any) -> "Traced | None":
        """Marks the row that an index from the data picks. It wraps around."""
        if not (isinstance(key, Traced) and key.ndim == 0 and key.depends_on_data):
            return None
        position = remainder(key.cells.item(), float(len(self)))
        rows = np.arange(len(self)).reshape(-1, *[1] * (self.ndim - 1))
        return Traced(each(lambda row: equal(position, row), rows))

    def __getitem__(self, key: Any) -> "Traced":
        if (chosen := self._chosen(key)) is not None:
            return _ReadOnly(np.where(chosen, self, 0).sum(0).cells)
        return type(self)(_boxed(self.cells[_plain_index(key)]))

    def __setitem__(self, key: Any, new: Any) -> None:
        if isinstance(key, Traced) and key.depends_on_data and key.is_mask:
            if key.shape != self.shape or np.ndim(new) > 0:
                raise RuleError("assign one number by a mask of the same shape, or use np.where")
            self.cells[...] = each(values.where, key, new, self)
        elif (chosen := self._chosen(key)) is not None:
            self.cells[...] = each(values.where, chosen, new, self)
        else:
            cells = cells_of(new)
            self.cells[_plain_index(key)] = cells if cells.ndim else cells.item()

    def copy(self, order: Any = None) -> "Traced":
        return Traced(self.cells.copy())

    __copy__ = __deepcopy__ = copy

    def flatten(self, order: Any = "C") -> "Traced":
        return Traced(self.cells.flatten(order))

    def reshape(self, *shape: Any, **options: Any) -> "Traced":
        return Traced(self.cells.reshape(*shape, **options))

    def transpose(self, *axes: Any) -> "Traced":
        return Traced(self.cells.transpose(*axes))

    def item(self, *index: Any) -> "Traced":
        return Traced(_boxed(self.cells.item(*index)))

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.ndim else self

    def fill(self, new: Any) -> None:
        self[...] = new

    def astype(self, dtype: Any, **_: Any) -> Any:
        """The precision is always that of the samples."""
        kind = np.dtype(dtype).kind
        if kind in "iu":
            return np.trunc(self)
        convert = {"b": values.as_mask, "c": lambda a: Complex(*values.parts(a))}
        return Traced(each(convert.get(kind, values.as_real), self))

    def __getattr__(self, name: str) -> Any:
        if name not in METHODS:
            raise AttributeError(
                f"an array in a rule has no .{name}; see the list in docs/rules.md"
            )
        return lambda *args, **options: getattr(np, name)(self, *args, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **options: Any) -> Any:
        current().follow_user()
        (out,), dtype = options.pop("out", [None]), options.pop("dtype", None)
        if ufunc.__name__ == "divide" and method == "__call__":
            a, b = map(cells_of, given)
            if np.broadcast(a, b).size >= SHARED_DIVISOR * b.size > 0:
                ufunc, given = np.multiply, (a, each(UFUNCS["reciprocal"], b))
        if ufunc in self.functions:
            found = self.functions[ufunc](*given, **options)
        elif ufunc.__name__ in UFUNCS and method != "at" and "where" not in options:
            # A sum counts masks, where + would join them.
            adds = method != "__call__" and ufunc is np.add
            function = values.add if adds else UFUNCS[ufunc.__name__]
            loop = np.frompyfunc(function, ufunc.nin, 1, identity=None)
            found = traced(getattr(loop, method)(*map(cells_of, given), **options))
        else:
            found = _on_constants(ufunc.__name__, getattr(ufunc, method), given, options)
        if dtype is not None:
            found = Traced(cells_of(found)).astype(dtype)
        if out is None or np.ndim(out) == 0:  # a scalar is not changed by +=
            return found
        if not isinstance(out, Traced):
            raise RuleError("a plain array cannot be changed in place here; write a = a + b")
        out[...] = found
        return out

    def __array_function__(self, function: Callable, _: Any, given: Any, options: Any) -> Any:
        current().follow_user()
        if function in self.functions:
            return self.functions[function](*given, **options)
        return _on_constants(function.__name__, function, given, options)


class _ReadOnly(Traced):
    """A copy of what numpy gives as a view, so a change to it would be lost."""

    def __setitem__(self, key: Any, new: Any) -> None:
        raise RuleError("this part of an array cannot be changed in place; assign to the array")


def nested(change: Callable[[Traced], Any], given: Any) -> Any:
    """Changes each Traced in nested lists, tuples and dicts."""
    if isinstance(given, dict):
        return {name: nested(change, item) for name, item in given.items()}
    if type(given) in (list, tuple):
        return type(given)(nested(change, item) for item in given)
    return change(given) if isinstance(given, Traced) else given


def _on_constants(name: str, function: Callable, given: Any, options: Any) -> Any:
    def known(a: Traced) -> NDArray:
        if a.depends_on_data:
            raise RuleError(
                f"{name} is not supported in this form on the samples or the state; write it with "
                "the functions that docs/rules.md lists"
            )
        return np.asarray(a.known(name, ""))

    found = function(*nested(known, given), **nested(known, options))
    return Traced(cells_of(found)) if getattr(found, "dtype", np.dtype(int)).kind in "fc" else found
