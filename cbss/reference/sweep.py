"""The Monte-Carlo sweep, with trials as the last axis of every array."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..lab.job.conditions import Condition
from ..lab.job.design import Design, Grid
from ..lab.job.scenario import Scenario
from ..lab.job.study import Study
from ..lab.report.result import SweepResult
from ..lab.report.totals import (
    BATCH,
    BIN_SHIFT,
    BINS,
    FIRST_BIN,
    Collector,
    Tally,
    Total,
    add_pairwise,
)
from . import arithmetic as op
from . import score
from .channel import Channel, quantised
from .recursions import start

# Long enough to hide the interpreter, short enough to stay in cache; a power of two of batches.
TASK_TRIALS = 128 * BATCH


def _add_trials(values: NDArray) -> NDArray:
    """Sums (totals, trials) in the order that lab.report.totals lays down."""
    padded = np.zeros((len(values), -(-values.shape[1] // BATCH) * BATCH))
    padded[:, : values.shape[1]] = values
    batches = padded.reshape(len(values), -1, BATCH).cumsum(-1)[..., -1]
    return add_pairwise(batches.T)


def _histogram(index: NDArray) -> NDArray:
    return np.bincount(
        np.clip((index.view(np.int64) >> BIN_SHIFT) - FIRST_BIN, 0, BINS - 1), minlength=BINS
    )


def _run_task(study: Study) -> Tally:
    n, trials, channel = len(study.laws), len(study.trials), Channel(study)
    settings, conditions = (
        table.T.repeat(trials, 1) for table in (study.settings, study.conditions)
    )
    recursion = start(study.method, study.sensors, study.dtype, settings, conditions)
    word = study.conditions[0, Condition.COEFFICIENT_STEP :]
    resolver = score.resolver(op.product(recursion.demixing(), channel.mixtures[0]))
    lost, values = np.zeros(trials, bool), np.zeros((len(Total), trials))
    totals, histograms = [], []
    for t, (s, x) in enumerate(channel):
        y = recursion.step(x)
        for matrix in recursion.coefficients() if word[0] else ():
            matrix[:] = quantised(matrix, *word)
        if study.symbol_errors:
            for law, estimate, sent in zip(study.laws, op.apply(resolver, y), s):
                values[Total.WRONG_SYMBOLS] += ~score.decided_right(law, estimate, sent)
        if (t + 1) % study.every and t + 1 < study.samples:
            continue
        B = recursion.demixing()
        C = op.product(B, channel.mixture_at(t))
        powers = op.power(C)
        lost |= ~np.isfinite(op.total(op.by_columns(powers)))
        values[Total.INDEX] = np.where(lost, n * (n - 1), score.separation_index(powers))
        values[Total.INDEX_SQUARED] = op.power(values[Total.INDEX])
        values[Total.SEPARATED] = values[Total.INDEX] < study.separated
        values[Total.LOST] = lost
        if study.noisy:
            noise = (op.parts(B) * op.power(channel.noise)) * op.power(B)
            values[Total.ERROR_SHARE] = np.where(
                lost, 1, score.error_share(powers * study.powers[:, None], noise)
            )
        if study.symbol_errors:
            resolver = score.resolver(C)
        totals.append(_add_trials(values))
        histograms.append(_histogram(values[Total.INDEX]) if study.quantiles else np.empty(0, int))
        values[Total.WRONG_SYMBOLS] = 0
    return Tally.of(
        np.array([totals]), np.array([histograms]), values[None, Total.INDEX], study.trials
    )


def sweep(separator: Any, *, grid: Grid | None = None, **scenario: Any) -> SweepResult:
    """`cbss.sweep` in numpy, on one thread."""
    design = Design(separator, grid, Scenario(**scenario))
    starts = range(0, len(design.studies[0].trials), TASK_TRIALS)
    collector = Collector(len(starts))
    with np.errstate(all="ignore"):
        for study in design.studies:
            for cell, first in itertools.product(range(len(study.settings)), starts):
                task = study.part(slice(cell, cell + 1), slice(first, first + TASK_TRIALS))
                collector.add(_run_task(task))
    return SweepResult(design, collector.total())
