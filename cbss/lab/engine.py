"""Cuts a study into tasks and runs them in C."""

import functools
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._kernels import kernels
from .._threads import in_order
from .study import Study
from .totals import BATCH, PairwiseSum, Total, add_pairwise

# Work is counted in updates of a 2 x 2 recursion, each a few nanoseconds.
SMALL_JOB = 2**19
LONGEST_TASK = 2**25
TASK_VALUES = 2**16  # batches x cells x points
FULL_LANES = 64


def run_task(study: Study, stop: bytes | bytearray = b"\0") -> NDArray:
    """The totals of a study, (cells, points, totals), on this thread."""
    cells, trials = len(study.settings), len(study.trials)
    totals = np.zeros((-(-trials // BATCH), cells, -(-study.samples // study.every), len(Total)))
    plan = {
        "method": _core.METHODS.index(study.method),
        "sources": len(study.laws),
        "cells": cells,
        "trials": trials,
        "samples": study.samples,
        "every": study.every,
        "mixtures": len(study.mixing),
        "seed": study.seed,
        "first_trial": study.trials.start,
        "separated": study.separated,
    }
    arrays = {
        "settings": study.settings,
        "laws": np.array(study.laws, np.int64),
        "mixing": study.mixing.swapaxes(1, 2).copy(),
        "stop": stop,
        "totals": totals,
    }
    kernels(study.mixing.dtype).sweep(plan, arrays)
    return add_pairwise(totals)


def _work_per_run(study: Study) -> int:
    return study.samples * max(1, len(study.laws) ** 3 // 12)


def _task_shape(study: Study, workers: int) -> tuple[int, int]:
    """Cells and trials per task: enough to fill the lanes, few enough to share out evenly."""
    cells, trials, points = len(study.settings), len(study.trials), len(study.points)
    runs = min(LONGEST_TASK // _work_per_run(study), cells * trials // (8 * workers))
    runs = max(runs, min(FULL_LANES, cells * trials // workers))
    most_curves = max(1, TASK_VALUES // points)
    batches = max(1, min(-(-runs // BATCH), most_curves))
    task_trials = BATCH << (batches.bit_length() - 1)
    if task_trials < trials:
        return 1, task_trials
    return max(1, min(runs // trials, most_curves // -(-trials // BATCH))), task_trials


def _tasks(study: Study, cells: int, trials: int) -> Iterator[Study]:
    for cell in range(0, len(study.settings), cells):
        for trial in range(0, len(study.trials), trials):
            yield study.part(slice(cell, cell + cells), slice(trial, trial + trials))


def _gather(outcomes: Iterable[NDArray], tasks_per_cell: int) -> NDArray:
    finished, current = [], PairwiseSum()
    for outcome in outcomes:
        current.add(outcome)
        if current.count == tasks_per_cell:
            finished.append(current.total())
            current = PairwiseSum()
    return np.concatenate(finished)


def run_study(study: Study, threads: int) -> NDArray:
    if len(study.settings) * len(study.trials) * _work_per_run(study) <= SMALL_JOB:
        return run_task(study)
    cells, trials = _task_shape(study, threads)
    stop = bytearray(1)
    # Even one thread is a pool, so that this one stays free to hear Ctrl-C.
    with ThreadPoolExecutor(threads) as pool:
        try:
            task = functools.partial(run_task, stop=stop)
            outcomes = in_order(pool, task, _tasks(study, cells, trials), 8 * threads)
            return _gather(outcomes, -(-len(study.trials) // trials))
        finally:
            stop[0] = 1
