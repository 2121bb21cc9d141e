"""Makes np.zeros and its kin give traced arrays, so that a rule can assign to them.

numpy has no hook for these functions, as they take no array. So they are replaced while a rule is
traced. Only that rule's own code on that thread sees a difference: compiled code, such as
np.random's, would take a traced array for memory to write to.
"""

import dis
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

import numpy as np

from .arrays import Traced, cells_of, nested
from .context import is_tracing, is_users

CREATORS = """arange empty empty_like eye identity linspace ones ones_like zeros
    zeros_like""".split()  # noqa: SIM905
CONVERTERS = ("array", "asarray", "asanyarray", "ascontiguousarray")
_lock = threading.RLock()


def _traced_unless_whole(array: Any) -> Any:
    """Whole numbers and masks stay plain, since they serve as indices."""
    is_plain = isinstance(array, np.ndarray) and array.dtype.kind in "fc"
    return Traced(cells_of(array)) if is_plain else array


def _holds_traced(given: Any) -> bool:
    found: list[Traced] = []
    nested(found.append, given)
    return bool(found)


def _converted(original: Callable, a: Any, dtype: Any = None, **options: Any) -> Any:
    if not _holds_traced(a):
        return _traced_unless_whole(original(a, dtype, **options))
    array = Traced(cells_of(a))
    array = array.reshape((1,) * (options.get("ndmin", 0) - array.ndim) + array.shape)
    copy = options.get("copy", original.__name__ == "array")
    return array.astype(array.dtype if dtype is None else dtype, copy=copy)


def _created(name: str, original: Callable, *given: Any, **options: Any) -> Any:
    if name in OTHERS:
        return OTHERS[name](original, *given, **options)
    if name in CONVERTERS:
        return _converted(original, *given, **options)
    array = original(*given, **options)
    if name.startswith("empty") and isinstance(array, np.ndarray):
        array.fill(0)
    return _traced_unless_whole(array)


def _full(original: Callable, shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    if not isinstance(fill_value, Traced):
        return _traced_unless_whole(original(shape, fill_value, dtype))
    return np.full_like(fill_value, fill_value, dtype, shape=shape)


def _take(original: Callable, a: Any, indices: Any, *rest: Any, **options: Any) -> Any:
    table = Traced(cells_of(a)) if isinstance(indices, Traced) else a
    return original(table, indices, *rest, **options)


def _is_scalar(original: Callable, element: Any) -> bool:
    return element.ndim == 0 if isinstance(element, Traced) else original(element)


def _of_list(original: Callable, *given: Any, **options: Any) -> Any:
    """numpy looks for traced arrays among the arguments, but not in lists there."""
    first = [Traced(cells_of(a)) if _holds_traced(a) else a for a in given[:1]]
    return _traced_unless_whole(original(*first, *given[1:], **options))


OTHERS: dict[str, Callable] = {
    "full": _full,
    "take": _take,
    "isscalar": _is_scalar,
    **dict.fromkeys("argmax argmin diag max mean min prod sum".split(), _of_list),  # noqa: SIM905
}


class _Joiner:
    """np.r_ or np.c_."""

    def __init__(self, original: Any, join: Callable) -> None:
        self.original, self.join = original, join

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        if not _holds_traced(items) or isinstance(items[0], str):
            return _traced_unless_whole(self.original[key]) if is_tracing() else self.original[key]
        parts = [np.r_[item] if isinstance(item, slice) else item for item in items]
        return self.join([Traced(np.atleast_1d(cells_of(part))) for part in parts])


def _replacement(name: str, original: Any) -> Any:
    if name in ("r_", "c_"):
        return _Joiner(original, np.concatenate if name == "r_" else np.column_stack)

    @functools.wraps(original)
    def create(*given: Any, **options: Any) -> Any:
        if not is_tracing():
            return original(*given, **options)
        return _created(name, original, *given, **options)

    return create


def _namespaces(rule: Any) -> list[dict[str, Any]]:
    """Those of the functions that a rule can reach, which may have imported numpy's by name."""
    waiting, seen = [*type(rule).__mro__, *vars(rule).values()], {}
    while waiting:
        found = waiting.pop()
        if id(found) in seen:
            continue
        seen[id(found)] = found
        if isinstance(found, type) and is_users({"__name__": str(found.__module__)}):
            waiting += vars(found).values()
        elif isinstance(found, staticmethod | classmethod | property | functools.partial):
            waiting += [getattr(found, name, None) for name in ("__func__", "fget", "func")]
        elif inspect.isfunction(found) and is_users(found.__globals__):
            waiting += map(found.__globals__.get, found.__code__.co_names)
            with suppress(ValueError):  # a cell that is not yet filled
                waiting += [cell.cell_contents for cell in found.__closure__ or ()]
    spaces = [found.__globals__ for found in seen.values() if inspect.isfunction(found)]
    return list({id(space): space for space in spaces if is_users(space)}.values())


def _is_asking(frame: FrameType, name: str) -> bool:
    """Whether this is the user's code at `np.name`. Compiled code has no frame of its own, so its
    caller's is seen, in the middle of a call."""
    code = frame.f_code
    is_at_dot = dis.opname[code.co_code[frame.f_lasti]] in ("LOAD_ATTR", "LOAD_METHOD")
    return is_at_dot and name in code.co_names and is_users(frame.f_globals)


@contextmanager
def creating_traced_arrays(rule: Any) -> Iterator[None]:
    with _lock:
        names = (*CREATORS, *CONVERTERS, *OTHERS, "r_", "c_", "__getattr__")
        module = vars(np)
        if "zeros" not in module:  # a trace within a trace
            yield
            return
        originals = {name: module[name] for name in names}
        replaced = {name: _replacement(name, originals[name]) for name in names[:-1]}

        def look_up(name: str) -> Any:
            if name not in replaced:
                return originals["__getattr__"](name)
            is_rules = is_tracing() and _is_asking(sys._getframe(1), name)
            return (replaced if is_rules else originals)[name]

        by_identity = {id(originals[name]): name for name in replaced}
        imported = [
            (namespace, alias, by_identity[id(value)])
            for namespace in _namespaces(rule)
            for alias, value in list(namespace.items())
            if id(value) in by_identity
        ]
        try:
            module["__getattr__"] = look_up
            for name in replaced:
                del module[name]
            for namespace, alias, name in imported:
                namespace[alias] = replaced[name]
            yield
        finally:
            module.update(originals)
            for namespace, alias, name in imported:
                namespace[alias] = originals[name]
