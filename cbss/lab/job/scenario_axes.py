"""Grid axes whose values are parts of a scenario. A result knows those by labels."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._support import text

NAMES = ("mixing", "sources", "powers", "carrier_offsets")
LONGEST_LABEL = 60


def _described(value: Any) -> str | None:
    """In a few words, or None for an array."""
    if dataclasses.is_dataclass(value):
        given = [f for f in dataclasses.fields(value) if getattr(value, f.name) is not f.default]
        parts = [(f, _described(getattr(value, f.name))) for f in given]
        shown = [
            f"{f'{f.name}=' * (f.default is not dataclasses.MISSING)}{part or '...'}"
            for f, part in parts
            if part != text.short(f.default)
        ]
        return f"{type(value).__name__}({', '.join(shown)})"
    if value is None or np.isscalar(value):
        return text.short(value)
    if isinstance(value, np.ndarray) and value.ndim == 1:
        value = value.tolist()
    if isinstance(value, list | tuple) and all(np.ndim(item) == 0 for item in value):
        return ", ".join(str(_described(item)) for item in value)
    return None


def labelled(name: str, values: Any, most: int) -> dict[Any, Any]:
    """A mapping has its own labels."""
    if isinstance(values, Mapping):
        keys = (key.item() if isinstance(key, np.generic) else key for key in values)
        return {
            k if isinstance(k, int | float) else str(k): v for k, v in zip(keys, values.values())
        }
    if isinstance(values, str) or not np.iterable(values):
        return {}
    values = list(itertools.islice(values, most))
    labels = list(map(_described, values))
    counts = Counter(labels)
    return {
        label if label and counts[label] == 1 and len(label) <= LONGEST_LABEL else f"{name} {k}": v
        for k, (label, v) in enumerate(zip(labels, values), 1)
    }


def _same(a: Any, b: Any) -> bool:
    if not dataclasses.is_dataclass(a):
        return not dataclasses.is_dataclass(b) and np.array_equal(a, b)
    return type(a) is type(b) and all(map(_same, vars(a).values(), vars(b).values()))


def label_of(value: Any, scenes: dict[Any, Any]) -> Any:
    """That of the scene that is equal to the value; else the value is taken for a label."""
    if np.isscalar(value):
        return value
    return next((label for label, scene in scenes.items() if _same(scene, value)), repr(value))
