"""The Monte-Carlo sweep, with trials as the last axis of every array."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..lab.job.conditions import Condition
from ..lab.job.contenders import Receiver
from ..lab.job.design import Design, Grid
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
    column_count,
)
from . import arithmetic as op
from . import score
from .channel import Channel, quantised, saturates
from .outputs import Outputs
from .receivers import Fitted, Oracle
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


def _receiver(study: Study, channel: Channel) -> Any:
    if study.receiver == Receiver.FITTED:
        x = np.array([x for _, _, x in Channel(study)]).transpose(2, 0, 1)
        models = study.method.fitted(x, len(study.laws), study.trials, study.points)
        return Fitted(study, models)
    if study.receiver != Receiver.RECURSION:
        return Oracle(study, channel.noise_power)
    settings, conditions = (
        t.T.repeat(len(study.trials), 1) for t in (study.settings, study.conditions)
    )
    return start(study.method, study.sensors, study.dtype, settings, conditions)


def _run_task(study: Study) -> Tally:
    n, trials, channel = len(study.laws), len(study.trials), Channel(study)
    receiver, is_recursion = _receiver(study, channel), study.receiver == Receiver.RECURSION
    word = study.conditions[0, Condition.COEFFICIENT_STEP :]
    outputs = Outputs(study, channel, receiver.demixing() if is_recursion else None)
    lost, values = np.zeros(trials, bool), np.zeros((Total.SYMBOLS_SQUARED, trials))
    measured: list[NDArray] = []
    totals, histograms = [], []
    for t, (s, A, x) in enumerate(channel):
        y = receiver.step(x) if is_recursion else receiver.step(x, t, A)
        if study.is_fixed:
            values[Total.SATURATED] += receiver.saturated
        elif word[0]:
            matrices = receiver.coefficients()
            values[Total.SATURATED] += np.any([saturates(matrix, *word) for matrix in matrices], 0)
            for matrix in matrices:
                matrix[:] = quantised(matrix, *word)
        if study.measures_outputs:
            measured += map(_add_trials, outputs.take(t, s, y, A, receiver))
        if (t + 1) % study.every and t + 1 < study.samples:
            continue
        powers = op.power(op.product(receiver.demixing(), A))
        lost = (lost & is_recursion) | ~np.isfinite(op.total(op.by_columns(powers)))
        values[Total.INDEX] = np.where(lost, n * (n - 1), score.separation_index(powers))
        values[Total.INDEX_SQUARED] = op.power(values[Total.INDEX])
        values[Total.SEPARATED] = values[Total.INDEX] < study.separated
        values[Total.LOST] = lost
        totals.append(_add_trials(values))
        histograms.append(_histogram(values[Total.INDEX]) if study.quantiles else np.empty(0, int))
        values[Total.SATURATED] = 0
    found = np.hstack([totals, measured]) if measured else np.array(totals)
    found = np.pad(found, [(0, 0), (0, column_count(study) - found.shape[1])])
    return Tally.of(found[None], np.array([histograms]), values[None, Total.INDEX], study.trials)


def sweep(separator: Any, *, grid: Grid | None = None, **scenario: Any) -> SweepResult:
    """`cbss.sweep` in numpy, on one thread."""
    design = Design(separator, grid, scenario)
    starts = range(0, len(design.studies[0].trials), TASK_TRIALS)
    collector = Collector(len(starts))
    with np.errstate(all="ignore"):
        for study in design.studies:
            for cell, first in itertools.product(range(len(study.settings)), starts):
                task = study.part(slice(cell, cell + 1), slice(first, first + TASK_TRIALS))
                collector.add(_run_task(task))
    return SweepResult(design, collector.total())
