"""Correlation matching from a recording to its sources."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from .._support.mne_objects import is_mne
from ..errors import SeparabilityWarning
from ..separator import Separator
from . import defaults
from .analysis import CLEAR, Analysis, Solution, require_fitting
from .framing import checked_lags
from .joint import checked_stopping, warn_unless_converged
from .published import PublishedMatching
from .separability import complaint, from_margins
from .summary import Summary


@dataclass(eq=False)
class CorrelationMatching(Separator):
    """Separates sources that differ in how their power changes, or in spectrum.

    Parameters
    ----------
    n_sources : int, optional
        Keeps so many principal components, with each channel measured against its own noise.
        By default the rank is found.
    n_frames, frame_length : int, optional
        Give one at most. By default frames of several lengths are chosen from the data.
    lags : sequence of int, optional
        By default lags are used for the pairs of sources that they tell apart.
    criterion, tolerance, max_iterations
        As in `joint_diagonalize`. With `n_frames` and `lags` given, "orthogonal" is the textbook
        NSS-JD, SOBI or NSS-TD-JD.
    threads : int, optional
        For the frame correlations; by default all.
    """

    n_sources: int | None = None
    n_frames: int | None = None
    lags: Sequence[int] | None = None
    criterion: str = "weighted"
    frame_length: int | None = None
    tolerance: float | None = None
    max_iterations: int = 500
    threads: int | None = None

    _max_channels = checks.MAX_CHANNELS
    as_published = PublishedMatching

    def __post_init__(self) -> None:
        super().__post_init__()
        self._summary: Summary | None = None
        self._solution: Solution | None = None

    def fit(self, x: ArrayLike, y: None = None) -> "CorrelationMatching":
        if is_mne(x):
            return self._fit_mne(x)
        signals = checks.signals(x)
        self.fit_blocks(lambda: [signals], len(signals))
        self._learn_columns(x)
        return self

    def fit_blocks(
        self, read: Callable[[], Iterable[ArrayLike]], samples: int
    ) -> "CorrelationMatching":
        """`fit` on a recording of so many samples, which `read()` yields in blocks. It is read
        once, or twice if it needs a closer look."""
        summary, solution = self._solve(
            self._summarise(read(), samples, closely=False),
            lambda: self._summarise(read(), samples, closely=True),
        )
        self._report(summary, solution)
        with self._lock:
            self._summary, self._solution = summary, solution
            self._name_channels([])
        return self

    def _summarise(self, blocks: Iterable[ArrayLike], samples: int, closely: bool) -> Summary:
        summary = None
        for block in blocks:
            x = checks.signals(
                block, len(summary.origin) if summary else None, most=self._max_channels
            )
            if summary is None and samples == len(x):
                checks.enough_samples(x, max(32, 4 * (x.shape[1] + 1)))
            summary = self._extended(summary or self._new_summary(x, samples, closely), x)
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
                summary = summary or self._new_summary(x, None, closely=True)
                self._summary, self._solution = self._extended(summary, x), None
        return self

    def _new_summary(self, x: NDArray, total: int | None, closely: bool) -> Summary:
        """Begins on x, the first block of `total` samples if that is known."""
        samples, channels, dtype = total or len(x), x.shape[1], checks.working_dtype(x.dtype)
        if self.lags is None:
            lags = defaults.lags(channels) if closely else [0]
        else:
            lags = checked_lags(self.lags)
        most = 0
        if self.n_frames is not None and self.frame_length is not None:
            raise ValueError("give n_frames or frame_length, not both")
        if self.frame_length is not None:
            length = checks.whole_number(self.frame_length, "frame_length")
        elif self.n_frames is not None:
            length = samples // checks.whole_number(self.n_frames, "n_frames")
        else:
            most = defaults.most_frames(channels, len(lags))
            if self.lags is None and closely and self.criterion == "weighted":
                length = defaults.short_length(channels)
            else:
                length = (
                    defaults.usual_length(channels, total)
                    if total
                    else max(defaults.USUAL_FRAME, 4 * channels)
                )
                length = max(length, min(4 * max(lags), total // 2) if total else 4 * max(lags))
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
            return summary.extended(x, self.threads, self.criterion == "orthogonal")
        except ValueError as error:
            problem = error
        checks.require_finite(x)  # counts samples from the start of x
        raise problem

    def _solve(self, summary: Summary, closer: Callable[[], Summary]) -> tuple[Summary, Solution]:
        """The solution, and the summary that it came from. Unless lags are given, `closer`
        is asked for one with lags if it is needed."""
        analysis = self._analyse(summary)
        stopping = checked_stopping(self.criterion, self.tolerance, self.max_iterations)

        def look_closer() -> Analysis:
            nonlocal summary
            summary = closer()
            return analysis if summary is analysis.summary else self._analyse(summary)

        if self.criterion == "orthogonal":
            solution = analysis.by_rotations(
                self.lags is None or 0 in checked_lags(self.lags), *stopping
            )
            if self.lags is None and len(summary.lags) == 1 and solution.reliability.min() < CLEAR:
                solution = look_closer().by_rotations(True, *stopping)
        elif self.lags is None:
            solution = analysis.as_needed(look_closer, *stopping)
        else:
            solution = analysis.by_given_lags(*stopping)
        return summary, solution

    def _analyse(self, summary: Summary) -> Analysis:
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
        return Analysis(summary, sources, textbook=self.criterion == "orthogonal")

    def _report(self, summary: Summary, solution: Solution) -> None:
        if problem := complaint(solution.reliability, solution.mixing, len(summary.lags) > 1):
            warnings.warn(problem, SeparabilityWarning, stacklevel=3)
        else:
            warn_unless_converged(solution.converged, solution.costs)

    def _solved(self) -> tuple[Summary, Solution]:
        with self._lock:
            if self._summary is None:
                raise self._not_fitted()
            if self._solution is None:
                summary = self._summary
                self._solution = self._solve(summary, lambda: summary)[1]
                self._report(self._summary, self._solution)
            return self._summary, self._solution

    def _model(self) -> tuple[NDArray, NDArray]:
        solution = self._solved()[1]
        return solution.components, solution.mean

    @property
    def mixing_(self) -> NDArray:
        return self._solved()[1].mixing.copy()

    @property
    def reliability_(self) -> NDArray:
        """For each source, the correlation to expect with its counterpart in a fit to comparable
        data. Above 0.95 is reliable; two sources that cannot be told apart get 0.71 or less."""
        return self._solved()[1].reliability.copy()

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
        if "components" not in arrays:
            return
        if "reliability" not in arrays:
            arrays = arrays | {"reliability": from_margins(arrays["margins"], self._summary.frames)}
        W, A, mean, rank, converged, costs, trust = (arrays[k] for k in Solution._fields)
        require_fitting(W, A, mean, trust, len(self._summary.origin))
        self._solution = Solution(W, A, mean, int(rank), bool(converged), costs, trust)
