"""All that correlation matching keeps of a recording: the moments of its frames."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support import checks
from .frames import correlate
from .framing import Framing


def _outer(a: NDArray, b: NDArray) -> NDArray:
    return a[..., :, None] * b.conj()[..., None, :]


@dataclass(frozen=True)
class Summary:
    """Moments are taken about `origin`, a point near the data, and always in double precision.

    On reaching `most_frames`, an even number, frames merge in pairs; 0 sets no limit.
    """

    dtype: np.dtype
    origin: NDArray
    length: int
    lags: list[int]  # 0 comes first
    most_frames: int
    pieces: tuple[tuple[NDArray, NDArray], ...]  # (correlations, means) of runs of frames
    rest: NDArray  # the samples since the last whole frame

    @classmethod
    def empty(
        cls, dtype: np.dtype, origin: NDArray, length: int, lags: list[int], most_frames: int
    ) -> "Summary":
        lags = Framing.checked(length, None, [0, *(lag for lag in lags if lag)]).lags
        return cls(
            dtype, origin, length, lags, most_frames, (), np.empty((0, len(origin)), origin.dtype)
        )

    @property
    def frames(self) -> int:
        return sum(len(means) for _, means in self.pieces)

    @property
    def samples(self) -> int:
        return self.frames * self.length + len(self.rest)

    def extended(self, x: NDArray, threads: int | None, textbook: bool) -> "Summary":
        """Unless `textbook`, lagged moments are made ready for each frame to be centred."""
        summary = self
        while len(summary.rest) + len(x) >= summary.length:
            length, rest = summary.length, summary.rest
            if len(rest):
                whole, used = np.concatenate([rest, x[: length - len(rest)]]), length - len(rest)
            else:
                room = summary.most_frames - summary.frames if summary.most_frames else len(x)
                used = min(len(x) // length, room) * length
                whole = x[:used]
            piece = correlate(whole, Framing(length, length, self.lags), self.origin, threads)
            if not textbook:
                self._even_out_edges(whole, length, *piece)
            summary = replace(summary, pieces=(*summary.pieces, piece), rest=rest[:0])._tidied()
            x = x[used:]
        checks.require_finite(x)
        return replace(summary, rest=np.concatenate([summary.rest, x], dtype=self.origin.dtype))

    def _even_out_edges(self, x: NDArray, length: int, R: NDArray, means: NDArray) -> None:
        """A lagged product misses a frame's first or last samples. This makes up for them, so
        that R less the square of the mean is free of any offset, as it is at lag 0."""
        frames = x.reshape(len(means), length, -1)
        for k, lag in enumerate(self.lags[1:], 1):
            head, tail = (
                (np.einsum("ftc->fc", edge, dtype=means.dtype) - lag * (means + self.origin))
                / (length - lag)
                for edge in (frames[:, :lag], frames[:, -lag:])
            )
            R[:, k] += _outer(head, means) + _outer(means, tail)

    def _tidied(self) -> "Summary":
        if self.frames == self.most_frames:
            R, means = ((a[0::2] + a[1::2]) / 2 for a in self.moments())
            return replace(self, length=2 * self.length, pieces=((R, means),))
        return replace(self, pieces=(self.moments(),)) if len(self.pieces) > 256 else self

    def moments(self) -> tuple[NDArray, NDArray]:
        """The frames' correlations, (frames, lags, N, N), and means, about the origin."""
        if len(self.pieces) == 1:
            return self.pieces[0]
        n, dtype = len(self.origin), self.origin.dtype
        none = np.empty((0, len(self.lags), n, n), dtype), np.empty((0, n), dtype)
        R, means = map(np.concatenate, zip(none, *self.pieces))
        return R, means

    def overall(self, frames: NDArray, with_rest: bool) -> tuple[NDArray, NDArray]:
        """The mean about the origin, and the covariance, of the frames with these weights."""
        R, means = self.moments()
        weights = float(self.length) * frames
        rest = (self.rest if with_rest else self.rest[:0]) - self.origin
        count, n = weights.sum() + len(rest), len(self.origin)
        mean = (weights @ means + rest.sum(0)) / count
        products = (weights @ R[:, 0].reshape(-1, n * n)).reshape(n, n) + rest.T @ rest.conj()
        return mean, products / count - _outer(mean, mean)

    def export(self) -> dict[str, Any]:
        R, means = self.moments()
        plan = [checks.DTYPES.index(self.dtype), self.length, self.most_frames, *self.lags]
        return {
            "plan": plan,
            "origin": self.origin,
            "correlations": R,
            "means": means,
            "rest": self.rest,
        }

    @classmethod
    def restored(cls, arrays: dict[str, NDArray]) -> "Summary":
        kind, length, most_frames, *lags = map(int, arrays["plan"])
        dtype = checks.DTYPES[kind]
        origin, R, means, rest = (
            arrays[name].astype(np.result_type(dtype, float), casting="equiv")
            for name in ("origin", "correlations", "means", "rest")
        )
        summary = cls.empty(dtype, origin, length, lags, most_frames)
        n, frames = checks.signals(rest, len(origin)).shape[1], len(R)
        shapes = (origin.shape, R.shape, means.shape) == (
            (n,),
            (frames, len(summary.lags), n, n),
            (frames, n),
        )
        room = most_frames == 0 or (most_frames > frames and most_frames % 2 == 0)
        finite = all(np.isfinite(a).all() for a in (origin, R, means, rest))
        if not (shapes and room and finite and len(rest) < length):
            raise ValueError("its frames do not fit together")
        return replace(summary, pieces=((R, means),), rest=rest)
