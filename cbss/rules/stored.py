"""Rules from files. A file holds graphs of arithmetic, and no code."""

import copy
import dataclasses
import json
from typing import Any, ClassVar

import numpy as np

from ..errors import RuleError
from ..separator import _rebuild
from . import baselines  # noqa: F401  (defining a rule registers it)
from .program import Program
from .rule import Rule
from .settings import as_text, from_data


class Stored(Rule):
    """Stands in for a rule whose class is not defined here, or has changed since it was saved."""

    _programs: ClassVar[list[Program]] = []

    def method_for(self, sensors: int, sources: int, dtype: np.dtype) -> Program:
        for program in self._programs:
            is_sized = program.sources == sources and program.channels in (sensors, sources)
            if is_sized and program.dtype == dtype.name and self.fits(program):
                return program
        raise RuleError(
            f"this {type(self).__name__} comes from a file, which holds it only for the size, "
            "number type and structure that it was used with. For others, define its class as it "
            "was before you load the file; if a setting was a function of yours, make the rule anew"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        learnt = self._columns, copy.deepcopy(self._export()), self._units
        return _rebuilt, (self.description(self._programs), *learnt)


def _stand_in(description: dict[str, Any], programs: list[Program]) -> type[Rule]:
    # The dataclass writes its methods as text, so it takes only names that are identifiers.
    names = tuple(name for name in description["settings"] if name != "n_sources")
    are_identifiers = all(name.isidentifier() and not name.startswith("__") for name in names)
    if not are_identifiers or any(program.settings != names for program in programs):
        raise ValueError("the names of its settings are not sound")
    body = {
        "__annotations__": dict.fromkeys(names, Any),
        "_programs": programs,
        "__module__": __name__,
    }
    return type(str(description["class"]), (Stored,), body)


def _rebuilt(description: dict[str, Any], *learnt: Any) -> Rule:
    programs = list(map(Program.from_data, description["programs"]))
    settings = {name: from_data(data, []) for name, data in description["settings"].items()}
    return _rebuild(_stand_in(description, programs), settings, *learnt)


def _traces_alike(kind: type[Rule], settings: dict[str, Any], program: Program) -> bool:
    baked = {name: json.loads(text) for name, text in json.loads(program.baked).items()}
    try:
        own = {
            name: v
            for name, v in settings.items()
            if name in baked and as_text(v) == json.dumps(baked[name])
        }
        rule = kind(**settings | baked | own)
        return (
            rule.method_for(program.channels, program.sources, np.dtype(program.dtype)) == program
        )
    except (ValueError, TypeError):
        return False


def _settings(saved: dict[str, Any], kind: type[Rule] | None, lost: list[Any]) -> dict[str, Any]:
    """Code that was its field's default is taken from the class."""
    defaults = {field.name: field.default for field in dataclasses.fields(kind or Rule)}
    return {
        name: defaults[name]
        if name in defaults and data == {"default": json.loads(as_text(defaults[name]))}
        else from_data(data, lost)
        for name, data in saved.items()
    }


def class_of(description: dict[str, Any]) -> type[Rule]:
    """The rule of that name, if one is defined and still gives those graphs; else a stand-in.

    The description is left with the settings to call it with.
    """
    programs, saved = list(map(Program.from_data, description["programs"])), description["settings"]
    kind = Rule.defined.get(description["class"])
    lost: list[Any] = []
    settings = description["settings"] = _settings(saved, kind, lost)
    is_alike = kind and not lost and [f.name for f in dataclasses.fields(kind)] == list(settings)
    if kind and is_alike and all(_traces_alike(kind, settings, program) for program in programs):
        return kind
    return _stand_in(description, programs)
