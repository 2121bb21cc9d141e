"""Finds the best steps for a scenario."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support import checks, text
from ...adaptive.settings import LEAST
from ..job.contenders import is_adaptive, with_settings
from ..report.result import SweepResult
from .sweep import sweep

Objective = Callable[[SweepResult], NDArray]


def _time(result: SweepResult) -> NDArray:
    return result.samples_to(result.scenario.separated_db + 10 * np.log10(result.n_sources))


OBJECTIVES: dict[str, Objective] = {
    "area": lambda result: text.decibels(result.mean).mean(-1),
    "steady_state": lambda result: text.decibels(result.steady_state()),
    "time": _time,
}
COARSE = [1 / 16, 1 / 4, 1, 4, 16]
FINER = [4, 4, 4, 2, 2, 2**0.5, 2**0.25]


class Tuned(NamedTuple):
    """`score` and `result` come from trials that the search never saw."""

    separator: Any
    score: float
    result: SweepResult


def tune(
    separator: Any,
    objective: str | Objective = "area",
    *,
    settings: Iterable[str] | None = None,
    trials: int = 256,
    seed: int = 0,
    **options: Any,
) -> Tuned:
    """Returns a copy of the separator with the `settings`, by default its steps, that minimise

    "area": the mean index in dB, averaged over the run;
    "steady_state": the mean index over the last quarter, in dB;
    "time": the samples until the mean index per source stays under `separated_db`;
    or a function from a SweepResult to one number per cell.

    The search starts from a sixteenth to sixteen times the present values, and closes in to within
    a fifth. `options` are those of `sweep`, but for `checkpoint`.
    """
    if options.get("checkpoint"):
        raise ValueError("tune runs several sweeps, so it cannot share one checkpoint")
    if "grid" in options:
        raise ValueError("tune makes its own grid; call it once for each cell of yours")
    if not is_adaptive(separator):
        raise TypeError("tune takes an adaptive separator; for others, sweep a grid of settings")
    if not callable(objective):
        checks.one_of(objective, "objective", OBJECTIVES)
    score = objective if callable(objective) else OBJECTIVES[objective]
    steps = [name for name in separator.setting_names() if name.endswith(("step", "halving"))]
    others = [name for name in separator.setting_names() if type(getattr(separator, name)) is float]
    steps = steps or (["memory"] if hasattr(separator, "memory") else others)
    names = [settings] if isinstance(settings, str) else list(settings or steps)
    for name in names:
        checks.one_of(name, "a setting to tune", separator.setting_names())
    if not (best := {name: getattr(separator, name) for name in names}):
        raise ValueError("the separator has no settings to tune")
    for name, value in best.items():
        if not value or value < 0:
            raise ValueError(f"to tune {name!r}, give the separator a positive value to start from")
    for factors in COARSE, *([1, 1 / ratio, ratio] for ratio in FINER):
        grid = {
            name: [max(value * f, LEAST.get(name, 0)) for f in factors]
            for name, value in best.items()
        }
        result = sweep(separator, grid=grid, trials=trials, seed=seed, **options)
        scores, areas = np.ravel(score(result)), OBJECTIVES["area"](result).ravel()
        if scores.shape != areas.shape:
            raise ValueError(
                "the objective must give one number for each cell, as steady_state does"
            )
        # Ties, such as cells that never reach the level, go to the lower curve.
        winner = np.lexsort([areas, scores])[0]
        position = np.unravel_index(winner, [len(factors)] * len(grid))
        best = {name: float(values[k]) for (name, values), k in zip(grid.items(), position)}
    tuned = with_settings(separator, **best)
    fresh = sweep(tuned, trials=trials, seed=(seed + 1) % 2**64, **options)
    return Tuned(tuned, float(score(fresh)), fresh)
