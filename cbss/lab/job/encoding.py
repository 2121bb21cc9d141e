"""A design as JSON and named arrays, for result files and checkpoints."""

import dataclasses
import hashlib
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...separator import Separator
from . import contenders
from .contenders import Absent, Oracle, is_adaptive
from .design import Design
from .mixtures import Drift, Fading, Jump, RandomMixing, Varying
from .scenario import Scenario
from .sources import Modulated

PARTS = Scenario, RandomMixing, Fading, Varying, Drift, Jump, Modulated, Oracle
PLAIN_FIELDS = (
    "trials",
    "samples",
    "every",
    "seed",
    "separated",
    "noisy",
    "quantiles",
    "symbol_errors",
)


def _classes() -> dict[str, type]:
    """Those that a file may name."""
    return {kind.__name__: kind for kind in PARTS} | Separator.classes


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
    if "programs" in value or "in fixed point" in value:
        return Separator.class_of(value)(**value["settings"])
    if "absent" in value:
        return Absent(str(value["absent"]), **value["settings"])
    kind = _classes()[value["class"]]
    return kind(**{name: _decode(field, arrays) for name, field in value["fields"].items()})


def _encode_separator(separator: Any, methods: list[Any], arrays: dict[str, NDArray]) -> Any:
    """No code is stored: of a rule its graphs, and of another library's estimator its name."""
    if is_adaptive(separator) and not hasattr(separator, "method"):
        return separator.description(list(dict.fromkeys(methods)))
    name = contenders.name_of(separator)
    if _classes().get(name) is type(separator):
        return _encode(separator, arrays)
    return {
        "absent": name,
        "settings": json.loads(json.dumps(contenders.settings_of(separator), default=repr)),
    }


def encode(design: Design) -> tuple[dict[str, Any], dict[str, NDArray]]:
    arrays: dict[str, NDArray] = {}
    header = {
        "separators": {
            name: _encode_separator(separator, design.methods[name], arrays)
            for name, separator in design.separators.items()
        },
        "several": design.several,
        "grid": design.grid,
        "scenes": {
            name: [_encode(scene, arrays) for scene in scenes.values()]
            for name, scenes in design.scenes.items()
        },
        "scenario": _encode(design.scenario, arrays),
    }
    return header, arrays


def decode(header: dict[str, Any], arrays: dict[str, NDArray]) -> Design:
    """Goes through the same checks as a new design."""
    separators = {name: _decode(s, arrays) for name, s in header["separators"].items()}
    given = separators if header["several"] else next(iter(separators.values()))
    grid = dict(header["grid"])
    for name, scenes in header.get("scenes", {}).items():
        grid[name] = dict(zip(grid[name], _decode(scenes, arrays), strict=True))
    return Design(given, grid, vars(_decode(header["scenario"], arrays)))


def fingerprint(design: Design) -> str:
    """Equal for two designs exactly when they give C the same work. What version 1 lacked counts
    only where it is used, so that its checkpoints are still known."""
    digest = hashlib.sha256()
    for study in design.studies:
        course = study.course
        fields = {
            "method": study.method,
            "laws": study.laws,
            "mixtures": [mixture[1 : 3 + mixture.exact] for mixture in study.mixtures],
            "drift": course.drift,
            **{name: getattr(study, name) for name in PLAIN_FIELDS},
            **({"knots": (course.spacing, *course[3:])} if course.spacing else {}),
        }
        digest.update(json.dumps(fields, default=repr).encode())
        arrays = [study.settings, study.conditions, study.powers, study.given]
        arrays += [mixture.matrices for mixture in study.mixtures]
        for array in *arrays, course.knots, study.amplitudes, study.carriers:
            if array is not None:
                digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
