"""Feeds blocks of any size and layout to C, so that all of a block takes effect or none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .channels import RankWatch
from .record import Record
from .stages import Reduced, Stage


class Trajectory(NamedTuple):
    """The outputs of a block, and the separator after `samples` of its samples."""

    outputs: NDArray
    samples: NDArray
    demixing: NDArray
    means: NDArray


class StreamFailure(Exception):
    """C refused a block or diverged in it, `sample` samples in."""

    def __init__(self, sample: int) -> None:
        self.sample = sample


class Stream:
    def __init__(self, engine: Stage | Reduced, watch: RankWatch | None) -> None:
        self._watch = watch
        self._model: tuple[int, tuple[NDArray, NDArray]] | None = None
        self.engine, self.stages, self.seen = engine, engine.stages, 0
        self.channels, self.sources = self.stages[0].channels, self.stages[-1].outputs
        self.dtype, self._states = self.stages[0].dtype, [stage.state for stage in self.stages]
        self.record = Record(self.sources, self.dtype)
        self.saved_problem: str | None = None  # stands until the record can tell
        self.misfit: tuple[int, str | None] = 0, None  # what `fit` found, and at which sample
        # Calls into C stay short, so that Ctrl-C is heard and conversions stay in cache.
        self._rows = max(1, min(2**15 // self.channels, 2**26 // self.channels**3))

    def learnt(self) -> dict[str, NDArray]:
        return {name: view for stage in self.stages for name, view in stage.learnt().items()}

    def model(self) -> tuple[NDArray, NDArray]:
        """Kept until the state changes."""
        if self._model is None or self._model[0] != self.seen:
            self._model = self.seen, self.engine.model()
        return self._model[1]

    def _native(self, x: NDArray) -> NDArray:
        if x.dtype is self.dtype and x.flags.carray:
            return x
        with np.errstate(over="ignore"):  # C refuses the infinity that results
            return np.require(x, self.dtype, ["C", "A"])

    def _snapshot(self) -> list[bytes]:
        # Quicker than copying an array, which counts when blocks are single samples.
        return [*map(np.ndarray.tobytes, self._states)]

    def _roll_back(self, snapshot: list[bytes]) -> None:
        for state, before in zip(self._states, snapshot):
            state[:] = np.frombuffer(before, state.dtype)

    def run(self, x: NDArray, y: NDArray | None) -> None:
        """Processes x into y, or drops the outputs."""
        before, count, watch = self._snapshot(), len(x), self._watch and self._watch.after(x)
        try:
            if count > self._rows or y is None:
                self._run_in_pieces(x, y, before)
            elif self.engine.block(self._native(x), y, count):
                raise self._failure(x, before)
            elif self.seen + count > self.record.wanted:
                self.record.take(y, self.seen)
        except BaseException:
            self._roll_back(before)
            raise
        self.seen, self._watch = self.seen + count, watch

    def _run_in_pieces(self, x: NDArray, y: NDArray | None, before: list[bytes]) -> None:
        dropped, record = np.empty((self._rows, self.sources), self.dtype), self.record.copy()
        for start in range(0, len(x), self._rows):
            piece = self._native(x[start : start + self._rows])
            outputs = (dropped if y is None else y[start:])[: len(piece)]
            if self.engine.block(piece, outputs, len(piece)):
                raise self._failure(x, before)
            record.take(outputs, self.seen + start)
        self.record = record

    def _failure(self, x: NDArray, before: list[bytes]) -> StreamFailure:
        """Runs x again, in ever smaller pieces, up to the sample at which it fails."""
        start, count = 0, self._rows
        y = np.empty((count, self.sources), self.dtype)
        while count and start < len(x):
            self._roll_back(before)
            piece = self._native(x[start : start + count])
            if self.engine.block(piece, y, len(piece)):
                count //= 2
            else:
                start, before = start + count, self._snapshot()
        return StreamFailure(start)

    def trace(self, x: NDArray, every: int) -> Trajectory:
        samples = np.minimum(np.arange(every, len(x) + every, every), len(x))
        y = np.empty((len(x), self.sources), self.dtype)
        B = np.empty((len(samples), self.sources, self.channels), self.dtype)
        means = np.empty((len(samples), self.channels), self.dtype)
        watch = self._watch and self._watch.after(x)
        before, points = self._snapshot(), -(-self._rows // every)
        try:
            for first in range(0, len(samples), points):
                rows, at = (
                    slice(first * every, (first + points) * every),
                    slice(first, first + points),
                )
                failed, B[at], means[at] = self.engine.trace(self._native(x[rows]), y[rows], every)
                if failed:
                    raise self._failure(x, before)
        except BaseException:
            self._roll_back(before)
            raise
        self.record.take(y, self.seen)
        self.seen, self._watch = self.seen + len(x), watch
        return Trajectory(y, samples, B, means)
