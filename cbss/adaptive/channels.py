"""Finds dead and duplicated channels, which leave fewer sources than were asked for."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .._support import checks
from .._support.whitening import RANK_THRESHOLD, whitening

PIECE = 256  # samples; most recordings show their rank in the first piece
PATIENCE = 8192  # samples per channel that a stream may take to show it


@dataclasses.dataclass(frozen=True)
class RankWatch:
    """Looks at the changes between samples, so offsets do not matter. The pieces count alike, so
    a spike does not hide the rest. Silence is not counted at all."""

    needed: int
    patience: float
    last: NDArray | None = None
    changes: int = 0
    covariance: NDArray = dataclasses.field(default_factory=lambda: np.zeros(()))
    rounding: NDArray = dataclasses.field(default_factory=lambda: np.zeros(()))

    def rank(self) -> int:
        return len(whitening(self.covariance, self.rounding).whiten) if self.changes else 0

    def after(self, block: NDArray) -> "RankWatch | None":
        """None once the rank is reached. If patience runs out before, that is an error only where
        a channel is at fault. Otherwise a source may just not have begun."""
        watch, precision = self, np.finfo(checks.working_dtype(block.dtype))
        start, rows = 0, PIECE
        while start < len(block):
            piece = block[start : start + rows].astype(np.result_type(block, float))
            if not np.isfinite(piece).all():
                return watch  # it is about to be refused
            steps = np.diff(piece, axis=0, prepend=piece[:1] if watch.last is None else watch.last)
            watch, start = dataclasses.replace(watch, last=piece[-1:]), start + rows
            if (size := abs(steps).max()) < precision.tiny:
                rows = min(2 * rows, 64 * PIECE)
                continue
            rows = PIECE
            watch = dataclasses.replace(
                watch,
                changes=watch.changes + int(steps.any(1).sum()),
                covariance=watch.covariance + (steps.T / size) @ (steps.conj() / size),
                rounding=watch.rounding + ((float(precision.eps) * abs(piece) / size) ** 2).sum(0),
            )
            if watch.rank() >= self.needed:
                return None
        if watch.changes <= self.patience:
            return watch
        if watch.distinct_channels() < self.needed:
            raise watch.complaint()
        return None

    def distinct_channels(self) -> int:
        """Those that are neither constant nor a copy of an earlier one."""
        powers = self.covariance.diagonal().real
        apart = powers[:, None] + powers - 2 * self.covariance.real
        copies = np.tril(apart <= RANK_THRESHOLD * powers, -1).any(1)
        return int(np.sum((powers > self.rounding) & ~copies))

    def complaint(self) -> ValueError:
        if (rank := self.rank()) == 0:
            return ValueError("every channel of x is constant, so there is nothing to separate")
        dead = ", ".join(map(str, np.flatnonzero(self.covariance.diagonal().real <= self.rounding)))
        cause = (
            f"channel {dead} is constant" if dead else "some channels duplicate or combine others"
        )
        remedy = (
            f"leave those out, or set n_sources={rank}"
            if rank > 1
            else "there is nothing to separate"
        )
        return ValueError(f"x has rank {rank}, not {self.needed}: {cause}; {remedy}")


def require_rank(blocks: Iterable[NDArray], sources: int | None) -> None:
    """Reads no more of a recording than it must."""
    watch, seen = None, 0
    for block in blocks:
        checks.require_finite(block, first_sample=seen)
        watch = watch or RankWatch(min(sources or block.shape[1], block.shape[1]), np.inf)
        if (watch := watch.after(block)) is None:
            return
        seen += len(block)
    if watch:
        raise watch.complaint()
