"""The running state of one recursion, held in an array that C updates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _checks, _core
from .._kernels import kernels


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
    def __init__(self, method: str, settings: list[float], channels: int, dtype: np.dtype) -> None:
        self.channels, self.dtype, self.seen = channels, dtype, 0
        build, row = kernels(dtype), _core.METHODS.index(method)
        state_bytes, memory_bytes = build.sizes(row, channels)
        scalar = _checks.real_dtype(dtype)
        # The matrices follow the settings, and are fastest when they begin a cache line.
        memory = np.zeros(memory_bytes + 64, np.uint8)
        memory = memory[-(memory.ctypes.data + len(settings) * scalar.itemsize) % 64 :]
        self.state = memory[:state_bytes].view(scalar)
        self.configure(settings)
        self._separator = _core.Separator(build, row, channels, memory)
        self._separator.reset()
        # Calls into C stay short, so that Ctrl-C is heard and conversions stay in cache.
        self._rows = max(1, min(2**15 // channels, 2**26 // channels**3))

    def configure(self, settings: list[float]) -> None:
        self.state[: len(settings)] = settings

    def model(self) -> tuple[NDArray, NDArray]:
        columns = np.empty((self.channels, self.channels), self.dtype)
        mean = np.empty(self.channels, self.dtype)
        self._separator.demixing(columns, mean)
        return columns.T, mean

    def _native(self, x: NDArray) -> NDArray:
        if x.dtype is self.dtype and x.flags.carray:
            return x
        with np.errstate(over="ignore"):  # C refuses the infinity that results
            return np.require(x, self.dtype, ["C", "A"])

    def run(self, x: NDArray, y: NDArray | None) -> None:
        """Processes x into y, or drops the outputs. All of x takes effect, or none."""
        before, count = self.state.copy(), len(x)
        try:
            if count <= self._rows and y is not None:
                failed = self._separator.block(self._native(x), y, count)
            else:
                failed = self._run_in_pieces(x, y)
            if failed:
                self.state[:] = before
                raise StreamFailure(self._first_failure(x))
        except BaseException:
            self.state[:] = before
            raise
        self.seen += count

    def _run_in_pieces(self, x: NDArray, y: NDArray | None) -> bool:
        dropped = np.empty((self._rows, self.channels), self.dtype)
        for start in range(0, len(x), self._rows):
            piece = self._native(x[start : start + self._rows])
            if self._separator.block(piece, dropped if y is None else y[start:], len(piece)):
                return True
        return False

    def _first_failure(self, x: NDArray) -> int:
        """Runs x again, in ever smaller pieces, up to the sample at which it fails."""
        start, count = 0, self._rows
        y = np.empty((count, self.channels), self.dtype)
        while count and start < len(x):
            before, piece = self.state.copy(), self._native(x[start : start + count])
            if self._separator.block(piece, y, len(piece)):
                self.state[:] = before
                count //= 2
            else:
                start += count
        return start

    def trace(self, x: NDArray, every: int) -> Trajectory:
        before, n = self.state.copy(), self.channels
        samples = np.minimum(np.arange(every, len(x) + every, every), len(x))
        y = np.empty(x.shape, self.dtype)
        columns = np.empty((len(samples), n, n), self.dtype)
        means = np.empty((len(samples), n), self.dtype)
        rows = -(-self._rows // every) * every
        try:
            for start in range(0, len(x), rows):
                piece, point = self._native(x[start : start + rows]), start // every
                if self._separator.trace(
                    piece, y[start:], len(piece), every, columns[point:], means[point:]
                ):
                    self.state[:] = before
                    raise StreamFailure(self._first_failure(x))
        except BaseException:
            self.state[:] = before
            raise
        self.seen += len(x)
        return Trajectory(y, samples, columns.swapaxes(1, 2), means)
