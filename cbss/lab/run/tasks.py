"""Cuts studies into tasks."""

from collections.abc import Iterator
from typing import NamedTuple

from ..job.contenders import Receiver
from ..job.study import Study
from ..report.totals import BATCH

# Work is counted in updates of a 2 x 2 recursion, each a few nanoseconds.
SHORTEST_TASK = 2**19
SHORTEST_REMOTE_TASK = 2**26
LONGEST_TASK = 2**27
TASK_VALUES = 2**18  # batches x cells x points
FULL_LANES = 64
LONGEST_SLICE = 2**27
FIT = 2**19  # of an estimator
TILE = 32  # samples


def work_per_run(study: Study) -> int:
    fits = study.point_count * (study.receiver == Receiver.FITTED)
    return study.samples * max(1, study.sensors**3 // 12) + fits * FIT


def tiles_per_slice(study: Study) -> int:
    """A very long trial runs in slices, between which it can be saved or stopped. 0 for others."""
    slices = work_per_run(study) * FULL_LANES // LONGEST_SLICE
    is_long = slices > 1 and study.receiver != Receiver.FITTED
    return -(-study.samples // (slices * TILE)) if is_long else 0


class TaskShape(NamedTuple):
    cells: int
    trials: int  # a power of two of batches

    @classmethod
    def fitting(cls, study: Study, workers: int, shortest: int) -> "TaskShape":
        """Enough runs to fill the lanes and repay a task's cost; few enough to share out evenly."""
        cells, trials, work = len(study.settings), len(study.trials), work_per_run(study)
        runs = min(LONGEST_TASK // work, cells * trials // (8 * workers))
        runs = max(runs, shortest // work, min(FULL_LANES, cells * trials // workers))
        most_curves = max(1, TASK_VALUES // study.point_count)
        batches = max(1, min(-(-runs // BATCH), most_curves, 4096))
        task_trials = BATCH << (batches.bit_length() - 1)
        if task_trials < trials:
            return cls(1, task_trials)
        return cls(max(1, min(runs // trials, most_curves // -(-trials // BATCH))), task_trials)

    def per_cell(self, study: Study) -> int:
        return -(-len(study.trials) // self.trials)

    def per_study(self, study: Study) -> int:
        return -(-len(study.settings) // self.cells) * self.per_cell(study)

    def tasks(self, studies: list[Study], first: int) -> Iterator[tuple[int, Study]]:
        per_study, per_cell = self.per_study(studies[0]), self.per_cell(studies[0])
        for number in range(first, len(studies) * per_study):
            cell, trial = (
                number % per_study // per_cell * self.cells,
                number % per_cell * self.trials,
            )
            yield (
                number,
                studies[number // per_study].part(
                    slice(cell, cell + self.cells), slice(trial, trial + self.trials)
                ),
            )
