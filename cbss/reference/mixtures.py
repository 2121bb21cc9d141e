"""The mixture of each trial and sample: given or drawn; steady, drifting or fading."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..lab.job.mixtures import Mixture
from ..lab.job.study import Study
from . import arithmetic as op
from .random import FOR_FADING, FOR_MIXTURES, QUARTER_TURN, Generator, cosine, minus_log

WAVES = 16


def stream_of(study: Study, use: int, number: int) -> Generator:
    return Generator(study.seed, np.array(study.trials), (use << 32) + number, study.powers.dtype)


def _steady(study: Study, spec: Mixture, which: int) -> NDArray:
    """U diag(sigma) V, unless the matrices are given."""
    count, m, n = spec.matrices.shape
    if count:
        return np.ascontiguousarray(np.moveaxis(spec.matrices, 0, -1))
    stream = stream_of(study, FOR_MIXTURES, which)

    def orthonormal(height: int) -> NDArray:
        real, imag = np.moveaxis(stream.gaussian(2 * height * n).reshape(n, height, 2, -1), 2, 0)
        entries = op.from_parts(real, imag) if spec.parts == 2 else real.astype(study.dtype)
        return op.orthonormalised(op.transposed(entries))

    U, V = orthonormal(m), orthonormal(n)
    sigma = 1 - (1 - 1 / spec.condition) * stream.unit_interval(stream.words(2 * n)[::2])
    if spec.exact:
        sigma[0], sigma[-1] = 1, 1 / spec.condition
    return op.product(U, (np.sqrt(m / op.total(sigma * sigma)) * sigma)[:, None] * V)


def _fading(study: Study) -> Iterator[NDArray]:
    """Each part of an entry is a direct path and a sum of waves."""
    course, n, m, real = study.course, len(study.laws), study.sensors, study.powers.dtype
    stream = stream_of(study, FOR_FADING, 0)
    words = stream.words(n * m * (2 + 8 * WAVES)).reshape(n, m, 2 + 8 * WAVES, -1)
    direct = course.direct * cosine(
        np.stack([words[:, :, 0], words[:, :, 0] - QUARTER_TURN], 2), real
    )
    sizes, turns, angles, _ = (
        words[:, :, 2:].reshape(n, m, 2, WAVES, 4, -1).transpose(4, 3, 0, 1, 2, 5)
    )
    amplitudes = course.scattered * np.sqrt(minus_log(stream.unit_interval(sizes)) * (1 / WAVES))
    sectors = np.arange(WAVES, dtype=np.uint32).reshape(-1, 1, 1, 1, 1) * (QUARTER_TURN // WAVES)
    steps = (course.doppler * 2**32) * cosine((angles >> 2) // WAVES + sectors, real)
    steps = steps.astype(np.int64).astype(np.uint32)
    while True:
        parts = op.total([direct, *(amplitudes * cosine(turns, real))])
        yield op.transposed(op.from_parts(parts[:, :, 0], parts[:, :, 1]))
        turns = turns + steps


class Mixtures:
    """`at` is called for one sample after another."""

    def __init__(self, study: Study) -> None:
        self.study, course = study, study.course
        given: Iterator[NDArray]
        if course.knots is not None:
            knots = np.moveaxis(course.knots, 0, -1)
            given = itertools.chain(knots, itertools.repeat(knots[-1]))
        elif course.spacing:
            given = _fading(study)
        else:
            given = (_steady(study, spec, k) for k, spec in enumerate(study.mixtures))
        self._coming = (
            given if study.amplitudes is None else (study.amplitudes[:, None] * A for A in given)
        )
        self.first = self._from = next(self._coming)
        self._to = next(self._coming, self.first)

    def at(self, t: int) -> NDArray:
        drift, spacing = self.study.course.drift, self.study.course.spacing
        if spacing:
            if t and t % spacing == 0:
                self._from, self._to = self._to, next(self._coming)
            share = t % spacing / spacing
        elif drift.stop:
            share = 1 if t >= drift.stop else max(t - drift.start, 0) / max(len(drift), 1)
        else:
            return self.first
        done = self.study.powers.dtype.type(share)
        return (1 - done) * self._from + done * self._to
