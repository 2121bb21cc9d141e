"""What a rule gets in place of numpy's arrays while it is traced."""

import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from ..errors import RuleError
from . import values
from .context import current, is_users
from .scalar_functions import UFUNCS, equal, remainder
from .values import Complex

SHARED_DIVISOR = 3  # quotients, from which one reciprocal is quicker
LOOKING_INSIDE = ("copy", "copyreg", "functools", "inspect")
INSTEAD = {
    "pinv": ": for full row rank, A.conj().T @ np.linalg.inv(A @ A.conj().T)",
    "lstsq": ": np.linalg.solve on the normal equations",
    "qr": ": Gram-Schmidt in a loop, or np.linalg.cholesky(A.conj().T @ A)",
    "eigh": ": for a whitener, the inverse of np.linalg.cholesky",
    "svd": ": to make W orthonormal, repeat W = 1.5 * W - 0.5 * W @ W.conj().T @ W",
    "fft": ": a product with the constant matrix np.fft.fft(np.eye(n))",
}
METHODS = """all any argmax argmin argsort clip cumprod cumsum diagonal dot max mean min prod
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
        return _of_one_kind(np.stack([cells_of(item) for item in a]))
    return _boxed(np.frompyfunc(values.cell, 1, 1)(np.asarray(a, object)))


def _as_complex(a: values.Cell) -> Complex:
    return Complex(*values.parts(a))


def _from_parts(re: values.Cell, im: values.Cell) -> Complex:
    return Complex(values.as_real(re), values.as_real(im))


def _of_one_kind(cells: NDArray) -> NDArray:
    """As an array has one dtype: masks among numbers are numbers, and reals among complex ones are
    complex."""
    if Complex in map(type, cells.flat):
        return each(_as_complex, Traced(cells))
    return cells if all(map(values.is_mask, cells.flat)) else each(values.as_real, Traced(cells))


def traced(found: Any) -> "Traced":
    """Keeps a view a view. numpy fills object arrays with whole zeros, which become cells."""
    cells = _boxed(found)
    if cells.dtype != object:
        return Traced(cells_of(cells))
    if cells.flags.writeable:
        cells[...] = _of_one_kind(cells_of(cells))
    return Traced(cells)


def read_only(cells: NDArray) -> "Traced":
    """For a copy of what numpy gives as a view, and all else to which a change would be lost."""
    cells.flags.writeable = False
    return Traced(cells)


def _varies(key: Any) -> bool:
    found: list[Traced] = []
    nested(found.append, key)
    return any(index.depends_on_data for index in found)


def _plain_index(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_plain_index, key))
    if not isinstance(key, Traced):
        return key
    known = key.known("an index", "use np.where")
    return known if known.dtype == bool else known.astype(int)


def _choices(key: Any, shape: tuple[int, ...]) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each plain index that one from the data may be, and a mask of where it is. It wraps around.

    The axes of an array of indices come first, as nothing else may be beside it."""
    keys = key if isinstance(key, tuple) else (key,)
    axis = next(k for k, index in enumerate(keys) if _varies(index))
    index, before, after = Traced(cells_of(keys[axis])), keys[:axis], keys[axis + 1 :]
    if index.is_mask:
        raise RuleError("a mask from the samples or the state picks no fixed shape; use np.where")
    are_simple = all(isinstance(k, slice) or np.shape(k) == () for k in before + after)
    is_counted = not any(k is None or k is ... for k in before)
    if not (are_simple and is_counted) or (index.ndim and len(keys) > 1):
        raise RuleError(
            "beside an index from the samples or the state there may only be numbers and slices, "
            "and nothing beside an array of them; index in two steps, or use np.where"
        )
    position = each(remainder, index, shape[axis])
    for k in range(shape[axis]):
        yield Traced(each(equal, Traced(position), k)), (*before, k, *after)


class Traced(NDArrayOperatorsMixin):
    """An array of cells. numpy moves them about, and the functions here compute with them."""

    functions: ClassVar[dict[Callable, Callable]] = {}  # filled by array_functions.py
    given_as: type | None = None  # the type of a setting

    def __init__(self, cells: NDArray) -> None:
        self.cells = cells

    shape = property(lambda self: self.cells.shape)
    ndim = property(lambda self: self.cells.ndim)
    size = property(lambda self: self.cells.size)
    T = property(lambda self: Traced(self.cells.T))
    mT = property(lambda self: Traced(self.cells.mT))

    @property
    def real(self) -> "Traced":
        return self._part("real") if self.is_complex else self

    @real.setter
    def real(self, new: Any) -> None:
        self[...] = Traced(each(_from_parts, new, self.imag)) if self.is_complex else new

    @property
    def imag(self) -> "Traced":
        return self._part("imag")

    @imag.setter
    def imag(self, new: Any) -> None:
        self[...] = Traced(each(_from_parts, self.real, new))

    def _part(self, name: str) -> "Traced":
        return _View(
            lambda: each(lambda a: values.parts(a)[name == "imag"], self),
            lambda new: setattr(self, name, new),
        )

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """To the rule's own isinstance, this is what it stands for."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == "abc":
            frame = frame.f_back
        if not is_users(frame.f_globals) or frame.f_globals.get("__name__") in LOOKING_INSIDE:
            return type(self)
        if self.ndim:
            return np.ndarray
        if self.given_as:
            self._number()  # another value may be of another type
            return self.given_as
        return bool if self.is_mask else complex if self.is_complex else float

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
        remedy = (
            "make arrays that you assign to or look up in inside the rule, by np.zeros(n) or "
            "np.array(table, float); put a list in np.array() first; write .astype(float) for "
            "np.float64(); and use numpy's functions in place of scipy's"
        )
        return np.asarray(self.known("a plain array", remedy), dtype)

    def _number(self) -> Any:
        remedy = (
            "use numpy's functions in place of float(), int() and math's, and make arrays that "
            "you assign to inside the rule and not of whole numbers, by np.zeros(n)"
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

    def __mul__(self, other: Any) -> Any:
        """A list times a whole setting is a longer list."""
        if isinstance(other, list | tuple) and self.ndim == 0:
            return other * operator.index(self)
        return super().__mul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self * other if isinstance(other, list | tuple) else super().__rmul__(other)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __getitem__(self, key: Any) -> "Traced":
        if not _varies(key):
            return Traced(_boxed(self.cells[_plain_index(key)]))
        found = self._picked(key)
        keys = key if isinstance(key, tuple) else (key,)
        if found.ndim == 0 or any(not isinstance(k, slice) and cells_of(k).ndim for k in keys):
            return Traced(found)
        return _View(lambda: self._picked(key), lambda new: self.__setitem__(key, new))

    def _picked(self, key: Any) -> NDArray:
        found = None
        for chosen, plain in _choices(key, self.shape):
            part = self[plain]
            mask = chosen.reshape(chosen.shape + (1,) * part.ndim)
            found = np.where(mask, part, part if found is None else found)
        return cells_of(found)

    def __setitem__(self, key: Any, new: Any) -> None:
        if not self.cells.flags.writeable:
            raise RuleError(
                "this cannot be changed in place; assign to the whole array, take a .copy(), or "
                "for a setting keep it in the state"
            )
        if not _varies(key):
            cells = self._fitted(Traced(cells_of(new))).cells
            self.cells[_plain_index(key)] = cells if cells.ndim else cells.item()
        elif isinstance(key, Traced) and key.is_mask:
            if key.shape != self.shape or np.ndim(new) > 0:
                raise RuleError("assign one number by a mask of the same shape, or use np.where")
            self[...] = Traced(each(values.where, key, new, self))
        else:
            for chosen, plain in _choices(key, self.shape):
                if chosen.ndim:
                    raise RuleError("assign by one index from the data at a time, in a loop")
                self[plain] = np.where(chosen, new, self[plain])

    def _fitted(self, new: "Traced") -> "Traced":
        """Of this array's kind, but that complex numbers stay so."""
        return new if new.is_complex and not self.is_mask else new.astype(self.dtype)

    def conjugate(self) -> Any:
        return np.conjugate(self) if self.is_complex else self

    conj = conjugate

    def sort(self, axis: int = -1) -> None:
        self[...] = np.sort(self, axis)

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

    def astype(self, dtype: Any, *, copy: bool | None = True, **_: Any) -> Any:
        """The precision is always that of the samples."""
        kind = np.dtype(dtype).kind
        if kind == self.dtype.kind:
            return self.copy() if copy else self
        if kind in "iu":
            return np.trunc(self)
        convert = {"b": values.as_mask, "c": _as_complex}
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
        if method == "__call__" and "where" in options:
            if out is None:
                raise RuleError("where= needs out=, which holds the other values; or use np.where")
            mask = options.pop("where")
            return _stored(Traced(each(values.where, mask, ufunc(*given, **options), out)), out)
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
        return _stored(found, out)

    def __array_function__(self, function: Callable, _: Any, given: Any, options: Any) -> Any:
        current().follow_user()
        options = dict(options)
        out = options.pop("out", None)
        if function in self.functions:
            return _stored(self.functions[function](*given, **options), out)
        return _stored(_on_constants(function.__name__, function, given, options), out)


def _stored(found: Any, out: Any) -> Any:
    if out is None or np.ndim(out) == 0:  # a scalar is not changed by +=
        return found
    if not isinstance(out, Traced):
        raise RuleError("a plain array cannot be changed in place here; write a = a + b")
    out[...] = found
    return out


class _View(Traced):
    """What numpy gives as a view, though it has cells of its own: .real, or a row from the data."""

    def __init__(self, read: Callable[[], NDArray], write: Callable[[Traced], None]) -> None:
        self.read, self.write = read, write

    @property
    def cells(self) -> NDArray:  # type: ignore[override]
        return read_only(self.read()).cells

    def __getitem__(self, key: Any) -> Traced:
        now = self.copy()
        found = now[key]
        if not (isinstance(found, _View) or np.shares_memory(found.cells, now.cells)):
            return found
        return _View(lambda: self.copy()[key].cells, lambda new: self.__setitem__(key, new))

    def __setitem__(self, key: Any, new: Any) -> None:
        changed = self.copy()
        changed[key] = new
        self.write(changed)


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
                "the functions that docs/rules.md lists" + INSTEAD.get(name, "")
            )
        return np.asarray(a.known(name, ""))

    found = function(*nested(known, given), **nested(known, options))
    return Traced(cells_of(found)) if getattr(found, "dtype", np.dtype(int)).kind in "fc" else found
