"""Grid axes whose values are parts of a scenario. A result knows those by labels."""

import dataclasses
import itertools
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
    if (
        all(labels)
        and len(set(labels)) == len(labels)
        and max(map(len, map(str, labels)), default=0) <= LONGEST_LABEL
    ):
        return dict(zip(labels, values))
    return {f"{name} {k}": value for k, value in enumerate(values, 1)}


def label_of(value: Any, scenes: dict[Any, Any]) -> Any:
    """That of the scene that is equal to the value; else the value is taken for a label."""
    if np.isscalar(value):
        return value
    for label, scene in scenes.items():
        if (
            repr(scene) == repr(value)
            if dataclasses.is_dataclass(scene)
            else np.array_equal(scene, value)
        ):
            return label
    return repr(value)
