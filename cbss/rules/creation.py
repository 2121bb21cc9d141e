"""Makes np.zeros and its kin give traced arrays, so that a rule can assign to them.

numpy has no hook for these functions, as they take no array. So they are replaced while a rule is
traced. Only that rule's own code on that thread sees a difference.
"""

import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from .arrays import Traced, cells_of, nested
from .context import is_tracing, is_users

CREATORS = (
    "zeros",
    "ones",
    "empty",
    "eye",
    "identity",
    "zeros_like",
    "ones_like",
    "empty_like",
    "diag",
)
CONVERTERS = ("array", "asarray", "asanyarray", "ascontiguousarray")
_lock = threading.RLock()


def _traced_unless_whole(array: Any) -> Any:
    """Whole numbers and masks stay plain, since they serve as indices."""
    is_plain = isinstance(array, np.ndarray) and array.dtype.kind in "fc"
    return Traced(cells_of(array)) if is_plain else array


def _converted(original: Callable, a: Any, dtype: Any = None, **options: Any) -> Any:
    found: list[Traced] = []
    nested(found.append, a)
    if not found:
        return _traced_unless_whole(original(a, dtype, **options))
    array = Traced(cells_of(a))
    array = array.copy() if original.__name__ == "array" else array
    array = array.reshape((1,) * (options.get("ndmin", 0) - array.ndim) + array.shape)
    return array if dtype is None else array.astype(dtype)


def _created(name: str, original: Callable, *given: Any, **options: Any) -> Any:
    if name in CONVERTERS:
        return _converted(original, *given, **options)
    array = original(*given, **options)
    if name.startswith("empty") and isinstance(array, np.ndarray):
        array.fill(0)
    return _traced_unless_whole(array)


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = Traced(cells_of(fill_value))
    return np.full_like(value, value, dtype, shape=shape)


def _replacement(name: str, original: Callable) -> Callable:
    @functools.wraps(original)
    def create(*given: Any, **options: Any) -> Any:
        if not (is_tracing() and is_users(sys._getframe(1).f_globals)):
            return original(*given, **options)
        if name == "full":
            return _full(*given, **options)
        return _created(name, original, *given, **options)

    return create


def _namespaces(rule: Any) -> list[dict[str, Any]]:
    """Those of the functions that a rule can reach, which may have imported numpy's by name."""
    waiting = [member for kind in type(rule).__mro__ for member in vars(kind).values()]
    waiting, seen = waiting + list(vars(rule).values()), set()
    while waiting:
        function = waiting.pop()
        if inspect.isfunction(function) and function not in seen and is_users(function.__globals__):
            seen.add(function)
            waiting += map(function.__globals__.get, function.__code__.co_names)
            with suppress(ValueError):  # a cell that is not yet filled
                waiting += [cell.cell_contents for cell in function.__closure__ or ()]
    return list({id(function.__globals__): function.__globals__ for function in seen}.values())


@contextmanager
def creating_traced_arrays(rule: Any) -> Iterator[None]:
    with _lock:
        originals = {name: getattr(np, name) for name in (*CREATORS, *CONVERTERS, "full")}
        places = [
            (namespace, name)
            for namespace in (vars(np), *_namespaces(rule))
            for name, original in originals.items()
            if namespace.get(name) is original
        ]
        for namespace, name in places:
            namespace[name] = _replacement(name, originals[name])
        try:
            yield
        finally:
            for namespace, name in places:
                namespace[name] = originals[name]
