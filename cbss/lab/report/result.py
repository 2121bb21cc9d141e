"""What a sweep found: to replay, show, convert and save."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._support import storage
from ..._support.extras import require
from ..job import encoding
from ..job.revisions import repeats
from . import plots
from .curves import Curves
from .replay import Replay, replay
from .table import table
from .totals import BINS, Tally, column_count, from_version_1

TABLE_ROWS = 24


class SweepResult(Curves):
    """Curves have the shape (*grid axes, len(samples)), and summaries that of the grid.

    With a list or dict of separators, the first axis is "separator".
    """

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
        return table(self, self._study.seed, rows)

    def __repr__(self) -> str:
        return self.table(TABLE_ROWS)

    def plot(self, curve: str = "mean", ax: Any = None) -> Any:
        """Draws a curve for each cell against samples, and returns the axes."""
        return plots.curves(self, curve, ax)

    def plot_heatmap(self, curve: str = "mean", ax: Any = None) -> Any:
        """Draws the steady state over two grid axes, or the curves over one."""
        return plots.heatmap(self, curve, ax)

    def plot_against(self, axis: str, summary: str | ArrayLike = "mean", ax: Any = None) -> Any:
        """Draws a summary against a grid axis, with a line for each cell of the other axes.

        Parameters
        ----------
        axis : str
            Such as "snr_db".
        summary : str or array_like
            The name of a curve, for its steady state; "diverged"; or a value for each cell.
        ax : matplotlib.axes.Axes, optional

        Returns
        -------
        matplotlib.axes.Axes
        """
        return plots.against(self, axis, summary, ax)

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
        tally = tally._replace(totals=from_version_1(tally.totals, study))
        if [a.shape for a in tally] != [
            (*curves, column_count(study)),
            (*curves, BINS * study.quantiles),
            (cells,),
            (cells,),
        ]:
            raise ValueError("its sums do not fit its settings")
        return cls(design, tally, int(header.get("run with", header["version"])))
