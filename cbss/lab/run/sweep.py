"""Runs a Monte-Carlo study on threads or on an executor."""

import functools
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from typing import Any

from ..._support.progress import with_progress
from ..._support.storage import PathLike
from ..._support.threads import thread_count
from ..job.contenders import is_batch
from ..job.design import Design, Grid
from ..report.result import SweepResult
from ..report.totals import Collector, Tally
from . import tasks
from .checkpoint import Checkpoint
from .clipping import warn_of_clipping
from .kernel import run_slice, run_task
from .scheduling import Slicer, tallies_in_order

EXECUTOR_WORKERS = 64  # assumed, unless `threads` says


@contextmanager
def _workers(executor: Executor | None, threads: int) -> Iterator[tuple[Executor, Slicer]]:
    """Tasks on threads, also a user's, are told to stop when the sweep ends for any cause."""
    if executor is not None and not isinstance(executor, ThreadPoolExecutor):
        yield executor, run_slice
        return
    stop = bytearray(1)
    # Even one thread is a pool, so that the caller's stays free to hear Ctrl-C.
    with nullcontext(executor) if executor else ThreadPoolExecutor(threads) as pool:
        try:
            yield pool, functools.partial(run_slice, stop=stop)
        finally:
            stop[0] = 1


def _in_tasks(
    design: Design,
    executor: Executor | None,
    workers: int,
    checkpoint: PathLike | None,
    progress: bool | None,
) -> Tally:
    studies, slowest = design.studies, max(design.studies, key=tasks.work_per_run)
    shortest = tasks.SHORTEST_REMOTE_TASK if executor else tasks.SHORTEST_TASK // 2
    shape = tasks.TaskShape.fitting(slowest, workers, shortest)
    collector = Collector(shape.per_cell(slowest))
    saver = Checkpoint(checkpoint, design) if checkpoint else None
    if saver:
        shape, collector = saver.resume() or (shape, collector)
    total = len(studies) * shape.per_study(slowest)

    def save() -> None:
        if saver:
            saver.save(shape, collector, now=collector.count == total)

    save()  # a path that cannot be written fails before the work
    left, pauses = shape.tasks(studies, collector.count), saver.pauses if saver else {}
    with (
        _workers(executor, workers) as (pool, run),
        closing(tallies_in_order(pool, run, left, 4 * workers, pauses, save)) as tallies,
    ):
        for tally in with_progress(tallies, total, "sweep", progress, collector.count):
            collector.add(tally)
            save()
    return collector.total()


def sweep(
    separator: Any,
    *,
    grid: Grid | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
    **scenario: Any,
) -> SweepResult:
    """Runs independent trials of a separator, or of a list or dict of them.

    Each is adaptive, an `Oracle`, or an estimator with `fit` and `components_`, which is fitted on
    each trial's samples up to every point.

    `scenario` holds the fields of `cbss.Scenario`: `mixing`, `sources`, `trials`, `samples`,
    `every`, `seed`, `snr_db` and so on. `grid` maps settings of the separators, `snr_db`, word
    lengths, `mixing`, `sources`, `powers` or `carrier_offsets` to lists of values. Every cell sees
    the same random draws.

    Work goes to `threads` threads, or to any `executor`, where `threads` is the number of its
    workers to keep busy. With a `checkpoint` path, a sweep that was stopped resumes. The bits of
    the result depend on none of these.
    """
    design = Design(separator, grid, scenario)
    if "adc_full_scale" not in scenario | design.grid:
        warn_of_clipping(design)
    studies, has_fits = design.studies, any(map(is_batch, design.separators.values()))
    workers = EXECUTOR_WORKERS if executor and threads is None else thread_count(threads)
    if has_fits and not executor and threads is None:
        workers = 1  # fits hold the interpreter, and threads would only wait on each other
    work = sum(len(s.settings) * len(s.trials) * tasks.work_per_run(s) for s in studies)
    # Fits silence warnings, which threads that do so at once could leave silenced.
    with warnings.catch_warnings() if has_fits else nullcontext():
        if work <= tasks.SHORTEST_TASK and not (executor or checkpoint or progress):
            tally = Tally.side_by_side(list(map(run_task, studies)))
        else:
            tally = _in_tasks(design, executor, workers, checkpoint, progress)
    result = SweepResult(design, tally)
    result._warn_of_saturation()
    return result
