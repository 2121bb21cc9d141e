"""The verbs of the adaptive separators."""

import dataclasses
import warnings
from collections.abc import Iterable
from typing import Any, ClassVar, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from .._support.mne_objects import is_mne
from ..errors import DivergenceError, SeparabilityWarning
from ..separator import Separator
from . import diagnosis, settings, version_1
from .channels import PATIENCE, RankWatch, require_rank
from .export import c_source
from .leftover import leftover, misfit
from .record import survey
from .stages import Reduced, Stage
from .stream import Stream, StreamFailure, Trajectory

Self = TypeVar("Self", bound="Adaptive")


@dataclasses.dataclass(eq=False)
class Adaptive(Separator):
    """A recursion of the C core. Subclasses name it and list its settings in C's order.

    The first block fixes the number of channels and the precision. A block that raises an error
    leaves the state as it was. Settings may be changed between blocks. With `n_sources` below the
    number of channels, the recursion runs in their strongest subspace, which is tracked too.
    """

    method: ClassVar[str]
    scales_input: ClassVar[bool] = True
    nature: ClassVar[diagnosis.Nature] = diagnosis.Nature()
    least_sources: ClassVar[int] = 2
    remedy: ClassVar[str] = "check for values near overflow"

    n_sources: int | None = dataclasses.field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._stream: Stream | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        stream = getattr(self, "_stream", None)
        if name == "n_sources":
            if value is not None:
                checks.whole_number(value, name, self.least_sources, checks.MAX_CHANNELS)
            if stream and value != self.n_sources:
                self.reset()
        elif name in self.__dataclass_fields__:
            self.encode_setting(name, value)
        super().__setattr__(name, value)
        if stream and name in self.setting_names():
            with self._lock:
                for subspace in stream.stages[:-1]:
                    subspace.settings[:] = self.subspace_settings(stream.channels)
                stream.stages[-1].settings[:] = self.encoded_settings()

    def encode_setting(self, name: str, value: Any) -> float:
        return settings.encode(name, value)

    def setting_names(self) -> list[str]:
        """Those that the recursion itself reads."""
        return [name for name in self.get_params() if name != "n_sources"]

    def subspace_settings(self, channels: int) -> list[float]:
        sources = int(self.n_sources or channels)
        if sources > channels:
            raise ValueError(f"n_sources is {sources}, but there are only {channels} channels")
        memory = self.encode_setting("memory", getattr(self, "memory", None))
        return [sources, float(self.stage_memory(memory))]

    def stage_memory(self, memory: Any) -> Any:
        """That of the subspace stage, from the encoded setting of that name."""
        return memory

    def method_for(self, sensors: int, sources: int, dtype: np.dtype) -> Any:
        """What C and the reference run: the name of a built-in, or the Program of a rule."""
        return self.method

    def fits(self, method: Any) -> bool:
        """Whether what `method_for` gave for other settings holds for these."""
        return True

    def encoded_settings(self) -> list[float]:
        """The settings as C reads them."""
        return [self.encode_setting(name, getattr(self, name)) for name in self.setting_names()]

    def process(self, block: ArrayLike) -> NDArray:
        """Separates a (samples, channels) block and learns from it.

        Each sample meets the state from before it, and the state carries over to the next block.
        """
        with self._lock:
            stream = self._stream
            if (  # the common case, spelled out because blocks may be single samples
                stream is not None
                and type(block) is np.ndarray
                and block.dtype is stream.dtype
                and block.ndim == 2
                and block.shape[1] == stream.channels
            ):
                x = block
            else:
                x, stream = self._prepare(block, stream)
            y = np.empty((len(x), stream.sources), stream.dtype)
            try:
                stream.run(x, y)
            except StreamFailure as failure:
                self._explain(failure, x, stream)
            if stream is not self._stream and stream.seen:
                self._stream = stream
            return y

    def process_with_trajectory(self, block: ArrayLike, every: int = 1) -> Trajectory:
        """`process`, with the demixing matrix after every few samples and after the last."""
        every = checks.whole_number(every, "every", most=2**62)
        with self._lock:
            x, stream = self._prepare(block, self._stream)
            try:
                trajectory = stream.trace(x, every)
            except StreamFailure as failure:
                self._explain(failure, x, stream)
            self._stream = stream if stream.seen else None
            return trajectory

    def fit(self: Self, x: ArrayLike, y: None = None) -> Self:
        """Starts afresh and makes one pass over x.

        Warns with `SeparabilityWarning` if the sources are of a kind that this method cannot
        separate, the outputs are plainly still mixed, or the last matrix does not fit all of x.
        """
        if is_mne(x):
            return self._fit_mne(x)
        signals = checks.signals(x)
        checks.enough_samples(signals, self.least_samples(signals.shape[1]))
        self.check_channels(signals[rows] for rows in checks.chunks(signals, 2**15))
        with self._lock:
            self._learn(signals, None)
            self._learn_columns(x)
            stream = self._started()
            stream.misfit = stream.seen, self._misfit(signals)
            problem = self._mismatch(stream)
        if problem:
            warnings.warn(problem, SeparabilityWarning, stacklevel=2)
        return self

    def partial_fit(self: Self, x: ArrayLike, y: None = None) -> Self:
        with self._lock:
            self._learn(x, self._stream)
        return self

    def least_samples(self, channels: int) -> int:
        return 2 * channels + 8 + (32 if self.n_sources else 0)

    def check_channels(self, blocks: Iterable[NDArray]) -> None:
        """Refuses a recording with too few independent channels. It reads no more than it must."""
        if self.scales_input:
            require_rank(blocks, self.n_sources)

    def reset(self: Self) -> Self:
        """Forgets all that was learnt."""
        with self._lock:
            self._stream = None
        return self

    def to_c(self, name: str = "separator") -> str:
        """C source for the library in csrc/. Its `<name>_start` function starts a separator with
        these settings and this state, which then gives the same bits as this one."""
        with self._lock:
            return c_source(self._started().stages, name)

    @property
    def n_samples_seen_(self) -> int:
        return self._started().seen

    @property
    def mixing_(self) -> NDArray:
        """The estimated mixing matrix, (channels, sources)."""
        with self._lock:
            return self._started().engine.mixing()

    @property
    def problem_(self) -> str | None:
        """What keeps this separator from separating, and the remedy; None if nothing is known to.

        It is judged from a sample of the later outputs, once there are a thousand or so.
        """
        with self._lock:
            stream = self._started()
            if not stream.record.is_telling:
                return stream.saved_problem
            return diagnosis.stall(stream.stages[-1]) or self._mismatch(stream, with_sign=True)

    def _mismatch(self, stream: Stream, with_sign: bool = False) -> str | None:
        """A sign that the user gave is an order, so `fit` does not warn of it."""
        if not stream.record.is_telling or diagnosis.is_pause(
            stretches := stream.record.stretches()
        ):
            return None
        sign = getattr(self, "kurtosis_sign", None)
        outputs = diagnosis.Outputs(stretches)
        nature = self.nature._replace(one_sign=self.nature.one_sign or sign is not None)
        problem = diagnosis.mismatch(outputs, nature)
        if not problem and sign and (problem := diagnosis.wrong_sign(outputs, sign)):
            return problem if with_sign else None
        judged_at, of_fit = stream.misfit
        return problem or leftover(outputs.kept) or (of_fit if judged_at == stream.seen else None)

    def _misfit(self, x: NDArray) -> str | None:
        """A stream's outputs may be right all along, and its last matrix wrong for most of x."""
        B, _ = self._model()
        return misfit(np.moveaxis(survey(x) @ B.T, 2, 0))

    def _learn(self, block: ArrayLike, stream: Stream | None) -> None:
        x, stream = self._prepare(block, stream)
        try:
            stream.run(x, None)
        except StreamFailure as failure:
            self._explain(failure, x, stream)
        self._stream = stream if stream.seen else None

    def _prepare(self, block: ArrayLike, stream: Stream | None) -> tuple[NDArray, Stream]:
        x = checks.signals(block, stream.channels if stream else None)
        if self._stream is None:
            self._learn_columns(block)
        elif stream is not None:
            self._check_columns(block)
        if stream is None:
            return x, self._new_stream(x.shape[1], checks.working_dtype(x.dtype))
        if x.dtype.kind == "c" and stream.dtype.kind != "c":
            raise TypeError("x is complex, but this separator began on real data; reset it first")
        return x, stream

    def _new_recursion(self, channels: int, sources: int, dtype: np.dtype) -> Stage:
        return Stage(self.method, self.encoded_settings(), sources, dtype)

    def _new_stream(self, channels: int, dtype: np.dtype) -> Stream:
        reduction = self.subspace_settings(channels)
        recursion = self._new_recursion(channels, int(reduction[0]), dtype)
        watch = RankWatch(recursion.channels, PATIENCE * channels) if self.scales_input else None
        if recursion.channels == channels:
            return Stream(recursion, watch)
        return Stream(Reduced(Stage("subspace", reduction, channels, dtype), recursion), watch)

    def _explain(self, failure: StreamFailure, x: NDArray, stream: Stream) -> NoReturn:
        try:
            checks.require_finite(x, stream.dtype)
        except ValueError as error:
            raise error from None
        in_stream = f" ({stream.seen + failure.sample} of the stream)" * (stream.seen > 0)
        raise DivergenceError(
            f"{type(self).__name__} diverged at sample {failure.sample}{in_stream}; "
            f"{self.remedy}. The state is as it was before this block."
        ) from None

    def _started(self) -> Stream:
        if self._stream is None:
            raise self._not_fitted()
        return self._stream

    def _model(self) -> tuple[NDArray, NDArray]:
        with self._lock:
            return self._started().model()

    def _export(self) -> dict[str, Any]:
        with self._lock:
            stream = self._stream
            if stream is None:
                return {}
            arrays = {name: view.copy() for name, view in stream.learnt().items()}
            problem = np.array(self.problem_ or "")
            return arrays | {"mean": stream.model()[1], "seen": stream.seen, "problem": problem}

    def _restore(self, arrays: dict[str, NDArray]) -> None:
        mean = checks.signals(arrays["mean"][None])
        stream = self._new_stream(mean.shape[1], checks.working_dtype(mean.dtype))
        if stream.stages[-1].method in arrays:
            version_1.restore(stream.stages, arrays)
        else:
            for name, view in stream.learnt().items():
                values = arrays.get(name, np.empty(0))
                fits = (values.shape, values.dtype.name) == (view.shape, view.dtype.name)
                if not (fits and np.isfinite(values).all()):
                    raise ValueError(f"its field {name} does not fit its separator")
                view[...] = values
        stream.seen = checks.whole_number(int(arrays["seen"]), "the sample count")
        stream.saved_problem = str(arrays.get("problem", "")) or None
        self._stream = stream
