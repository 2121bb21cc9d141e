"""Keeps an executor busy with tasks, of which the long ones run in slices."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from ..job.study import Study
from ..report.totals import Tally
from .kernel import Pause
from .tasks import tiles_per_slice

Slicer = Callable[[Study, Pause | None, int], Tally | Pause]


def tallies_in_order(
    executor: Executor,
    run: Slicer,
    tasks: Iterable[tuple[int, Study]],
    window: int,
    pauses: dict[int, Pause],
    on_pause: Callable[[], None],
) -> Generator[Tally, None, None]:
    """At most `window` numbered tasks are under way, so that memory stays flat. `pauses` holds
    where each has got to, until its tally is handed on."""
    waiting = iter(tasks)
    studies: dict[int, Study] = {}
    running: dict[Future, int] = {}
    finished: dict[int, Tally] = {}

    def submit(number: int) -> None:
        study = studies[number]
        running[executor.submit(run, study, pauses.get(number), tiles_per_slice(study))] = number

    try:
        while True:
            while len(studies) < window and (task := next(waiting, None)):
                studies[task[0]] = task[1]
                submit(task[0])
            if not studies:
                return
            if (oldest := next(iter(studies))) in finished:
                del studies[oldest]
                pauses.pop(oldest, None)
                yield finished.pop(oldest)
                continue
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, outcome = running.pop(future), future.result()
                if isinstance(outcome, Pause):
                    pauses[number] = outcome
                    submit(number)
                    on_pause()
                else:
                    finished[number] = outcome
    finally:
        for future in running:
            future.cancel()
