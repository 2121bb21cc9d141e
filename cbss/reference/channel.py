"""From sources to what the sensors deliver: mixing, noise and the converter."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..lab.job.conditions import Condition
from ..lab.job.mixtures import Mixture
from ..lab.job.study import Study
from . import arithmetic as op
from .random import Generator, minus_log
from .sources import TILE, draw_source

FOR_SOURCES, FOR_MIXTURES, FOR_NOISE, FOR_LEVELS = range(4)


def quantised(values: NDArray, step: NDArray, full_scale: NDArray) -> NDArray:
    """Rounds to multiples of `step`, and saturates. A step of 0 changes nothing."""
    if step == 0:
        return values
    if op.parts(values) == 2:
        return op.from_parts(
            *(quantised(part, step, full_scale) for part in (values.real, values.imag))
        )
    return np.clip(np.rint(values * (1 / step)) * step, -full_scale, full_scale - step)


class Channel:
    """For a study of one cell."""

    def __init__(self, study: Study) -> None:
        self.study, (self.conditions,) = study, study.conditions
        self.mixtures = [self._mixture(spec, k) for k, spec in enumerate(study.mixtures)]
        received = op.total(op.total(op.power(self.mixtures[0])) * study.powers[:, None])
        self.noise = self.conditions[Condition.NOISE] * np.sqrt(
            received / (study.sensors * op.parts(self.mixtures[0]))
        )

    def _stream(self, use: int, number: int) -> Generator:
        study = self.study
        return Generator(
            study.seed, np.array(study.trials), (use << 32) + number, study.powers.dtype
        )

    def _mixture(self, spec: Mixture, which: int) -> NDArray:
        """U diag(sigma) V, unless the matrices are given."""
        count, m, n = spec.matrices.shape
        if count:
            return np.ascontiguousarray(np.moveaxis(spec.matrices, 0, -1))
        stream = self._stream(FOR_MIXTURES, which)

        def orthonormal(height: int) -> NDArray:
            real, imag = np.moveaxis(
                stream.gaussian(2 * height * n).reshape(n, height, 2, -1), 2, 0
            )
            entries = (
                op.from_parts(real, imag) if spec.parts == 2 else real.astype(self.study.dtype)
            )
            return op.orthonormalised(op.transposed(entries))

        U, V = orthonormal(m), orthonormal(n)
        sigma = 1 - (1 - 1 / spec.condition) * stream.unit_interval(stream.words(2 * n)[::2])
        return op.product(U, (np.sqrt(m / op.total(sigma * sigma)) * sigma)[:, None] * V)

    def mixture_at(self, t: int) -> NDArray:
        drift = self.study.drift
        if len(self.mixtures) == 1:
            return self.mixtures[0]
        done = self.noise.dtype.type(
            1 if t >= drift.stop else max(t - drift.start, 0) / max(len(drift), 1)
        )
        return (1 - done) * self.mixtures[0] + done * self.mixtures[1]

    def _source(self, number: int) -> Iterator[NDArray]:
        """Its tiles."""
        law, stream = self.study.laws[number], self._stream(FOR_SOURCES, number)
        levels = self._levels(number, law.period)
        while True:
            tile = draw_source(stream, law)
            yield np.array(list(itertools.islice(levels, TILE))) * tile if law.period else tile

    def _levels(self, number: int, period: int) -> Iterator[NDArray]:
        stream = self._stream(FOR_LEVELS, number)
        while True:
            yield from itertools.repeat(
                np.sqrt(minus_log(stream.unit_interval(stream.words(1)[0]))), period
            )

    def _sources(self) -> Iterator[NDArray]:
        study = self.study
        if study.given is not None:
            yield from np.moveaxis(
                np.broadcast_to(study.given, (len(study.trials), *study.given.shape[1:])), 0, -1
            )
            return
        for tiles in zip(*map(self._source, range(len(study.laws)))):
            yield from np.stack(tiles, 1, dtype=study.dtype)

    def _noises(self) -> Iterator[NDArray]:
        stream, parts = self._stream(FOR_NOISE, 0), op.parts(self.mixtures[0])
        while True:
            rows = self.noise * np.stack(
                [stream.gaussian(TILE) for _ in range(self.study.sensors * parts)], 1
            )
            yield from rows if parts == 1 else op.from_parts(rows[:, 0::2], rows[:, 1::2])

    def __iter__(self) -> Iterator[tuple[NDArray, NDArray]]:
        """Each sample's sources and sensor readings."""
        noises = self._noises()
        for t, s in zip(range(self.study.samples), self._sources()):
            x = op.apply(self.mixture_at(t), s)
            if self.study.noisy:
                x += next(noises)
            yield s, quantised(x, *self.conditions[Condition.ADC_STEP :][:2])
