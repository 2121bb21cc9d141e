"""The inputs of a sweep's first trials, from which its formats are taken."""

from collections.abc import Iterator
from dataclasses import replace

from numpy.typing import NDArray

from ...lab.job.study import Study
from ...lab.run.kernel import drawn

TRIALS, SAMPLES = 32, 20_000


def inputs(study: Study) -> Iterator[NDArray]:
    """The study has one cell."""
    first = study.part(slice(None), slice(TRIALS))
    samples = min(study.samples, SAMPLES)
    yield from drawn(replace(first, samples=samples, every=samples))
