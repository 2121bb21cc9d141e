"""A separator from a few lines of numpy."""

import copy
import dataclasses
import functools
import inspect
import json
import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._support import checks
from ..adaptive import export as library_export
from ..adaptive.base import Adaptive
from ..adaptive.diagnosis import Outputs
from ..adaptive.leftover import leftover
from ..adaptive.settings import LEAST
from ..adaptive.stages import Stage
from ..adaptive.stream import Stream
from ..errors import RuleError
from . import export
from .program import Program
from .settings import as_data, as_text, identities, is_number
from .stage import RuleStage
from .tracing import trace


@dataclasses.dataclass(eq=False)
class Rule(Adaptive):
    """An adaptive separator that you write in numpy, and that runs as compiled C.

    A subclass lists its settings as annotated fields, and has the methods `start` and `update`.
    These are called on symbols, once for each size and number type, so they must not branch on the
    data. The result streams, sweeps, tunes, saves and exports like a built-in recursion.

    Parameters
    ----------
    n_sources : int, optional
        If fewer than the channels, a rule with a square matrix runs in their strongest subspace.
        Inside the methods it is never None, so a rule may make that many outputs by itself.

    Examples
    --------
    >>> class Whitening(cbss.Rule):
    ...     step: float = 0.005
    ...
    ...     def start(self, n):
    ...         return {"B": np.eye(n)}
    ...
    ...     def update(self, state, x):
    ...         B = state["B"]
    ...         y = B @ x
    ...         return y, {"B": B + self.step * (B - np.outer(y, y @ B))}
    >>> Whitening().process(np.ones((10, 3))).shape
    (10, 3)
    """

    scales_input = False
    remedy = "take smaller steps, scale the input to unit power, or look for a division by zero"
    least_sources = 1
    defined: ClassVar[dict[str, type["Rule"]]] = {}  # the latest rule of each name

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        for name in {"__init__", "__post_init__"} & set(own):
            raise RuleError(
                f"a rule has no {name}: list its settings as annotated fields, like "
                "`step: float = 0.01`, and work out all else in start or update"
            )
        # A new default needs no annotation, and one that can be changed is copied for each rule.
        annotations = inspect.get_annotations(cls)
        for field in dataclasses.fields(cls):
            if field.name in own and field.name not in annotations:
                annotations[field.name] = field.type
                if field.kw_only and not isinstance(own[field.name], dataclasses.Field):
                    setattr(
                        cls, field.name, dataclasses.field(default=own[field.name], kw_only=True)
                    )
        cls.__annotations__ = annotations
        for name, kind in annotations.items():
            if isinstance(own.get(name), np.ndarray | list | dict) and "ClassVar" not in str(kind):
                factory = functools.partial(copy.deepcopy, own[name])
                setattr(cls, name, dataclasses.field(default_factory=factory))
        dataclasses.dataclass(eq=False)(cls)
        for field in dataclasses.fields(cls):
            if field.name in annotations and field.default_factory is not dataclasses.MISSING:
                setattr(cls, field.name, field)  # for a @dataclass on top
            if field.name != "n_sources" and hasattr(Rule, field.name):
                raise RuleError(
                    f"{field.name!r} is a name of cbss.Rule; call the setting otherwise"
                )
        if cls.__module__ != f"{__package__}.stored":
            Rule.defined[cls.__name__] = cls

    def start(self, n: int) -> dict[str, Any]:
        """The state before the first sample.

        Parameters
        ----------
        n : int
            The number of channels.

        Returns
        -------
        dict
            Arrays and numbers by name. They keep their shapes, and turn complex as needed.
        """
        raise RuleError(f"{type(self).__name__} needs a method start(self, n)")

    def update(self, state: dict[str, Any], x: NDArray) -> tuple[NDArray, dict[str, Any]]:
        """Separates one sample, and learns from it.

        Parameters
        ----------
        state : dict
            What `start` or the last `update` gave.
        x : ndarray
            One value for each channel.

        Returns
        -------
        y : ndarray
            One value for each output.
        state : dict
            All of the state for the next sample.
        """
        raise RuleError(f"{type(self).__name__} needs a method update(self, state, x)")

    def demixing(self, state: dict[str, Any]) -> NDArray:
        """The matrix that `components_`, `transform` and the scores of a sweep go by.

        Parameters
        ----------
        state : dict
            As in `update`.

        Returns
        -------
        ndarray
            (outputs, channels). By default state["B"].
        """
        if "B" not in state:
            raise RuleError(
                f'the state has no "B"; give {type(self).__name__} a method demixing(self, state) '
                "that returns the matrix from the channels to the outputs"
            )
        return state["B"]

    def channel_means(self, state: dict[str, Any]) -> NDArray | float:
        """What the rule subtracts from a sample before it demixes, for `mean_` and `transform`.

        Parameters
        ----------
        state : dict
            As in `update`.

        Returns
        -------
        ndarray or float
            By default 0.
        """
        return 0.0

    @property
    def state_(self) -> dict[str, Any]:
        """A copy of the state, as `update` takes it."""
        with self._lock:
            return self._stage().as_given()

    def _stage(self) -> Any:
        return self._started().stages[-1]

    def __setattr__(self, name: str, value: Any) -> None:
        if "_is_traced" in vars(self):
            raise RuleError(f"self.{name} would not be kept from sample to sample; use the state")
        if not name.startswith("_"):
            names = [field.name for field in dataclasses.fields(self)]
            checks.one_of(name, f"a setting of {type(self).__name__}", names)
        stream = vars(self).get("_stream")
        if stream and name in self.setting_names():
            with self._lock:
                changed = dataclasses.replace(self, **{name: value})
                if not changed.fits(self._stage().program):
                    self._stream = changed._carried_on(stream)
        super().__setattr__(name, value)

    def _carried_on(self, old: Stream) -> Stream:
        """The same stream, in a build for these settings."""
        new = self._new_stream(old.channels, old.dtype)
        before, after = old.learnt(), new.learnt()
        if [(k, a.shape, a.dtype) for k, a in before.items()] != [
            (k, a.shape, a.dtype) for k, a in after.items()
        ]:
            raise ValueError("with this setting the state has another shape; call reset() first")
        for name, view in after.items():
            view[...] = before[name]
        new.seen, new.record = old.seen, old.record
        return new

    def encode_setting(self, name: str, value: Any) -> float:
        if not is_number(value):
            return 0.0
        return float(value) if value in (math.inf, -math.inf) else checks.number(value, name)

    def stage_memory(self, memory: Any) -> Any:
        """A setting of that name is the subspace stage's too, unless it is a forgetting factor."""
        return np.where(np.greater_equal(memory, LEAST["memory"]), memory, math.inf)

    def fits(self, program: Program) -> bool:
        """Whether a program of this rule holds for these settings."""
        baked = json.loads(program.baked)
        if program.identities not in (None, identities(self.get_params())):
            return False
        return all(
            as_text(value) == baked[name] if name in baked else is_number(value)
            for name, value in ((name, getattr(self, name)) for name in program.settings)
        )

    def method_for(self, sensors: int, sources: int, dtype: np.dtype) -> Program:
        """Traced anew each time, as anything that the rule reads may have changed."""
        return trace(self, sensors, sources, dtype)

    def _new_recursion(self, channels: int, sources: int, dtype: np.dtype) -> Stage:
        program = self.method_for(channels, sources, dtype)
        if self.n_sources not in (None, program.outputs):
            raise ValueError(
                f"n_sources is {sources}, but the rule gives {program.outputs} outputs"
            )
        if program.channels < 2:
            raise ValueError("n_sources is 1, so the rule's matrix must have just one row")
        return RuleStage(program, self.encoded_settings())

    def _mismatch(self, stream: Stream, with_sign: bool = False) -> str | None:
        """Nothing is known of what a rule can separate, so only its outputs can tell."""
        if not stream.record.is_telling or stream.sources < 2:
            return None
        stretches = stream.record.stretches()
        return leftover(Outputs(stretches / (stretches.std() or 1)).kept)

    def to_c(self, name: str = "separator") -> str:
        """C source with these settings and this state, which gives the same bits as this rule.

        Parameters
        ----------
        name : str
            What all names in the source begin with.

        Returns
        -------
        str
            One C99 file that needs only <math.h>. A subspace stage, if there is one, comes first
            and needs the library in csrc/.
        """
        with self._lock:
            *subspace, own = self._started().stages
            library_export.require_identifier(name)
            first = library_export.c_source(subspace, f"{name}_subspace")
            source = export.c_source(self._stage().program, own.state, name, type(self).__name__)
            return f"{first}\n{source}" if subspace else source

    def description(self, programs: list[Program] | None = None) -> dict[str, Any]:
        """For a file: the settings, and graphs in place of code."""
        if programs is None:
            programs = [self._stage().program] if self._stream else []
        settings = {name: as_data(value) for name, value in self.get_params().items()}
        for field in dataclasses.fields(self):
            if getattr(self, field.name) is field.default and identities(field.default):
                settings[field.name] = {"default": json.loads(as_text(field.default))}
        return {
            "class": type(self).__name__,
            "settings": settings,
            "programs": [program.as_data() for program in programs],
        }
