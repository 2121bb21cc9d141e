"""What a sweep found."""

import itertools
import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import checks, storage, text
from ..._support.extras import require
from ..job import encoding
from ..job.design import Design
from ..job.revisions import repeats
from . import plots
from .replay import Replay, replay
from .totals import BIN_EDGES, BINS, Tally, Total

TABLE_ROWS = 24


class SweepResult:
    """Curves have the shape (*grid axes, len(samples)), and summaries that of the grid.

    With a list or dict of separators, the first axis is "separator".
    """

    def __init__(self, design: Design, tally: Tally, version: int = storage.VERSION) -> None:
        self._version = version  # the format version of the release that ran the trials
        self._design, self._tally, self._study = design, tally, design.studies[0]
        self.grid, self.scenario, self.separators = design.axes, design.scenario, design.separators
        self.n_sources = len(self._study.laws)
        self.samples, self.trials = self._study.points, len(self._study.trials)

    def _mean_of(self, total: Total) -> NDArray:
        return self._tally.totals[..., total].reshape(*self._design.shape, -1) / self.trials

    @staticmethod
    def _require(measured: bool, what: str, option: str) -> None:
        if not measured:
            raise ValueError(f"this sweep did not measure {what}; run it with {option}")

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
        confidence = checks.number(confidence, "confidence", 0, 1 - 1e-12)
        reach = NormalDist().inv_cdf((1 + confidence) / 2) * self.standard_error
        return np.maximum(self.mean - reach, 0), self.mean + reach

    def quantile(self, q: float) -> NDArray:
        """Of the index, interpolated in a histogram whose bins are at most 0.5 dB wide."""
        self._require(self._study.quantiles, "quantiles", "quantiles=True")
        rank = np.clip(checks.number(q, "q", 0, 1) * self.trials, 0.5, self.trials - 0.5)
        counts = self._tally.histograms.reshape(-1, BINS)
        running, rows = counts.cumsum(1), np.arange(len(counts))
        bins = (running < rank).sum(1)
        short = (running[rows, bins] - rank) / counts[rows, bins]
        values = BIN_EDGES[bins + 1] - short * np.diff(BIN_EDGES)[bins]
        return np.minimum(values, self.n_sources * (self.n_sources - 1)).reshape(
            *self._design.shape, -1
        )

    @property
    def median(self) -> NDArray:
        return self.quantile(0.5)

    @property
    def separated(self) -> NDArray:
        """The share of trials whose index per source is under `separated_db`."""
        return self._mean_of(Total.SEPARATED)

    @property
    def sinr_db(self) -> NDArray:
        """The outputs' mean share of power from their strongest source, over the mean share from
        the other sources and the noise."""
        self._require(self._study.noisy, "SINR", "snr_db")
        errors = self._mean_of(Total.ERROR_SHARE)
        return text.decibels(1 - errors) - text.decibels(errors)

    @property
    def symbol_error_rate(self) -> NDArray:
        """Since the point before, where order, gain and phase were resolved."""
        self._require(self._study.symbol_errors, "symbol errors", "symbol_errors=True")
        symbols = np.diff(self.samples, prepend=0) * self.n_sources
        return self._mean_of(Total.WRONG_SYMBOLS) / symbols

    @property
    def diverged(self) -> NDArray:
        """How many trials diverged. Each scores N(N-1) from then on."""
        return np.rint(self._mean_of(Total.LOST)[..., -1] * self.trials).astype(int)

    @property
    def worst_trial(self) -> NDArray:
        """The trial that ends with the highest index, for `replay`."""
        return self._tally.worst_trial.reshape(self._design.shape)[()]

    @property
    def curve_names(self) -> list[str]:
        study = self._study
        optional = {
            "median": study.quantiles,
            "sinr_db": study.noisy,
            "symbol_error_rate": study.symbol_errors,
        }
        return ["mean", "standard_error", "separated", *(k for k in optional if optional[k])]

    def curve(self, name: str) -> NDArray:
        checks.one_of(name, "the curve", self.curve_names)
        return getattr(self, name)

    def steady_state(self, curve: str = "mean") -> NDArray:
        """The average of a curve over the last quarter of the samples."""
        return self.curve(curve)[..., self.samples > 0.75 * self.samples[-1]].mean(-1)

    def samples_to(self, level_db: float, curve: str = "mean") -> NDArray:
        """The samples after which the mean or median index stays under a level; inf if never."""
        checks.one_of(curve, "the curve", ["mean", "median"])
        above = text.decibels(getattr(self, curve)) >= checks.number(level_db, "level_db")
        following = np.append(self.samples[1:], np.inf)
        return np.where(above, following, self.samples[0]).max(-1)

    def replay(self, trial: int, *, samples: int | None = None, **cell: Any) -> Replay:
        """Runs one trial again, in the cell that has the given value on each axis."""
        shape, per_study = self._design.shape, len(self._study.settings)
        position = int(np.ravel_multi_index(self._design.cell(cell), shape)) if shape else 0
        study = self._design.studies[position // per_study]
        if not repeats(study, self._version):
            raise ValueError(
                "this result comes from an earlier version of the recursion, so its trials cannot "
                "be replayed; run the sweep again"
            )
        return replay(study, position % per_study, trial, samples)

    def table(self, rows: int | None = None) -> str:
        """One line per cell, or for the first so many."""
        columns = {
            "steady dB": (text.decibels(self.steady_state()), ".1f"),
            "to -20 dB": (self.samples_to(-20), ".0f"),
            "separated": (self.separated[..., -1], ".1%"),
            "diverged": (self.diverged, "d"),
        }
        if self._study.quantiles:
            columns["median dB"] = text.decibels(self.steady_state("median")), ".1f"
        if self._study.noisy:
            columns["SINR dB"] = self.steady_state("sinr_db"), ".1f"
        if self._study.symbol_errors:
            columns["SER"] = self.steady_state("symbol_error_rate"), ".2e"
        cells = itertools.islice(itertools.product(*self.grid.values()), rows)
        lines = [
            [*map(text.short, cell), *(format(np.ravel(v)[k], f) for v, f in columns.values())]
            for k, cell in enumerate(cells)
        ]
        hidden = math.prod(self._design.shape) - len(lines)
        title = (
            f"{', '.join(self.separators)}: {self.trials:,} trials of {self.samples[-1]:,} samples"
        )
        more = f"\nand {hidden:,} more cells" * (hidden > 0)
        return (
            f"{title}, seed {self._study.seed}\n{text.table([*self.grid, *columns], lines)}{more}"
        )

    def __repr__(self) -> str:
        return self.table(TABLE_ROWS)

    def plot(self, curve: str = "mean", ax: Any = None) -> Any:
        """Draws a curve for each cell against samples, and returns the axes."""
        return plots.curves(self, curve, ax)

    def plot_heatmap(self, curve: str = "mean", ax: Any = None) -> Any:
        """Draws the steady state over two grid axes, or the curves over one."""
        return plots.heatmap(self, curve, ax)

    def to_xarray(self) -> Any:
        dimensions = [*self.grid, "samples"]
        variables = {name: (dimensions, self.curve(name)) for name in self.curve_names}
        return require("xarray", "tables").Dataset(
            variables | {"diverged": (dimensions[:-1], self.diverged)},
            coords=self.grid | {"samples": self.samples},
            attrs={"trials": self.trials, "seed": self._study.seed},
        )

    def to_pandas(self) -> Any:
        """One row per cell and point."""
        pandas = require("pandas", "tables")
        index = pandas.MultiIndex.from_product(
            [*self.grid.values(), self.samples], names=[*self.grid, "samples"]
        )
        return pandas.DataFrame(
            {name: self.curve(name).ravel() for name in self.curve_names}, index
        ).reset_index()

    def save(self, path: storage.PathLike) -> None:
        """Writes the result with its settings and seed. `cbss.load` reads it."""
        header, arrays = encoding.encode(self._design)
        storage.write(
            path, "sweep", header | {"run with": self._version}, arrays | self._tally._asdict()
        )

    @classmethod
    def load(cls, path: storage.PathLike) -> "SweepResult":
        with storage.reading(path, "sweep") as (header, arrays):
            return cls.from_file(header, arrays)

    @classmethod
    def from_file(cls, header: dict[str, Any], arrays: dict[str, NDArray]) -> "SweepResult":
        design, tally = (
            encoding.decode(header, arrays),
            Tally(*map(arrays.__getitem__, Tally._fields)),
        )
        study, cells = design.studies[0], math.prod(design.shape)
        curves = cells, study.point_count
        if [a.shape for a in tally] != [
            (*curves, len(Total)),
            (*curves, BINS * study.quantiles),
            (cells,),
            (cells,),
        ]:
            raise ValueError("its sums do not fit its settings")
        return cls(design, tally, int(header.get("run with", header["version"])))
