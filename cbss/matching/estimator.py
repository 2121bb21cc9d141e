"""Correlation matching from a recording to its sources."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from ..errors import SeparabilityWarning
from ..separator import Separator
from .analysis import Analysis, Solution
from .framing import checked_lags
from .joint import checked_stopping, warn_unless_converged
from .separability import complaint
from .summary import Summary

SPECTRAL_LAGS = [0, 1, 2, 3, 5, 8, 13, 21, 34]
SHORT_FRAME = 128  # about 20 ms of speech, over which its power is steady
CLEAR_MARGIN = 3  # below it, lags are worth their cost
TRIAL_ITERATIONS = 30  # before deciding on lags


def _frame_length(channels: int, samples: int | None) -> int:
    """Short enough to follow the power, and long enough to estimate a matrix."""
    if samples is None:
        return max(SHORT_FRAME, 4 * channels)
    shortest = max(4 * channels, min(SHORT_FRAME, samples // 32), 16)
    return min(max(shortest, min(16 * channels, samples // 256)), samples // 2)


def _most_frames(channels: int, lags: int) -> int:
    """Bounds the memory and the solver's time, however long the recording."""
    return 2 * min(8192, max(16, 2**20 // (lags * channels**2)))


@dataclass(eq=False)
class CorrelationMatching(Separator):
    """Separates sources that differ in how their power changes, or in spectrum.

    `n_sources` keeps that many principal components; by default the rank is found. `n_frames` or
    `frame_length`, and `lags`, are chosen from the data unless given. `criterion`, `tolerance` and
    `max_iterations` are those of `joint_diagonalize`. With `n_frames` and `lags` given,
    "orthogonal" is the textbook NSS-JD, SOBI or NSS-TD-JD.
    """

    n_sources: int | None = None
    n_frames: int | None = None
    lags: Sequence[int] | None = None
    criterion: str = "weighted"
    frame_length: int | None = None
    tolerance: float | None = None
    max_iterations: int = 500
    threads: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._summary: Summary | None = None
        self._solution: Solution | None = None

    def fit(self, x: ArrayLike, y: None = None) -> "CorrelationMatching":
        signals = checks.signals(x)
        self.fit_blocks(lambda: [signals], len(signals))
        self._learn_columns(x)
        return self

    def fit_blocks(
        self, read: Callable[[], Iterable[ArrayLike]], samples: int
    ) -> "CorrelationMatching":
        """`fit` on a recording of so many samples, which `read()` yields in blocks. It is read
        once, or twice if lags turn out to be needed."""
        summary = self._summarise(read(), samples, self._lags([0]))
        solution = self._solve(summary, None, on_trial=self.lags is None)
        if self.lags is None and solution.margins.min() < CLEAR_MARGIN:
            summary = self._summarise(read(), samples, SPECTRAL_LAGS)
            solution = self._solve(summary, solution)
        elif self.lags is None and not solution.converged:
            solution = self._solve(summary, solution)
        self._report(summary, solution)
        with self._lock:
            self._summary, self._solution, self._columns = summary, solution, []
        return self

    def _summarise(self, blocks: Iterable[ArrayLike], samples: int, lags: list[int]) -> Summary:
        summary = None
        for block in blocks:
            x = checks.signals(block, len(summary.origin) if summary else None)
            if summary is None and samples == len(x):
                checks.enough_samples(x, max(32, 4 * (x.shape[1] + 1)))
            summary = self._extended(summary or self._new_summary(x, lags, samples), x)
        if summary is None:
            raise ValueError("too few samples: there are none")
        return summary

    def partial_fit(self, x: ArrayLike, y: None = None) -> "CorrelationMatching":
        """Adds the frames of x to those seen. The solver runs when a result is next asked for."""
        with self._lock:
            summary = self._summary
            (self._check_columns if summary else self._learn_columns)(x)
            x = checks.signals(x, len(summary.origin) if summary else None)
            if len(x):
                summary = summary or self._new_summary(x, self._lags(SPECTRAL_LAGS), None)
                self._summary, self._solution = self._extended(summary, x), None
        return self

    def _lags(self, default: list[int]) -> list[int]:
        return default if self.lags is None else checked_lags(self.lags)

    def _new_summary(self, x: NDArray, lags: list[int], total: int | None) -> Summary:
        """Begins on x, the first block of `total` samples if that is known."""
        samples, channels, dtype = total or len(x), x.shape[1], checks.working_dtype(x.dtype)
        most = 0
        if self.n_frames is not None and self.frame_length is not None:
            raise ValueError("give n_frames or frame_length, not both")
        if self.frame_length is not None:
            length = checks.whole_number(self.frame_length, "frame_length")
        elif self.n_frames is not None:
            length = samples // checks.whole_number(self.n_frames, "n_frames")
        else:
            most = _most_frames(channels, len(lags))
            length = _frame_length(channels, total)
            length = max(length, min(4 * max(lags), samples // 2) if total else 4 * max(lags))
            length = max(length, -(-samples // (most - 1)))
        if length <= channels:
            raise ValueError(
                f"frames of {length} samples are too short for {channels} channels: "
                "a frame needs more samples than there are channels"
            )
        if self.lags is None:
            lags = [lag for lag in lags if lag < length / 2]
        # The textbook centres exactly. Otherwise a rough median keeps the sums small.
        wide = np.result_type(dtype, float)
        if self.criterion == "orthogonal":
            with np.errstate(all="ignore"):
                origin = x.mean(0, wide)
        else:
            some = np.sort(x[:: max(1, len(x) // 61)], 0)
            origin = some[len(some) // 2].astype(wide)
        if not np.isfinite(origin).all():
            checks.require_finite(x)
        return Summary.empty(dtype, origin, length, lags, most)

    def _extended(self, summary: Summary, x: NDArray) -> Summary:
        if x.dtype.kind == "c" and summary.dtype.kind != "c":
            raise TypeError("x is complex, but this separator began on real data; use fit")
        try:
            return summary.extended(x, self.threads)
        except ValueError as error:
            problem = error
        checks.require_finite(x)  # counts samples from the start of x
        raise problem

    def _solve(self, summary: Summary, start: Solution | None, on_trial: bool = False) -> Solution:
        tolerance, limit = checked_stopping(self.criterion, self.tolerance, self.max_iterations)
        limit = min(limit, TRIAL_ITERATIONS) if on_trial else limit
        if summary.frames == 0 or (
            self.lags is not None and summary.frames * len(summary.lags) < 2
        ):
            raise ValueError(
                f"too few samples: {summary.samples} make {summary.frames} frames of "
                f"{summary.length}, and it takes two frames, or one with lags"
            )
        sources = (
            None if self.n_sources is None else checks.whole_number(self.n_sources, "n_sources")
        )
        analysis = Analysis(summary, sources, textbook=self.criterion == "orthogonal")
        if self.criterion == "orthogonal":
            return analysis.by_rotations(0 in self._lags([0]), tolerance, limit)
        if self.lags is None and start is None and len(summary.lags) > 1:
            start = analysis.by_weights(slice(1), None, tolerance, min(limit, TRIAL_ITERATIONS))
            if start.margins.min() >= CLEAR_MARGIN:
                return analysis.by_weights(slice(1), start, tolerance, limit)
        return analysis.by_weights(slice(None), start, tolerance, limit)

    def _report(self, summary: Summary, solution: Solution) -> None:
        if problem := complaint(solution.margins, len(summary.lags) > 1):
            warnings.warn(problem, SeparabilityWarning, stacklevel=3)
        else:
            warn_unless_converged(solution.converged, solution.costs)

    def _solved(self) -> tuple[Summary, Solution]:
        with self._lock:
            if self._summary is None:
                raise self._not_fitted()
            if self._solution is None:
                self._solution = self._solve(self._summary, None)
                self._report(self._summary, self._solution)
            return self._summary, self._solution

    def _model(self) -> tuple[NDArray, NDArray]:
        solution = self._solved()[1]
        return solution.components, solution.mean

    @property
    def mixing_(self) -> NDArray:
        return self._solved()[1].mixing.copy()

    @property
    def rank_(self) -> int:
        return self._solved()[1].rank

    @property
    def converged_(self) -> bool:
        return self._solved()[1].converged

    @property
    def n_iter_(self) -> int:
        return len(self._solved()[1].costs) - 1

    @property
    def costs_(self) -> NDArray:
        return self._solved()[1].costs

    @property
    def frame_length_(self) -> int:
        return self._solved()[0].length

    @property
    def lags_(self) -> list[int]:
        return self._solved()[0].lags

    def _export(self) -> dict[str, Any]:
        with self._lock:
            arrays = self._summary.export() if self._summary else {}
            return arrays | (self._solution._asdict() if self._solution else {})

    def _restore(self, arrays: dict[str, NDArray]) -> None:
        self._summary = Summary.restored(arrays)
        if "components" in arrays:
            W, A, mean, rank, converged, costs, margins = (arrays[k] for k in Solution._fields)
            n, m = len(W), len(self._summary.origin)
            fits = (W.shape, A.shape, mean.shape, margins.shape) == ((n, m), (m, n), (m,), (n, n))
            if not (fits and all(np.isfinite(a).all() for a in (W, A, mean))):
                raise ValueError("its matrices do not fit together")
            self._solution = Solution(W, A, mean, int(rank), bool(converged), costs, margins)
