"""The settings of a rule. C reads numbers as it runs; any other value shapes the graph."""

import json
import numbers
from typing import Any

import numpy as np


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def as_data(value: Any) -> Any:
    """For JSON, which is left only a description of functions and the like."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(as_data, value))
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__name__", None) or repr(value)


def as_text(value: Any) -> str:
    """Equal for values that give the same graph."""
    return json.dumps(float(value) if is_number(value) else as_data(value))
