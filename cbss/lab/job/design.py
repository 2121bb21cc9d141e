"""A whole sweep as the user stated it: separators, a grid and a scenario."""

import itertools
import math
import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import checks
from . import conditions
from .scenario import Scenario, study_of
from .study import Study

MAX_CELLS = 100_000
MAX_BUILDS = 256  # of one rule; each takes the compiler a second or more
MAX_VALUES = 10_000_000  # cells x points
MAX_HISTOGRAMS = 200_000  # cells x points, with quantiles

Grid = Mapping[str, Iterable[Any]]


def _named(separators: Any) -> dict[str, Any]:
    """Unfitted copies, by the names that the result gives them."""
    if isinstance(separators, Mapping):
        names, separators = list(map(str, separators)), list(separators.values())
    else:
        separators = list(separators) if isinstance(separators, list | tuple) else [separators]
        names = [type(separator).__name__ for separator in separators]
        names = [
            f"{name} {k + 1}" if names.count(name) > 1 else name for k, name in enumerate(names)
        ]
    if not separators or not all(
        hasattr(s, "method_for") and not isinstance(s, type) for s in separators
    ):
        raise TypeError("sweep takes adaptive separators, such as cbss.NS() or a list of them")
    return {name: type(s)(**s.get_params()) for name, s in zip(names, separators)}


class Design:
    def __init__(self, separators: Any, grid: Grid | None, scenario: Scenario) -> None:
        self.separators, self.scenario = _named(separators), scenario
        self.several = isinstance(separators, Mapping | list | tuple)
        self.grid = {name: self._axis(name, values) for name, values in (grid or {}).items()}
        self.axes = ({"separator": list(self.separators)} if self.several else {}) | self.grid
        self.shape = tuple(map(len, self.axes.values()))
        base = study_of(scenario)
        self._check_size(base)
        # Copies, so that the result outlives changes to the arrays that were passed.
        self.scenario = pickle.loads(pickle.dumps(scenario))
        each = self.separators.values()
        self.methods = {name: self._methods(base, s) for name, s in self.separators.items()}
        self.studies = [self._study(base, separator) for separator in each]
        if all(len(methods) == 1 for methods in self.methods.values()):
            pairs = zip(self.studies, self.methods.values())
            self.studies = [replace(study, method=methods[0]) for study, methods in pairs]
        else:  # all studies have as many cells, so each gets one
            self.studies = [
                replace(study.part(slice(k, k + 1), slice(None)), method=methods[k % len(methods)])
                for study, methods in zip(self.studies, self.methods.values())
                for k in range(len(study.settings))
            ]

    def _methods(self, base: Study, separator: Any) -> list[Any]:
        """One for all cells; or one for each, if a setting on the grid shapes a rule's graph."""
        size = base.sensors, len(base.laws), base.dtype
        if hasattr(separator, "method"):
            return [separator.method_for(*size)]
        distinct: list[Any] = []
        own, methods = separator.get_params(), []
        for cell in itertools.product(*self.grid.values()):
            settings = {name: value for name, value in zip(self.grid, cell) if name in own}
            rule = type(separator)(**own | settings)
            if not (program := next(filter(rule.fits, reversed(distinct)), None)):
                distinct.append(program := rule.method_for(*size))
            if program.outputs != len(base.laws):
                raise ValueError(
                    f"the rule gives {program.outputs} outputs, but mixing has {len(base.laws)} "
                    "columns; a sweep needs an output for each source, so make self.n_sources"
                )
            if len(distinct) > MAX_BUILDS:
                raise ValueError(f"the grid needs over {MAX_BUILDS} builds of the rule, the limit")
            methods.append(program)
        return methods if len(distinct) > 1 else distinct

    def _axis(self, name: str, values: Iterable[Any]) -> list[Any]:
        settings = [name for s in self.separators.values() for name in s.setting_names()]
        checks.one_of(name, "a grid axis", dict.fromkeys(settings + conditions.NAMES))
        values = list(itertools.islice(values, MAX_CELLS + 1)) if np.iterable(values) else []
        if not values:
            raise ValueError(f"the grid needs a list of values for {name!r}")
        if any(map(callable, values)):
            raise TypeError(f"a grid cannot hold functions; give a dict of rules for {name!r}")
        return [value.item() if isinstance(value, np.generic) else value for value in values]

    def _check_size(self, study: Study) -> None:
        if (cells := math.prod(self.shape)) > MAX_CELLS:
            raise ValueError(f"the grid has too many cells; the limit is {MAX_CELLS:,}")
        limit = MAX_HISTOGRAMS if study.quantiles else MAX_VALUES
        if (values := cells * study.point_count) > limit:
            raise ValueError(
                f"the result would hold {values:,} points (cells x samples / every); "
                f"the limit is {limit:,}{' with quantiles' * study.quantiles}, so raise `every`"
            )

    def _encoded(self, name: str, default: Any, encode: Callable[[str, Any], float]) -> NDArray:
        """The value that C reads, ready to broadcast over the grid."""
        if name not in self.grid:
            return np.array(encode(name, default))
        shape = [-1 if axis == name else 1 for axis in self.grid]
        return np.reshape([encode(name, value) for value in self.grid[name]], shape)

    def _table(self, columns: Iterable[Any], dtype: np.dtype) -> NDArray:
        columns = list(columns)
        table = np.empty((*map(len, self.grid.values()), len(columns)), dtype)
        for k, column in enumerate(columns):
            table[..., k] = column
        return table.reshape(math.prod(table.shape[:-1]), len(columns))

    def _study(self, base: Study, separator: Any) -> Study:
        n = len(base.laws)
        if separator.n_sources not in (None, n):
            raise ValueError(f"n_sources is {separator.n_sources}, but mixing has {n} columns")
        settings = {
            name: self._encoded(name, getattr(separator, name), separator.encode_setting)
            for name in separator.setting_names()
        }
        effects = {
            name: self._encoded(name, getattr(self.scenario, name), conditions.encode)
            for name in conditions.NAMES
        }
        memory = separator.stage_memory(settings.get("memory", math.inf))
        columns = conditions.columns(n, memory, effects)
        return replace(
            base,
            settings=self._table(settings.values(), base.powers.dtype),
            conditions=self._table(columns, base.powers.dtype),
            noisy=base.noisy or "snr_db" in self.grid,
        )

    def cell(self, values: Mapping[str, Any]) -> tuple[int, ...]:
        """The position of the cell with these values on the axes."""
        if set(values) != set(self.axes):
            raise ValueError(f"name the cell by a value for each axis: {list(self.axes)}")
        for name, options in self.axes.items():
            checks.one_of(values[name], name, options)
        return tuple(options.index(values[name]) for name, options in self.axes.items())
