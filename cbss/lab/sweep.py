"""The entry point of a Monte-Carlo study."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._threads import thread_count
from ..adaptive.base import Adaptive
from .engine import run_study
from .result import SweepResult
from .study import checked_grid, make_study


def sweep(
    separator: Adaptive,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    threads: int | None = None,
    **scenario: Any,
) -> SweepResult:
    """Runs independent trials of a separator, each from a fresh start."""
    axes = checked_grid(separator, grid)
    study = make_study(separator, axes, **scenario)
    totals = run_study(study, thread_count(threads))
    return SweepResult(axes, study.points, len(study.trials), totals)
