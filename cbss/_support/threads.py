"""How many threads to use, and running tasks on them in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from typing import TypeVar

from .checks import whole_number

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def thread_count(threads: int | None) -> int:
    """`threads`, or else the cores this process may use, capped by OMP_NUM_THREADS."""
    if threads is not None:
        return whole_number(threads, "threads", most=4096)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cap = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cores or 1, int(cap)) if cap.isdigit() and int(cap) else cores or 1


def in_order(
    executor: Executor, function: Callable[[Task], Outcome], tasks: Iterable[Task], window: int
) -> Generator[Outcome, None, None]:
    """Like Executor.map, but with at most `window` tasks pending, so that memory stays flat."""
    pending: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            pending.append(executor.submit(function, task))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
