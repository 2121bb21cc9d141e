"""The correlation matrices of a recording's frames."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from .._support.kernels import kernels
from .._support.threads import in_order, thread_count
from .framing import MAX_VALUES, Framing, checked_origin

# Work is counted in multiply-adds, with a few more per value for reading it.
SMALL_JOB = 2**23
LONGEST_TASK = 2**28
CONVERTED_VALUES = 2**19


def correlate(
    x: NDArray, framing: Framing, origin: NDArray, threads: int | None = None
) -> tuple[NDArray, NDArray]:
    """The correlations (frames, lags, N, N) and means (frames, N) of x - origin."""
    n, dtype, count = x.shape[1], origin.dtype, framing.count(len(x))
    lags = np.array(framing.lags, np.uintp)
    if (values := count * len(lags) * n * n) > MAX_VALUES:
        raise ValueError(
            f"the correlations would hold {values:,} values; the limit is {MAX_VALUES:,}, "
            "so take longer frames or fewer lags"
        )
    out, means = np.empty((count, len(lags), n, n), dtype), np.empty((count, n), dtype)
    build = kernels(dtype)
    native = x.dtype == dtype and x.flags.aligned and not any(s % x.itemsize for s in x.strides)

    def fill(frames: range) -> None:
        span, rows = framing.span(frames), slice(frames.start, frames.stop)
        piece = x[span] if native else x[span].astype(dtype)
        if build.frames(piece, framing.length, framing.hop, lags, origin, out[rows], means[rows]):
            checks.require_finite(x[span], first_sample=span.start)
            raise ValueError(f"the squares of x overflow {dtype}; scale it down")

    work = framing.length * n * (8 + n * len(lags) // 2)
    workers = 1 if count * work <= SMALL_JOB else thread_count(threads)
    per_task = min(-(-count // (4 * workers if workers > 1 else 1)), LONGEST_TASK // work)
    if not native:
        per_task = min(per_task, CONVERTED_VALUES // (max(framing.hop, framing.length) * n))
    per_task = max(1, per_task)
    tasks = [range(k, min(k + per_task, count)) for k in range(0, count, per_task)]
    if workers == 1 or len(tasks) == 1:
        for frames in tasks:
            fill(frames)
    else:
        with ThreadPoolExecutor(workers) as pool:
            list(in_order(pool, fill, tasks, 4 * workers))
    return out, means


def frame_correlations(
    x: ArrayLike,
    frame_length: int,
    *,
    lags: Iterable[int] | None = None,
    hop: int | None = None,
    mean: ArrayLike | None = None,
    threads: int | None = None,
) -> NDArray:
    """The mean of x(t) x(t)^H over each whole frame of x: (frames, channels, channels).

    Frames start every `hop` samples, by default with no overlap. `mean` is subtracted from every
    sample before it is multiplied. With `lags`, the result is (frames, lags, channels, channels):
    the mean of x(t) x(t - lag)^H over the frame_length - lag pairs within each frame.
    """
    x, framing = checks.signals(x, least=1), Framing.checked(frame_length, hop, lags)
    checks.enough_samples(x, framing.length, "a frame needs")
    origin = checked_origin(mean, x.shape[1], checks.working_dtype(x.dtype))
    out = correlate(x, framing, origin, threads)[0]
    unused = framing.span(range(len(out))).stop
    checks.require_finite(x[unused:], first_sample=unused)
    return out[:, 0] if lags is None else out


class FrameAccumulator:
    """`frame_correlations` of a recording that arrives in chunks of any size, to the same bits."""

    def __init__(
        self,
        frame_length: int,
        *,
        lags: Iterable[int] | None = None,
        hop: int | None = None,
        mean: ArrayLike | None = None,
    ) -> None:
        self._framing, self._lagged = Framing.checked(frame_length, hop, lags), lags is not None
        self._mean = mean
        self._origin: NDArray | None = None
        self._waiting: list[NDArray] = []
        self._available = 0  # samples since the next frame's start; negative in a gap

    def push(self, chunk: ArrayLike) -> NDArray:
        """Takes the next samples, and returns the frames that they complete, which may be none."""
        origin, framing = self._origin, self._framing
        x = checks.signals(chunk, None if origin is None else len(origin), least=1)
        if origin is None:
            origin = checked_origin(self._mean, x.shape[1], checks.working_dtype(x.dtype))
        checks.require_finite(x, origin.dtype)
        fresh = x[max(0, -self._available) :].astype(origin.dtype, casting="same_kind")
        available = self._available + len(x)
        ready = np.concatenate([*self._waiting, fresh]) if available >= framing.length else x[:0]
        out = correlate(ready, framing, origin)[0]
        if len(out):
            self._waiting, fresh = [], ready[len(out) * framing.hop :].copy()
        self._waiting.append(fresh)
        self._origin, self._available = origin, available - len(out) * framing.hop
        return out if self._lagged else out[:, 0]
