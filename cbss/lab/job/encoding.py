"""A design as JSON and named arrays, for result files and checkpoints."""

import dataclasses
import hashlib
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...separator import Separator
from .design import Design
from .mixtures import Drift, Jump, RandomMixing
from .scenario import Scenario
from .sources import Modulated

CLASSES = {kind.__name__: kind for kind in (Scenario, RandomMixing, Drift, Jump, Modulated)}


def _encode(value: Any, arrays: dict[str, NDArray]) -> Any:
    if dataclasses.is_dataclass(value):
        fields = {
            f.name: _encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value)
        }
        return {"class": type(value).__name__, "fields": fields}
    if isinstance(value, type | np.dtype):
        return np.dtype(value).name
    if value is None or np.isscalar(value):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple) and isinstance(value[0], str | Modulated):
        return [_encode(item, arrays) for item in value]
    name, array = f"given_{len(arrays)}", np.asarray(value)
    arrays[name] = np.ascontiguousarray(array, float if array.dtype.kind == "O" else None)
    return {"array": name}


def _decode(value: Any, arrays: dict[str, NDArray]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "programs" in value:
        return Separator.class_of(value)(**value["settings"])
    kind = {**CLASSES, **Separator.classes}[value["class"]]
    return kind(**{name: _decode(field, arrays) for name, field in value["fields"].items()})


def encode(design: Design) -> tuple[dict[str, Any], dict[str, NDArray]]:
    arrays: dict[str, NDArray] = {}
    separators = {
        name: _encode(s, arrays)
        if hasattr(s, "method")
        else s.description(list(dict.fromkeys(design.methods[name])))
        for name, s in design.separators.items()
    }
    header = {"separators": separators, "several": design.several, "grid": design.grid}
    return header | {"scenario": _encode(design.scenario, arrays)}, arrays


def decode(header: dict[str, Any], arrays: dict[str, NDArray]) -> Design:
    """Goes through the same checks as a new design."""
    separators = {name: _decode(s, arrays) for name, s in header["separators"].items()}
    given = separators if header["several"] else next(iter(separators.values()))
    return Design(given, header["grid"], _decode(header["scenario"], arrays))


def fingerprint(design: Design) -> str:
    """Equal for two designs exactly when they give C the same work."""
    digest = hashlib.sha256()
    for study in design.studies:
        fields = dict(vars(study))
        arrays = [fields.pop(name) for name in ("settings", "conditions", "powers", "given")]
        fields["mixtures"] = [mixture[1:] for mixture in study.mixtures]
        digest.update(json.dumps(fields, default=repr).encode())
        for array in *arrays, *(mixture.matrices for mixture in study.mixtures):
            if array is not None:
                digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
