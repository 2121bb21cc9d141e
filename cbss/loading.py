"""Reads any file that cbss saved."""

from typing import Any

from ._support import storage
from .lab.report.result import SweepResult
from .separator import Separator


def load(path: storage.PathLike) -> Any:
    """Reads a separator or the result of a sweep, as its `save` wrote it."""
    with storage.reading(path, "separator", "sweep") as (header, arrays):
        kind = SweepResult if header["format"] == "cbss sweep" else Separator
        return kind.from_file(header, arrays)
