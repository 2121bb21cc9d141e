"""One trial of a sweep, sample by sample."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support import checks
from ..job.study import Study
from .totals import Total

MAX_VALUES = 2**27


class Replay(NamedTuple):
    """The first axis counts samples. `demixing` and `index` are as they stand after the sample."""

    sources: NDArray
    inputs: NDArray
    outputs: NDArray
    demixing: NDArray
    mixing: NDArray
    separation_index: NDArray


def replay(study: Study, cell: int, trial: int, samples: int | None) -> Replay:
    from ..run.kernel import run_task, with_fits  # results, unlike replays, need nothing compiled

    trial = checks.whole_number(trial, "trial", 0, len(study.trials) - 1)
    n, m = len(study.laws), study.sensors
    sizes = [n, m, n, n * m, m * n]
    most = min(study.samples, MAX_VALUES // sum(sizes))
    samples = checks.whole_number(samples or study.samples, "samples to replay", most=most)
    one = with_fits(study.part(slice(cell, cell + 1), slice(trial, trial + 1)))
    trace = np.empty((samples, sum(sizes)), study.dtype)
    tally = run_task(replace(one, samples=samples, every=1, quantiles=False), trace=trace)
    s, x, y, B, A = np.split(trace, np.cumsum(sizes)[:-1], 1)
    return Replay(
        s, x, y, B.reshape(-1, m, n).mT, A.reshape(-1, n, m).mT, tally.totals[0, :, Total.INDEX]
    )
