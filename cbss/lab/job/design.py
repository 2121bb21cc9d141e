"""A whole sweep as the user stated it: separators, a grid and a scenario."""

import itertools
import math
import pickle
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._support import checks
from . import conditions, scenario_axes
from .contenders import is_adaptive, is_batch
from .entrants import named, setting_names
from .layout import Layout
from .mixtures import sampled
from .scenario import Scenario, sample_count, study_of
from .study import Study

MAX_CELLS = 100_000
MAX_VALUES = 10_000_000  # cells x points
MAX_HISTOGRAMS = 200_000  # cells x points, with quantiles
MAX_FITTED = 2**28  # samples x sensors
BATCH_POINTS = 4  # by default, since each takes a fit

Grid = Mapping[str, Iterable[Any]]


class Design:
    """Its studies have equally many cells, and follow each other in the order of the result."""

    def __init__(self, separators: Any, grid: Grid | None, settings: Mapping[str, Any]) -> None:
        self.separators = named(separators)
        self.several = isinstance(separators, Mapping | list | tuple)
        self.scenes: dict[str, dict[Any, Any]] = {}  # the grid's mixtures and the like, by label
        if not isinstance(grid, Mapping | None):
            raise TypeError("grid must map names to lists, as in {'snr_db': [10, 20]}")
        self.grid = {name: self._axis(name, values) for name, values in (grid or {}).items()}
        self.axes = ({"separator": list(self.separators)} if self.several else {}) | self.grid
        self.shape = tuple(map(len, self.axes.values()))
        if math.prod(self.shape) > MAX_CELLS:
            raise ValueError(f"the grid has too many cells; the limit is {MAX_CELLS:,}")
        self.scenario = self._scenario(settings)
        bases = self._checked_bases()
        # Copies, so that the result outlives changes to the arrays that were passed.
        self.scenario, self.scenes = pickle.loads(pickle.dumps((self.scenario, self.scenes)))
        layout = Layout(self.scenario, self.grid, list(self.scenes), bases)
        self.methods = {name: layout.methods(s) for name, s in self.separators.items()}
        self.studies = layout.studies([*self.separators.values()], [*self.methods.values()])

    def _axis(self, name: str, values: Iterable[Any]) -> list[Any]:
        settings = [name for s in self.separators.values() for name in setting_names(s)]
        known = [*settings, *conditions.NAMES, *scenario_axes.NAMES]
        checks.one_of(name, "a grid axis", dict.fromkeys(known))
        if name in scenario_axes.NAMES and name not in settings:
            self.scenes[name] = scenario_axes.labelled(name, values, MAX_CELLS + 1)
            values = self.scenes[name]
        is_list = np.iterable(values) and not isinstance(values, str)
        values = list(itertools.islice(values, MAX_CELLS + 1)) if is_list else []
        if not values:
            raise ValueError(f"the grid needs a list of values for {name!r}")
        if any(callable(value) or isinstance(value, np.ndarray | dict) for value in values):
            raise TypeError(
                f"a grid cannot hold functions, arrays or dicts for {name!r}; give a dict of "
                "separators"
            )
        return [value.item() if isinstance(value, np.generic) else value for value in values]

    def _scenario(self, settings: Mapping[str, Any]) -> Scenario:
        """That of the first cell, with functions of time turned into matrices."""
        first = {name: next(iter(scenes.values())) for name, scenes in self.scenes.items()}
        for name, value in settings.items():
            if name not in (known := list(Scenario.__annotations__)):
                raise TypeError(f"a scenario takes {str(known)[1:-1]}, not {name!r}")
            if name in conditions.NAMES and np.ndim(value):
                raise ValueError(f"{name} must be a finite number; a list goes in `grid`")
        if "mixing" not in {**settings, **first}:
            raise TypeError("sweep needs `mixing`: a matrix, cbss.RandomMixing(2) or the like")
        scenario = Scenario(**{**settings, **first})
        if not any(map(is_adaptive, self.separators.values())) and (
            scenario.coefficient_bits is not None or "coefficient_bits" in self.grid
        ):
            raise ValueError("coefficient_bits rounds only the matrices of adaptive separators")
        samples = sample_count(scenario)
        if "mixing" in self.scenes:
            self.scenes["mixing"] = {
                k: sampled(m, samples) for k, m in self.scenes["mixing"].items()
            }
        if scenario.every is None and any(map(is_batch, self.separators.values())):
            scenario = replace(scenario, every=-(-samples // BATCH_POINTS))
        return replace(scenario, mixing=sampled(scenario.mixing, samples))

    def _checked_bases(self) -> dict[tuple[Any, ...], Study]:
        """A study with no separator for each combination of the scenes' labels."""
        bases = {}
        for labels in itertools.product(*self.scenes.values()):
            scene = {name: self.scenes[name][label] for name, label in zip(self.scenes, labels)}
            bases[labels] = study = study_of(replace(self.scenario, **scene))
            limit = MAX_HISTOGRAMS if study.quantiles else MAX_VALUES
            if (values := math.prod(self.shape) * study.point_count) > limit:
                raise ValueError(
                    f"the result would hold {values:,} points (cells x samples / every); "
                    f"the limit is {limit:,}{' with quantiles' * study.quantiles}, so raise `every`"
                )
            drawn = study.samples * study.sensors
            if drawn > MAX_FITTED and any(map(is_batch, self.separators.values())):
                raise ValueError(
                    f"a batch method would hold {drawn:,} values (samples x sensors) for each fit; "
                    f"the limit is {MAX_FITTED:,}"
                )
        if len({study.samples for study in bases.values()}) > 1:
            raise ValueError("the sources on the grid differ in length; give `samples`")
        shared: dict[str, Any] = {
            "most_sources": max(len(study.laws) for study in bases.values()),
            "noisy": self.scenario.snr_db is not None or "snr_db" in self.grid,
        }
        return {labels: replace(study, **shared) for labels, study in bases.items()}

    def cell(self, values: Mapping[str, Any]) -> tuple[int, ...]:
        """The position of the cell with these values on the axes. A scene goes by its label too."""
        if set(values) != set(self.axes):
            raise ValueError(f"name the cell by a value for each axis: {list(self.axes)}")
        position = []
        for name, options in self.axes.items():
            value = (
                scenario_axes.label_of(values[name], self.scenes[name])
                if name in self.scenes
                else values[name]
            )
            checks.one_of(value, name, options)
            position.append(options.index(value))
        return tuple(position)
