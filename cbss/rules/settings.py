"""The settings of a rule. C reads numbers as it runs; any other value shapes the graph."""

import json
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

DATA = (str, numbers.Number, np.ndarray, np.generic)
NUMBER_TYPES = {np.dtype(code).name: code for code in "?bhilqBHILQefdFD"}
READERS: dict[str, Callable[[Any], Any]] = {
    "array": lambda content: np.array(content[0], NUMBER_TYPES[content[1]]),
    "complex": lambda content: complex(*content),
    "tuple": tuple,
    "dict": dict,
}


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _as_plain(value: Any) -> Any:
    """For JSON, which is left only a description of functions and the like."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_as_plain, value))
    if isinstance(value, dict):
        return {str(key): _as_plain(item) for key, item in value.items()}
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__name__", None) or repr(value)


def as_text(value: Any) -> str:
    """Equal for values that give the same graph."""
    return json.dumps(float(value) if is_number(value) else _as_plain(value))


def identities(value: Any) -> list[int]:
    """Of the functions and the like in a value, which its text does not tell apart."""
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return [k for item in items for k in identities(item)]
    return [] if value is None or isinstance(value, DATA) else [id(value)]


def as_data(value: Any) -> Any:
    """For a file. What JSON has no form for is a dict of its kind and its content."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, np.ndarray) and value.dtype.name in NUMBER_TYPES:
        return {"array": [as_data(value.tolist()), value.dtype.name]}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if type(value) in (list, tuple, dict):
        items = list(map(as_data, value.items() if type(value) is dict else value))
        return items if type(value) is list else {type(value).__name__: items}
    if value is None or isinstance(value, str | int | float):
        return value
    is_numpys = isinstance(value, np.ufunc) and vars(np).get(value.__name__) is value
    return {"ufunc" if is_numpys else "code": _as_plain(value)}


def from_data(data: Any, lost: list[Any]) -> Any:
    """Code comes back as its description, which is also added to `lost`."""
    if isinstance(data, list):
        return [from_data(item, lost) for item in data]
    if not isinstance(data, dict):
        return data
    ((kind, content),) = data.items()
    if kind == "ufunc" and isinstance(vars(np).get(content), np.ufunc):
        return vars(np)[content]
    if kind not in READERS:
        lost.append(content)
        return content
    return READERS[kind](from_data(content, lost))
