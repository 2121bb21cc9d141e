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
from . import conditions, contenders, full_scale, scenario_axes
from .contenders import ORACLES, Batch, Oracle, Receiver, is_adaptive, is_batch
from .mixtures import sampled
from .scenario import Scenario, sample_count, study_of
from .study import Study

MAX_CELLS = 100_000
MAX_BUILDS = 256  # of one rule; each takes the compiler a second or so
MAX_VALUES = 10_000_000  # cells x points
MAX_HISTOGRAMS = 200_000  # cells x points, with quantiles
MAX_FITTED = 2**28  # samples x sensors
BATCH_POINTS = 4  # by default, since each takes a fit

Grid = Mapping[str, Iterable[Any]]


def _checked(separator: Any) -> Any:
    if getattr(separator, "__name__", None) == "match_correlations":
        from ...matching.published import PublishedMatching

        return PublishedMatching()
    if isinstance(separator, type) or not (hasattr(separator, "fit") or type(separator) is Oracle):
        raise TypeError(
            "sweep takes separators, such as cbss.NS(), oracles, and estimators with fit and "
            "components_; or a list of them"
        )
    return contenders.with_settings(separator)


def _named(separators: Any) -> dict[str, Any]:
    """Unfitted copies, by the names that the result gives them."""
    if isinstance(separators, Mapping):
        named = {str(name): _checked(separator) for name, separator in separators.items()}
    else:
        given = list(
            map(_checked, separators if isinstance(separators, list | tuple) else [separators])
        )
        names = list(map(contenders.name_of, given))
        named = {}
        for k, (name, separator) in enumerate(zip(names, given), 1):
            mark = (
                separator.kind if type(separator) is Oracle and given.count(separator) == 1 else k
            )
            named[f"{name} {mark}" if names.count(name) > 1 else name] = separator
    return named or {"": _checked(None)}


def _setting_names(separator: Any) -> list[str]:
    return (
        separator.setting_names()
        if is_adaptive(separator)
        else [*contenders.settings_of(separator)]
    )


class Design:
    """Its studies have equally many cells, and follow each other in the order of the result."""

    def __init__(self, separators: Any, grid: Grid | None, settings: Mapping[str, Any]) -> None:
        self.separators = _named(separators)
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
        self._bases = self._checked_bases()
        # Copies, so that the result outlives changes to the arrays that were passed.
        self.scenario, self.scenes = pickle.loads(pickle.dumps((self.scenario, self.scenes)))
        self.methods = {name: self._methods(s) for name, s in self.separators.items()}
        self.studies = self._studies()

    def _axis(self, name: str, values: Iterable[Any]) -> list[Any]:
        settings = [name for s in self.separators.values() for name in _setting_names(s)]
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
            checks.one_of(name, "an argument of sweep", Scenario.__annotations__)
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

    def _cells(self) -> Iterable[tuple[tuple[Any, ...], dict[str, Any]]]:
        """For each cell of the grid, the key of its base, and its values."""
        for values in itertools.product(*self.grid.values()):
            cell = dict(zip(self.grid, values))
            yield tuple(cell[name] for name in self.scenes), cell

    def _methods(self, separator: Any) -> list[Any]:
        """One for all cells; or one for each, if settings on the grid shape it."""
        if type(separator) is Oracle:
            return [separator.kind]
        if is_adaptive(separator) and hasattr(separator, "method"):
            return [separator.method]
        own, methods = set(_setting_names(separator)), []
        traced: dict[tuple[Any, ...], list[Any]] = {}
        for key, cell in self._cells():
            each = contenders.with_settings(separator, **{k: cell[k] for k in cell if k in own})
            base = self._bases[key]
            size = base.sensors, len(base.laws), base.dtype
            programs = traced.setdefault(size, [])
            methods.append(Batch(each) if is_batch(each) else self._program(each, size, programs))
        return methods[:1] if all(method is methods[0] for method in methods) else methods

    def _program(self, rule: Any, size: tuple[int, int, np.dtype], programs: list[Any]) -> Any:
        """One of those that were traced for this size, or else a new one."""
        if not (program := next(filter(rule.fits, reversed(programs)), None)):
            programs.append(program := rule.method_for(*size))
        if program.outputs != size[1]:
            raise ValueError(
                f"the rule gives {program.outputs} outputs, but mixing has {size[1]} columns; a "
                "sweep needs an output for each source, so make self.n_sources"
            )
        if len(programs) > MAX_BUILDS:
            raise ValueError(f"the grid needs over {MAX_BUILDS} builds of the rule, the limit")
        return program

    def _studies(self) -> list[Study]:
        """One for each separator, unless its cells need studies of their own; then all get one."""
        by_cell = len(self._bases) > 1 or any(len(each) > 1 for each in self.methods.values())
        studies = []
        for separator, methods in zip(self.separators.values(), self.methods.values()):
            whole = {key: self._study(base, separator) for key, base in self._bases.items()}
            if not by_cell:
                studies += [replace(study, method=methods[0]) for study in whole.values()]
                continue
            for k, (key, _) in enumerate(self._cells()):
                one = whole[key].part(slice(k, k + 1), slice(None))
                studies.append(replace(one, method=methods[k % len(methods)]))
        return studies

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

    def _effects(self, base: Study, has_coefficients: bool) -> dict[str, NDArray]:
        rounds = self.scenario.coefficient_bits is not None or "coefficient_bits" in self.grid
        fitting = full_scale.fitting(base) if rounds else full_scale.LEAST

        def encode(name: str, value: Any) -> float:
            if name == "coefficient_bits" and not has_coefficients:
                return 0
            is_unset = name == "coefficient_full_scale" and value is None
            return conditions.encode(name, fitting if is_unset else value)

        scenario = self.scenario
        return {
            name: self._encoded(name, getattr(scenario, name), encode) for name in conditions.NAMES
        }

    def _study(self, base: Study, separator: Any) -> Study:
        n, memory, settings = len(base.laws), math.inf, {}
        if getattr(separator, "n_sources", None) not in (None, n):
            raise ValueError(f"n_sources is {separator.n_sources}, but mixing has {n} columns")
        if is_adaptive(separator):
            for name in separator.setting_names():
                default = getattr(separator, name)
                settings[name] = self._encoded(name, default, separator.encode_setting)
            receiver, memory = (
                Receiver.RECURSION,
                separator.stage_memory(settings.get("memory", memory)),
            )
        else:
            receiver = Receiver.FITTED if is_batch(separator) else ORACLES[separator.kind]
        columns = conditions.columns(n, memory, self._effects(base, is_adaptive(separator)))
        return replace(
            base,
            receiver=receiver,
            settings=self._table(settings.values(), base.powers.dtype),
            conditions=self._table(columns, base.powers.dtype),
        )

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
