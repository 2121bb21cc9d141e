"""The samples of a recording that a fit may learn from."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .._support import checks, labels
from .._support.excerpt import excerpt
from ..files.recording import Recording
from .passes import read_through

EXAMINED_VALUES, LEAST_EXAMINED = 2**20, 2**14  # in an excerpt; and its samples, however wide
HIGHPASS_ORDER = 2
DRAWN_BLOCKS = 2


def columns(block: NDArray, picks: list[int]) -> NDArray:
    return block if picks == list(range(block.shape[1])) else block[:, picks]


class HighPass:
    """A causal Butterworth filter. It works on the steps between samples, so neither an offset nor
    a jump across a gap makes it ring."""

    def __init__(self, cutoff: float, rate: float) -> None:
        from scipy.signal import butter, zpk2sos

        zeros, poles, gain = butter(HIGHPASS_ORDER, cutoff, "highpass", fs=rate, output="zpk")
        self._sections = zpk2sos(zeros[1:], poles, gain)  # taking steps is the other zero
        self._last: NDArray | None = None

    def __call__(self, x: NDArray, after_a_break: NDArray) -> NDArray:
        from scipy.signal import sosfilt

        x = x.astype(np.result_type(x, float), copy=False)
        if self._last is None:
            self._last, self._state = x[:1], np.zeros((len(self._sections), 2, x.shape[1]), x.dtype)
        steps, self._last = np.diff(x, axis=0, prepend=self._last), x[-1:].copy()
        steps[after_a_break] = 0
        filtered, self._state = sosfilt(self._sections, steps, 0, self._state)
        return filtered


class GoodSamples:
    """Some channels of a recording, without gaps and bad segments, and perhaps high-passed."""

    def __init__(self, recording: Recording, picks: list[int], cutoff: float | None) -> None:
        self.recording, self.picks, self.cutoff = recording, picks, cutoff
        self.names = [recording.names[k] for k in picks]
        self._spans = np.array(recording.bad_spans(), int).reshape(-1, 2)
        self.count, self.marked, self.gaps = recording.samples, 0, np.zeros(len(picks), int)
        self._mean: NDArray | float = 0.0
        if recording.may_have_gaps or len(self._spans) or cutoff:
            self._survey()

    def _marked(self, first: int, count: int) -> NDArray:
        marked = np.zeros(count, bool)
        spans = self._spans - first
        for start, stop in spans[(spans[:, 0] < count) & (spans[:, 1] > 0)]:
            marked[max(start, 0) : stop] = True
        return marked

    def _survey(self) -> None:
        first, self.count, total = 0, 0, 0.0
        for block in read_through(self.recording, "checking"):
            x = columns(block, self.picks)
            left_out = self._marked(first, len(x))
            self.marked += int(left_out.sum())
            if not checks.surely_finite(x):
                gaps = np.isnan(x)
                checks.require_finite(np.where(gaps, 0, x), first_sample=first)
                self.gaps += gaps.sum(0)
                left_out |= gaps.any(1)
            first, self.count = first + len(x), self.count + len(x) - int(left_out.sum())
            if self.cutoff:
                total += x[~left_out].sum(0, np.result_type(x, float))
        if self.count == 0:
            causes = " ".join(self.notes())
            raise ValueError(f"no sample is good in all channels. {causes} See --channels.")
        self._mean = total / self.count

    def notes(self) -> list[str]:
        notes = []
        if self.marked:
            notes.append(f"Left out of the fit: {self.marked:,} samples annotated as bad.")
        if self.gaps.any():
            counts = [f"{n:,} in {name}" for n, name in zip(self.gaps, self.names) if n]
            notes.append(f"Gaps, which are left out of the fit: {labels.some(counts)}.")
        return notes

    def blocks(self, label: str = "fitting") -> Iterator[NDArray]:
        return (x for _, x in self._timed(label))

    def _timed(self, label: str) -> Iterator[tuple[NDArray, NDArray]]:
        """Filtered blocks get their mean back, so that a model centres the unfiltered ones."""
        rate = self.recording.rate
        highpass = HighPass(self.cutoff, rate) if self.cutoff and rate else None
        first, previous = 0, -1
        for block in read_through(self.recording, label):
            x = columns(block, self.picks)
            times, first = np.arange(first, first + len(x)), first + len(x)
            if self.count < self.recording.samples:
                good = ~self._marked(times[0], len(x)) & ~np.isnan(x).any(1)
                x, times = x[good], times[good]
            if highpass and len(x):
                breaks = (np.diff(times, prepend=previous) > 1) | np.isin(times, self._spans[:, 0])
                filtered, previous = highpass(x, breaks) + self._mean, times[-1]
                x = filtered.astype(checks.working_dtype(x.dtype), copy=False)
            if len(x):
                yield times, x

    @cached_property
    def excerpt(self) -> NDArray:
        most = max(EXAMINED_VALUES // len(self.picks), LEAST_EXAMINED)
        return excerpt(self.blocks("examining"), self.count, most)

    def opening(self) -> tuple[int, NDArray]:
        """The number of a first sample, and a few blocks from there, to draw. Time runs on through
        what was left out, which is flat."""
        timed = list(islice(self._timed("drawing"), DRAWN_BLOCKS))
        times, x = map(np.concatenate, zip(*timed))
        rows = DRAWN_BLOCKS * self.recording.block_rows
        first = 0 if times[0] < rows // 2 else int(times[0])
        shown = times < first + rows
        whole = np.tile(x.mean(0), (times[shown][-1] + 1 - first, 1))
        whole[times[shown] - first] = x[shown]
        return first, whole
