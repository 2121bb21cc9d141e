"""Turns separators and a grid into the studies that C runs."""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import conditions, contenders, full_scale
from .contenders import ORACLES, Batch, Oracle, Receiver, is_adaptive, is_batch, is_fixed
from .entrants import setting_names
from .scenario import Scenario
from .study import Study

MAX_BUILDS = 256  # of one rule; each takes the compiler a second or so


@dataclass(frozen=True)
class Layout:
    scenario: Scenario
    grid: dict[str, list[Any]]
    scenes: list[str]  # the axes whose labels are the key of a base
    bases: dict[tuple[Any, ...], Study]  # with no separator yet

    def _cells(self) -> Iterable[tuple[tuple[Any, ...], dict[str, Any]]]:
        """For each cell of the grid, the key of its base, and its values."""
        for values in itertools.product(*self.grid.values()):
            cell = dict(zip(self.grid, values))
            yield tuple(cell[name] for name in self.scenes), cell

    def methods(self, separator: Any) -> list[Any]:
        """One for all cells; or one for each, if settings on the grid shape it."""
        if type(separator) is Oracle:
            return [separator.kind]
        if is_adaptive(separator) and hasattr(separator, "method"):
            return [separator.method]
        if is_fixed(separator):
            return self._in_fixed_point(separator)
        own, methods = set(setting_names(separator)), []
        traced: dict[tuple[Any, ...], list[Any]] = {}
        for key, cell in self._cells():
            each = contenders.with_settings(separator, **{k: cell[k] for k in cell if k in own})
            base = self.bases[key]
            size = base.sensors, len(base.laws), base.dtype
            programs = traced.setdefault(size, [])
            methods.append(Batch(each) if is_batch(each) else self._program(each, size, programs))
        return methods[:1] if all(method is methods[0] for method in methods) else methods

    def _in_fixed_point(self, separator: Any) -> list[Any]:
        """Each cell has formats of its own. Without a grid, the separator is left with them."""
        own, methods = set(separator.setting_names()), []
        if math.prod(map(len, self.grid.values())) > MAX_BUILDS:
            raise ValueError(f"each cell is a build in fixed point, and the limit is {MAX_BUILDS}")
        whole = {key: self._study(base, separator) for key, base in self.bases.items()}
        ranges: dict[Any, dict[Any, Any]] = {key: {} for key in whole}
        for k, (key, cell) in enumerate(self._cells()):
            settings = {name: cell[name] for name in cell if name in own}
            each = contenders.with_settings(separator, **settings) if self.grid else separator
            one = whole[key].part(slice(k, k + 1), slice(None))
            methods.append(each.method_in(one, ranges[key]))
        return methods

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

    def studies(self, separators: list[Any], by_separator: list[list[Any]]) -> list[Study]:
        """One for each separator, unless its cells need studies of their own; then all get one."""
        by_cell = len(self.bases) > 1 or any(len(each) > 1 for each in by_separator)
        studies = []
        for separator, methods in zip(separators, by_separator):
            whole = {key: self._study(base, separator) for key, base in self.bases.items()}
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
            for name in () if is_fixed(separator) else separator.setting_names():
                default = getattr(separator, name)
                settings[name] = self._encoded(name, default, separator.encode_setting)
            receiver, memory = (
                Receiver.RECURSION,
                separator.stage_memory(settings.get("memory", memory)),
            )
        else:
            receiver = Receiver.FITTED if is_batch(separator) else ORACLES[separator.kind]
        if type(separator) is Oracle and not base.powers.all():
            raise ValueError(
                f"source {base.powers.argmin()} is all zeros, and an oracle weighs each source by "
                "its power; leave it out, with its column of the mixture"
            )
        has_coefficients = is_adaptive(separator) and not is_fixed(separator)
        columns = conditions.columns(n, memory, self._effects(base, has_coefficients))
        return replace(
            base,
            receiver=receiver,
            settings=self._table(settings.values(), base.powers.dtype),
            conditions=self._table(columns, base.powers.dtype),
        )
