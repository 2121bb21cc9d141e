"""What a sweep found."""

import dataclasses
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .totals import Total


@dataclasses.dataclass(frozen=True, eq=False)
class SweepResult:
    """Curves have the shape (*grid axes, len(samples))."""

    grid: dict[str, list[Any]]
    samples: NDArray
    trials: int
    totals: NDArray

    def _mean_of(self, total: Total) -> NDArray:
        shape = [len(values) for values in self.grid.values()]
        return self.totals[..., total].reshape(*shape, -1) / self.trials

    @property
    def mean(self) -> NDArray:
        """The mean separation index."""
        return self._mean_of(Total.INDEX)

    @property
    def standard_error(self) -> NDArray:
        """Of the mean; NaN for a single trial."""
        variance = np.maximum(self._mean_of(Total.INDEX_SQUARED) - self.mean**2, 0)
        return np.sqrt(variance / (self.trials - 1 or np.nan))

    def band(self, confidence: float = 0.95) -> tuple[NDArray, NDArray]:
        """The lower and upper confidence limits of the mean, by the normal approximation."""
        confidence = _checks.number(confidence, "confidence", 0, 1 - 1e-12)
        reach = NormalDist().inv_cdf((1 + confidence) / 2) * self.standard_error
        return np.maximum(self.mean - reach, 0), self.mean + reach

    @property
    def separated(self) -> NDArray:
        """The share of trials whose index per source is under `separated_db`."""
        return self._mean_of(Total.SEPARATED)

    @property
    def diverged(self) -> NDArray:
        """How many trials diverged, per cell. Each scores N(N-1) from then on."""
        return np.rint(self._mean_of(Total.LOST)[..., -1] * self.trials).astype(int)
