"""Runs a Monte-Carlo study on threads or on an executor."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

from ..._support.progress import with_progress
from ..._support.storage import PathLike
from ..._support.threads import in_order, thread_count
from ..job.design import Design, Grid
from ..job.scenario import Scenario
from ..job.study import Study
from ..report.result import SweepResult
from ..report.totals import Collector, Tally
from . import tasks
from .checkpoint import Checkpoint
from .kernel import run_task

EXECUTOR_WORKERS = 64  # assumed, unless `threads` says


@contextmanager
def _workers(
    executor: Executor | None, threads: int
) -> Iterator[tuple[Executor, Callable[[Study], Tally]]]:
    if executor is not None:
        yield executor, run_task
        return
    stop = bytearray(1)
    # Even one thread is a pool, so that the caller's stays free to hear Ctrl-C.
    with ThreadPoolExecutor(threads) as pool:
        try:
            yield pool, functools.partial(run_task, stop=stop)
        finally:
            stop[0] = 1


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
    """Runs independent trials of an adaptive separator, or of a list or dict of them.

    `scenario` holds the fields of `cbss.Scenario`: `mixing`, `sources`, `trials`, `samples`,
    `every`, `seed`, `snr_db` and so on. `grid` maps settings of the separators, `snr_db` or word
    lengths to lists of values. Every cell sees the same random draws.

    Work goes to `threads` threads, or to any `executor`, where `threads` is the number of its
    workers to keep busy. With a `checkpoint` path, a sweep that was stopped resumes. The bits of
    the result depend on none of these.
    """
    design = Design(separator, grid, Scenario(**scenario))
    studies, first = design.studies, design.studies[0]
    workers = EXECUTOR_WORKERS if executor and threads is None else thread_count(threads)
    work = len(studies) * len(first.settings) * len(first.trials) * tasks.work_per_run(first)
    if work <= tasks.SHORTEST_TASK and not (executor or checkpoint or progress):
        return SweepResult(design, Tally.side_by_side(list(map(run_task, studies))))

    shortest = tasks.SHORTEST_REMOTE_TASK if executor else tasks.SHORTEST_TASK // 2
    shape = tasks.TaskShape.fitting(first, workers, shortest)
    collector = Collector(shape.per_cell(first))
    saver = Checkpoint(checkpoint, design) if checkpoint else None
    if saver:
        shape, collector = saver.resume() or (shape, collector)
        saver.save(shape, collector)  # a path that cannot be written fails before the work
    with (
        _workers(executor, workers) as (pool, run),
        closing(in_order(pool, run, shape.tasks(studies, collector.count), 4 * workers)) as tallies,
    ):
        total = len(studies) * shape.per_study(first)
        for tally in with_progress(tallies, total, "sweep", progress, collector.count):
            collector.add(tally)
            if saver:
                saver.save(shape, collector, now=collector.count == total)
    return SweepResult(design, collector.total())
