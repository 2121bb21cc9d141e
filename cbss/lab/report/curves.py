"""The curves and summaries that follow from a sweep's totals."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import checks, storage, text
from ...errors import SaturationWarning
from ..job.conditions import Condition
from ..job.contenders import is_adaptive
from ..job.design import Design
from ..job.revisions import MEASURED_SINCE
from ..job.study import Study
from . import bands
from .bound import cramer_rao, has_bound
from .totals import BIN_EDGES, BINS, SourceTotal, Tally, Total

WIDEST_LATE = 0.4  # the share of the samples that may still stand for their last quarter
RATES = {
    "symbol_error_rate": (SourceTotal.WRONG_SYMBOLS, Total.SYMBOLS_SQUARED),
    "bit_error_rate": (SourceTotal.WRONG_BITS, Total.BITS_SQUARED),
}
OF_OUTPUTS = ["sinr_db", *RATES]
BANDED = ["mean", "median", "separated", *RATES]
NEEDS = {
    "median": "quantiles=True",
    "sinr_db": "snr_db, which is inf for no noise",
    **dict.fromkeys(RATES, "symbol_errors=True"),
    "saturated": "coefficient_bits",
    "cramer_rao_bound": "a steady real mixture of Laplace sources",
}
OFTEN_SATURATED = 0.01  # of the samples; in fixed point, less is what headroom is traded for


class Curves:
    """The figures of a `SweepResult`."""

    def __init__(self, design: Design, tally: Tally, version: int = storage.VERSION) -> None:
        self._version = version  # the format version of the release that ran the trials
        self._design, self._tally, self._study = design, tally, design.studies[0]
        self.grid, self.scenario, self.separators = design.axes, design.scenario, design.separators
        counts = self._per_cell(lambda study: len(study.laws))
        self.n_sources: Any = counts if np.ptp(counts) else len(self._study.laws)
        self.samples, self.trials = self._study.points, len(self._study.trials)

    @property
    def _spans(self) -> NDArray:
        return np.diff(self.samples, prepend=0)

    @property
    def _late(self) -> NDArray:
        return self.samples > 0.75 * self.samples[-1]

    def _late_spans(self) -> NDArray:
        """The points whose sums lie mostly in the last quarter of the samples, and the last."""
        middles = self.samples - self._spans / 2
        late = middles >= min(0.75 * self.samples[-1], middles[-1])
        share = self._spans[late].sum() / self.samples[-1]
        if share > WIDEST_LATE and any(map(is_adaptive, self.separators.values())):
            warnings.warn(
                f"the points lie so far apart that the outputs' steady state takes in {share:.0%} "
                "of the samples, and so perhaps convergence; make `every` a quarter of the "
                "samples or less",
                stacklevel=3,
            )
        return late

    def _shaped(self, values: NDArray) -> NDArray:
        return values.reshape(self._design.shape + values.shape[1:])

    def _per_cell(self, of_study: Callable[[Study], Any]) -> NDArray:
        found = np.array(list(map(of_study, self._design.studies)))
        return self._shaped(found.repeat(len(self._study.settings), 0))

    def _mean_of(self, total: Total) -> NDArray:
        return self._shaped(self._tally.totals[..., total]) / self.trials

    def _by_source(self, total: SourceTotal) -> NDArray:
        """(*grid axes, sources, points): a trial's mean sum since the point before."""
        columns = self._tally.totals[..., len(Total) + total :: len(SourceTotal)]
        return self._shaped(columns.swapaxes(1, 2)) / self.trials

    def _require(self, curve: str) -> None:
        checks.one_of(curve, "the curve", ["mean", "standard_error", "separated", *NEEDS])
        if curve not in self.curve_names:
            raise ValueError(
                f"this sweep did not measure {curve}; run it again with {NEEDS[curve]}"
            )

    @property
    def _worst_index(self) -> NDArray:
        return self._per_cell(lambda study: len(study.laws) * (len(study.laws) - 1))[..., None]

    @property
    def mean(self) -> NDArray:
        """The mean separation index."""
        return self._mean_of(Total.INDEX)

    @property
    def standard_error(self) -> NDArray:
        """Of the mean, from the trials that were seen; NaN for a single trial."""
        variance = np.maximum(self._mean_of(Total.INDEX_SQUARED) - self.mean**2, 0)
        return np.sqrt(variance / (self.trials - 1 or np.nan))

    def band(self, confidence: float = 0.95, curve: str = "mean") -> tuple[NDArray, NDArray]:
        """Confidence limits that hold at each point, whatever the law of the trials.

        They allow for bad trials that are too rare to have been seen. So the upper limit of a mean
        lies at least 5 / trials of its worst value above it.

        Parameters
        ----------
        confidence : float
        curve : {"mean", "median", "separated", "symbol_error_rate", "bit_error_rate"}

        Returns
        -------
        low, high : ndarray
            In the shape of the curve.
        """
        confidence = checks.number(confidence, "confidence", 0, 1 - 1e-12)
        checks.one_of(curve, "a curve with a band", BANDED)
        if curve == "median":
            return self.quantile_band(0.5, confidence)
        if curve == "separated":
            return bands.of_share(self.separated, self.trials, confidence)
        if curve == "mean":
            square, most = self._mean_of(Total.INDEX_SQUARED), self._worst_index
        else:
            decisions = self._ratio(curve)[1].sum(-2)
            square, most = self._mean_of(RATES[curve][1]) / decisions**2, np.ones(1)
        return bands.of_mean(self.curve(curve), square, most, self.trials, confidence)

    def _at_rank(self, rank: float) -> tuple[NDArray, NDArray, NDArray]:
        """The edges of the bin of the trial with that rank, and how far it is short of the top."""
        self._require("median")
        counts = self._tally.histograms.reshape(-1, BINS)
        running, rows = counts.cumsum(1), np.arange(len(counts))
        bins = (running < rank).sum(1)
        short = (running[rows, bins] - rank) / counts[rows, bins]
        found = BIN_EDGES[bins], BIN_EDGES[bins + 1], short
        low, high, short = (values.reshape(*self._design.shape, -1) for values in found)
        return low, high, short

    def quantile(self, q: float) -> NDArray:
        """Of the index, interpolated in a histogram whose bins are at most 0.5 dB wide."""
        rank = np.clip(checks.number(q, "q", 0, 1) * self.trials, 0.5, self.trials - 0.5)
        low, high, short = self._at_rank(rank)
        return np.minimum(high - short * (high - low), self._worst_index)

    def quantile_band(self, q: float, confidence: float = 0.95) -> tuple[NDArray, NDArray]:
        """Confidence limits of a quantile of the index, from the ranks of the trials.

        Parameters
        ----------
        q, confidence : float

        Returns
        -------
        low, high : ndarray
        """
        confidence = checks.number(confidence, "confidence", 0, 1 - 1e-12)
        first, last = bands.ranks(checks.number(q, "q", 0, 1), self.trials, confidence)
        low, high = self._at_rank(max(first, 1))[0], self._at_rank(min(last, self.trials))[1]
        high = np.where(last > self.trials, np.inf, high)
        return low * (first > 0) * (low > BIN_EDGES[0]), np.minimum(high, self._worst_index)

    @property
    def median(self) -> NDArray:
        """Of the index."""
        return self.quantile(0.5)

    @property
    def separated(self) -> NDArray:
        """The share of trials whose index per source is under `separated_db`."""
        return self._mean_of(Total.SEPARATED)

    @property
    def cramer_rao_bound(self) -> NDArray:
        """Of the mean index of any unbiased estimate from the samples up to each point.

        It exists for steady real mixtures of Laplace sources, of which one may be Gaussian.
        Elsewhere it is NaN.
        """
        return self._per_cell(cramer_rao)

    def _ratio(self, curve: str) -> tuple[NDArray, NDArray]:
        """The two sums, (*grid axes, sources, points), whose ratio a curve of the outputs is."""
        self._require(curve)
        if curve == "sinr_db":
            return self._by_source(SourceTotal.SIGNAL), self._by_source(SourceTotal.ERROR)

        def decisions(study: Study) -> list[int]:
            each = [
                law.symbol_bits if curve == "bit_error_rate" else law.is_alphabet
                for law in study.laws
            ]
            return each + [0] * (study.most_sources - len(each))

        return self._by_source(RATES[curve][0]), self._per_cell(decisions)[..., None] * self._spans

    def _of_outputs(self, curve: str, pooled: bool, points: NDArray | None = None) -> NDArray:
        sums = self._ratio(curve)
        above, below = (s.sum(-2) if pooled else s for s in sums)
        if points is not None:
            above, below = above[..., points].sum(-1), below[..., points].sum(-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            return text.decibels(above / below) if curve == "sinr_db" else above / below

    @property
    def sinr_db(self) -> NDArray:
        """Of the outputs since the point before: the power of each source in its output, over that
        of all else there. Both are shares of the output's power, averaged over all."""
        return self._of_outputs("sinr_db", True)

    @property
    def symbol_error_rate(self) -> NDArray:
        """Of the decisions since the point before, over the sources that have an alphabet."""
        return self._of_outputs("symbol_error_rate", True)

    @property
    def bit_error_rate(self) -> NDArray:
        """Of the same decisions, with Gray labels."""
        return self._of_outputs("bit_error_rate", True)

    def per_source(self, curve: str, steady: bool = False) -> NDArray:
        """A curve of the outputs for each source by itself.

        Parameters
        ----------
        curve : {"sinr_db", "symbol_error_rate", "bit_error_rate"}
            A source with no alphabet has error rates of NaN.
        steady : bool
            Gives the steady state in place of the curve.

        Returns
        -------
        ndarray
            (*grid axes, sources, points), or (*grid axes, sources).
        """
        checks.one_of(curve, "a curve of the outputs", OF_OUTPUTS)
        if self._version < MEASURED_SINCE:
            raise ValueError("this result does not hold the sources apart; run the sweep again")
        return self._of_outputs(curve, False, self._late_spans() if steady else None)

    @property
    def saturated(self) -> NDArray:
        """The share of the samples since the point before after which a coefficient was held at its
        full scale."""
        self._require("saturated")
        return self._mean_of(Total.SATURATED) / self._spans

    @property
    def coefficient_full_scale(self) -> NDArray:
        """That of each cell, whether it was given or made to fit."""
        scales = [
            study.conditions[:, Condition.COEFFICIENT_RANGE] for study in self._design.studies
        ]
        return self._shaped(np.concatenate(scales))[()]

    @property
    def _rounds_coefficients(self) -> bool:
        return any(study.rounds_coefficients for study in self._design.studies)

    def _warn_of_saturation(self) -> None:
        if "saturated" in self.curve_names and (worst := self.steady_state("saturated").max()):
            rounds = self._rounds_coefficients
            if not rounds and worst < OFTEN_SATURATED:
                return
            held, remedy = (
                ("coefficients", "coefficient_full_scale") if rounds else ("values", "headroom")
            )
            warnings.warn(
                f"{held} were held at their full scale in up to {100 * worst:.3g}% of the late "
                f"samples, so this shows more than the word length; see `saturated`, and "
                f"raise {remedy}",
                SaturationWarning,
                stacklevel=3,
            )

    @property
    def diverged(self) -> NDArray:
        """How many trials diverged, or had their last fit fail. Each scores N(N-1)."""
        return np.rint(self._mean_of(Total.LOST)[..., -1] * self.trials).astype(int)

    @property
    def worst_trial(self) -> NDArray:
        """The trial that ends with the highest index, for `replay`."""
        return self._tally.worst_trial.reshape(self._design.shape)[()]

    @property
    def curve_names(self) -> list[str]:
        """Those that this sweep measured."""
        study, is_new = self._study, self._version >= MEASURED_SINCE
        optional = {
            "median": study.quantiles,
            "sinr_db": study.noisy,
            "symbol_error_rate": study.symbol_errors,
            "bit_error_rate": study.symbol_errors and is_new,
            "saturated": is_new
            and any(s.rounds_coefficients or s.is_fixed for s in self._design.studies),
            "cramer_rao_bound": any(map(has_bound, self._design.studies)),
        }
        return ["mean", "standard_error", "separated", *(k for k in optional if optional[k])]

    def curve(self, name: str) -> NDArray:
        """One of `curve_names`."""
        self._require(name)
        return getattr(self, name)

    def steady_state(self, curve: str = "mean") -> NDArray:
        """The average of a curve over the last quarter of the samples."""
        if curve in OF_OUTPUTS and self._version >= MEASURED_SINCE:
            return self._of_outputs(curve, True, self._late_spans())
        return self.curve(curve)[..., self._late].mean(-1)

    def samples_to(self, level_db: float, curve: str = "mean") -> NDArray:
        """The samples after which the mean or median index stays under a level; inf if never."""
        checks.one_of(curve, "the curve", ["mean", "median"])
        above = text.decibels(getattr(self, curve)) >= checks.number(level_db, "level_db")
        following = np.append(self.samples[1:], np.inf)
        return np.where(above, following, self.samples[0]).max(-1)
