"""The Monte-Carlo sweep, with trials as the last axis of every array."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..lab.result import SweepResult
from ..lab.study import Study, checked_grid, make_study
from ..lab.totals import BATCH, PairwiseSum, Total, add_pairwise
from . import arithmetic as op
from .random import Generator
from .recursions import start
from .score import separation_index
from .sources import draw_source

TRIALS_AT_ONCE = 4096  # long enough to hide the interpreter, short enough to stay in cache


def _sources(study: Study) -> Iterator[NDArray]:
    trials = np.array(study.trials)
    generators = [
        Generator(study.seed, trials, source, study.settings.dtype)
        for source in range(len(study.laws))
    ]
    while True:
        yield from np.stack(
            list(map(draw_source, generators, study.laws)), 1, dtype=study.mixing.dtype
        )


def _add_trials(values: NDArray) -> NDArray:
    """Sums (totals, trials) in the order that lab.totals lays down."""
    padded = np.zeros((len(values), -(-values.shape[1] // BATCH) * BATCH))
    padded[:, : values.shape[1]] = values
    batches = padded.reshape(len(values), -1, BATCH).cumsum(-1)[..., -1]
    return add_pairwise(batches.T)


def _run_cell(study: Study) -> NDArray:
    n, trials, dtype = len(study.laws), len(study.trials), study.mixing.dtype
    recursion = start(study.method, n, dtype, study.settings.T.repeat(trials, 1), np.array([[n]]))
    mixing = np.ascontiguousarray(np.moveaxis(study.mixing, 0, -1))
    lost, values, totals = np.zeros(trials, bool), np.empty((len(Total), trials)), []
    for count, s in zip(range(1, study.samples + 1), _sources(study)):
        recursion.step(op.apply(mixing, s))
        if count % study.every == 0 or count == study.samples:
            powers = op.power(op.product(recursion.demixing(), mixing))
            lost |= ~np.isfinite(op.total(op.transposed(powers).reshape(n * n, -1)))
            values[Total.INDEX] = np.where(lost, n * (n - 1), separation_index(powers))
            values[Total.INDEX_SQUARED] = op.power(values[Total.INDEX])
            values[Total.SEPARATED] = values[Total.INDEX] < study.separated
            values[Total.LOST] = lost
            totals.append(_add_trials(values))
    return np.array(totals)


def sweep(
    separator: Any, *, grid: Mapping[str, Iterable[Any]] | None = None, **scenario: Any
) -> SweepResult:
    """`cbss.sweep` in numpy, on one thread."""
    axes = checked_grid(separator, grid)
    study = make_study(separator, axes, **scenario)
    totals = []
    for cell in range(len(study.settings)):
        sums = PairwiseSum()
        for first in range(0, len(study.trials), TRIALS_AT_ONCE):
            part = study.part(slice(cell, cell + 1), slice(first, first + TRIALS_AT_ONCE))
            with np.errstate(all="ignore"):
                sums.add(_run_cell(part))
        totals.append(sums.total())
    return SweepResult(axes, study.points, len(study.trials), np.array(totals))
