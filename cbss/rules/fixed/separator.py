"""A rule or a published recursion in two's complement arithmetic."""

import dataclasses
import json
import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._support import checks, text
from ...adaptive import export as library_export
from ...adaptive.base import Adaptive
from ...adaptive.forms import Published
from ...adaptive.stages import Stage
from ...adaptive.stream import Stream
from ...errors import NotFittedError, PrecisionWarning, SaturationWarning
from ...separator import Separator
from ..program import Program
from ..rule import Rule
from . import export, loss, pilot, ranges
from .formats import MOST_BITS, Format, Words
from .lowering import lowered
from .program import FixedProgram
from .published import FromReference
from .specialising import specialised
from .stage import FixedStage

ROUNDINGS = ("nearest", "truncate")
WORD_SETTINGS = ["bits", "state_bits", "headroom", "rounding"]
INTEGER_INPUT = Format(16, 13)  # int16, with the full scale of a sweep's converter


@dataclasses.dataclass(eq=False)
class FixedPoint(Adaptive):
    """A separator that computes only with integers, bit for bit as its exported C does.

    Each value gets its format from its range in a floating-point run: on the data given to `fit` or
    `calibrate`, or on the first trials of a sweep.

    Parameters
    ----------
    separator : Rule, or published NS, PWS or EASI
        Only its settings are used. They are settings of this separator too.
    bits : int
        The word length of the input, the output and the temporaries, from 2 to 32.
    state_bits : int
        That of the state, and of the sums by which it passes from sample to sample.
    headroom : float
        Bits to spare above the largest value that was seen.
    rounding : {"nearest", "truncate"}
        To the nearest word with ties up, or down.
    formats : dict, optional
        (bits, fraction bits) for any value in `table`, by name.

    Examples
    --------
    >>> x = np.random.default_rng(0).choice([-1.0, 1], (5000, 2)) @ [[1, 0.4], [0.6, 1]]
    >>> cbss.FixedPoint(cbss.NS.as_published()).fit(x).formats_["H"]
    Format(bits=32, fraction=29)
    """

    separator: Any
    bits: int = 16
    state_bits: int = 32
    headroom: float = 1
    rounding: str = "nearest"
    formats: Mapping[str, tuple[int, int]] | None = None

    scales_input = False
    least_sources = 1
    _mismatch = Rule._mismatch

    def __post_init__(self) -> None:
        super().__post_init__()
        self._calibration: tuple[Program, NDArray] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        """A change of any setting starts afresh, since the formats change with it."""
        if name == "separator":
            if not isinstance(value, Rule | Published):
                raise TypeError(
                    "FixedPoint takes an instance of a Rule, or a published form such as "
                    "cbss.NS.as_published()"
                )
            value = type(value)(**value.get_params())
        elif name in WORD_SETTINGS:
            self.encode_setting(name, value)
        elif name == "formats" and value is not None:
            if not isinstance(value, Mapping) or any(np.shape(f) != (2,) for f in value.values()):
                raise ValueError(f"formats must map names to (bits, fraction bits), not {value!r}")
        elif name in self._own_settings():
            name, value = "separator", dataclasses.replace(self.separator, **{name: value})
        if not name.startswith("_"):
            checks.one_of(name, "a setting of FixedPoint", self.__dataclass_fields__)
            vars(self)["_stream"] = None
        if name in ("separator", "n_sources"):
            vars(self)["_calibration"] = None
        vars(self)[name] = value

    def _own_settings(self) -> list[str]:
        """Those of the separator inside."""
        inner = vars(self).get("separator")
        return [] if inner is None else [n for n in inner.setting_names() if n not in WORD_SETTINGS]

    def __getattr__(self, name: str) -> Any:
        if name in self._own_settings():
            return getattr(self.separator, name)
        return object.__getattribute__(self, name)

    def set_params(self, **settings: Any) -> "FixedPoint":
        for name, value in settings.items():
            setattr(self, name, value)
        return self

    def setting_names(self) -> list[str]:
        return [*WORD_SETTINGS, *self._own_settings()]

    def encode_setting(self, name: str, value: Any) -> float:
        """Only checks it. Every setting is built in."""
        if name == "rounding":
            checks.one_of(value, name, ROUNDINGS)
        elif name == "headroom":
            checks.number(value, name, -MOST_BITS, MOST_BITS)
        elif name in WORD_SETTINGS:
            checks.whole_number(value, name, 2, MOST_BITS)
        return math.inf

    def encoded_settings(self) -> list[float]:
        return []

    def _traced(self, channels: int, sources: int, dtype: np.dtype) -> Program:
        """The separator in double precision, whatever the samples are in."""
        rule, wide = self.separator, np.result_type(dtype, float)
        if isinstance(rule, Published):
            rule = FromReference().set_params(
                recursion=rule.method,
                values=tuple(rule.encoded_settings()),
                is_complex=wide.kind == "c",
            )
        program = rule.method_for(channels, sources, wide)
        if (program.channels, program.outputs) != (channels, sources) and sources < channels:
            raise ValueError(
                f"there are {channels} channels for {sources} sources, and the subspace stage has "
                "no fixed-point form; use a rule whose matrix has self.n_sources rows"
            )
        return program

    def _specialised(self, traced: Program) -> Program:
        is_rule = isinstance(self.separator, Rule)
        return specialised(traced, self.separator.encoded_settings() if is_rule else [0.0] * 3)

    def _lowered(self, traced: Program, found: NDArray, dtype: np.dtype) -> FixedProgram:
        program, sizes = self._specialised(traced), (int(self.bits), int(self.state_bits))
        given = dict(self.formats or {})
        if np.isnan(found).any():  # it was calibrated on integers
            given.setdefault("x", INTEGER_INPUT)
        words = Words(
            program,
            np.nan_to_num(found, nan=INTEGER_INPUT.full_scale),
            *sizes,
            self.headroom,
            given,
        )
        return lowered(traced, program, words, self.rounding == "nearest", dtype)

    def _values(self, x: ArrayLike, format: Format | None = None) -> Any:
        """Integers are the input's words, as the exported C takes them."""
        words = np.asarray(x) if isinstance(x, np.ndarray | list | tuple) else None
        if words is None or words.dtype.kind not in "iu":
            return x
        bits, fraction = format or self._ready().program.input_format
        if words.dtype.kind == "u":
            raise ValueError("words are signed; subtract the converter's midpoint from these")
        if words.size and not -(2 ** (bits - 1)) <= words.min() <= words.max() < 2 ** (bits - 1):
            raise ValueError(
                f"integers are words of x, which has {bits} bits, and these need more; give "
                "formats={'x': (bits, fraction bits)}, or floats"
            )
        return words * 2.0**-fraction

    def calibrate(self, x: ArrayLike) -> "FixedPoint":
        """Chooses the formats from a floating-point run, and starts afresh.

        Warns with `PrecisionWarning` if integers then give other outputs on x than floating point.

        Parameters
        ----------
        x : array_like
            (samples, channels), as the stream will be. Integers are words of x, in the format
            that `formats` gives, or else of 16 bits with a full scale of 4.

        Returns
        -------
        FixedPoint
        """
        given = (self.formats or {}).get("x")
        values = self._values(x, Format(*given) if given else INTEGER_INPUT)
        signals = checks.signals(values)
        checks.enough_samples(signals, self.least_samples(signals.shape[1]))
        checks.require_finite(signals)
        if not signals.any():
            raise ValueError("the samples are all zero, so they give no ranges")
        channels, dtype = signals.shape[1], checks.working_dtype(signals.dtype)
        traced = self._traced(
            channels, self.n_sources or self.separator.n_sources or channels, dtype
        )
        program = self._specialised(traced)
        found = ranges.measured(program, [signals])
        if values is not x:  # any word may come, and each must keep its value
            inputs = [k for k, node in enumerate(program.nodes) if node[0] == "input"]
            found[0, inputs] = np.nan
        in_integers = self._lowered(traced, found, np.dtype(traced.dtype))
        with self._lock:
            self._stream, self._calibration = None, (traced, found)
        if problem := loss.departure(in_integers, program, signals):
            warnings.warn(problem, PrecisionWarning, stacklevel=2)
        return self

    def process(self, block: ArrayLike) -> NDArray:
        """Separates a block and learns from it. Frequent saturation gives a `SaturationWarning`."""
        y = super().process(block)
        self._warn_of_overload()
        return y

    def _learn(self, x: ArrayLike, stream: Stream | None) -> None:
        super()._learn(x, stream)
        self._warn_of_overload()

    def _warn_of_overload(self) -> None:
        """Once for a stream."""
        if not (stream := self._stream) or (stage := self._stage()).has_warned:
            return
        if problem := loss.overload(stage.fields["saturations"], stage.program, stream.seen):
            stage.has_warned = True
            warnings.warn(problem, SaturationWarning, stacklevel=3)

    def fit(self, x: ArrayLike, y: None = None) -> "FixedPoint":
        """`calibrate`, and then one pass over x in integers."""
        return super().fit(self.calibrate(x)._values(x))

    def _prepare(self, block: ArrayLike, stream: Stream | None) -> tuple[NDArray, Stream]:
        return super()._prepare(self._values(block), stream)

    def transform(self, x: Any) -> NDArray:
        """The sources in x, by the present matrix in floating point. Nothing is learnt."""
        return super().transform(self._values(x))

    def _calibrated(self) -> tuple[Program, NDArray]:
        if self._calibration is None:
            raise NotFittedError(
                "this FixedPoint has no formats for its separator's settings; call calibrate or fit"
            )
        return self._calibration

    def method_for(self, sensors: int, sources: int, dtype: np.dtype) -> FixedProgram:
        traced, found = self._calibrated()
        if (traced.channels, np.dtype(traced.dtype).kind) != (sensors, dtype.kind):
            kind = "complex" if traced.parts == 2 else "real"
            raise ValueError(f"it was calibrated on {traced.channels} {kind} channels; do so again")
        return self._lowered(traced, found, dtype)

    def method_in(self, study: Any, known: dict[Any, Any]) -> FixedProgram:
        """For a study of one cell. `known` keeps its scene's ranges, for other word lengths."""
        traced = self._traced(study.sensors, len(study.laws), study.dtype)
        program = self._specialised(traced)
        key = program.digest, study.conditions.tobytes()
        if key not in known:
            known[key] = ranges.measured(program, pilot.inputs(study))
        self._calibration = traced, known[key]
        return self._lowered(traced, known[key], study.dtype)

    def _new_recursion(self, channels: int, sources: int, dtype: np.dtype) -> Stage:
        return FixedStage(self.method_for(channels, sources, dtype))

    def _stage(self) -> Any:
        return self._started().stages[-1]

    def _ready(self) -> Any:
        """The stream's stage; before there is one, a fresh one."""
        traced, _ = self._calibrated()
        if self._stream:
            return self._stage()
        return self._new_recursion(traced.channels, traced.outputs, np.dtype(traced.dtype))

    @property
    def state_(self) -> dict[str, Any]:
        """The values of the state's words, by name."""
        with self._lock:
            return self._stage().as_given()

    @property
    def formats_(self) -> dict[str, Format]:
        """(bits, fraction bits) of each value, by name."""
        return {row.name: row.format for row in self._ready().program.table}

    @property
    def saturations_(self) -> dict[str, int]:
        """How often each value has saturated in this stream, by name."""
        with self._lock:
            stage = self._ready()
            return dict(zip(self.formats_, stage.fields["saturations"].tolist()))

    def table(self) -> str:
        """Each value's format, its range in the floating-point run, and its saturations so far."""
        rows, counts = self._ready().program.table, self.saturations_
        cells = [
            [
                r.name,
                *r.format,
                text.short(r.format.full_scale),
                text.short(r.largest),
                counts[r.name],
            ]
            for r in rows
        ]
        header = ["value", "bits", "fraction", "full scale", "largest", "saturated"]
        lines = zip(text.table(header, cells).split("\n"), ["from", *(r.origin for r in rows)])
        return "\n".join(map("  ".join, lines))

    def to_c(self, name: str = "separator") -> str:
        """C source with this state, which gives the same words as this separator.

        Parameters
        ----------
        name : str
            What all names in the source begin with.

        Returns
        -------
        str
            One C99 file that needs only <stdint.h>, and has no floating type.
        """
        library_export.require_identifier(name)
        with self._lock:
            stage, title = self._ready(), type(self.separator).__name__
            return export.c_source(stage.program, stage.fields["words"], name, title)

    def test_vectors(self, x: ArrayLike) -> str:
        """The words that the source from `to_c` must give for some input. Nothing is learnt.

        Parameters
        ----------
        x : array_like
            (samples, channels).

        Returns
        -------
        str
            A line for each sample: the input's words and then the output's, in hexadecimal.
        """
        with self._lock:
            own = self._ready()
            program = self.method_for(own.channels, own.outputs, np.result_type(own.dtype, float))
            stage = FixedStage(program)
            stage.fields["words"][:] = own.fields["words"]
        signals = checks.signals(self._values(x), own.channels)
        checks.require_finite(signals)
        if np.iscomplexobj(signals) and stage.dtype.kind != "c":
            raise ValueError("it was calibrated on real channels, and these are complex")
        signals = np.ascontiguousarray(signals, stage.dtype)
        y = np.empty((len(signals), own.outputs), stage.dtype)
        stage.block(signals, y, len(signals))
        formats = program.input_format, program.output_format
        return export.hex_lines(
            [(f.words(a.view(float)), f) for a, f in zip((signals, y), formats)]
        )

    def description(self, methods: list[FixedProgram] | None = None) -> dict[str, Any]:
        """For a file. A rule is there as its graphs; in a sweep, those of `methods`."""
        inner, settings = self.separator, self.get_params()
        if isinstance(inner, Rule):
            traced = [self._calibration[0]] if self._calibration else []
            traced = traced if methods is None else [method.traced for method in methods]
            settings["separator"] = inner.description(list(dict.fromkeys(traced)))
        else:
            settings["separator"] = inner.description()
        return {"class": "FixedPoint", "settings": settings, "in fixed point": True}

    def _export(self) -> dict[str, Any]:
        with self._lock:
            if self._calibration is None:
                return {}
            traced, found = self._calibration
            graph = np.frombuffer(json.dumps([traced.as_data(), traced.lines]).encode(), np.uint8)
            return super()._export() | {"graph": graph, "ranges": found}

    def _restore(self, arrays: dict[str, NDArray]) -> None:
        (data, lines), found = json.loads(arrays["graph"].tobytes()), arrays["ranges"]
        traced = dataclasses.replace(Program.from_data(data), lines=tuple(map(str, lines)))
        if found.shape != (2, len(self._specialised(traced).nodes)):
            raise ValueError("its ranges do not fit its graph")
        self._calibration = traced, found.astype(float)
        if "seen" in arrays:
            super()._restore(arrays)
            if not self._stage().is_sound():
                raise ValueError("its words do not fit their formats")


def class_of(description: dict[str, Any]) -> type[FixedPoint]:
    """The description is left with the settings to call it with."""
    inner = description["settings"]["separator"]
    kind = Separator.class_of(inner)
    description["settings"]["separator"] = kind(**inner["settings"])
    return FixedPoint
