"""From sources to what the sensors deliver: mixing, noise and the converter."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..lab.job.conditions import Condition
from ..lab.job.study import Study
from . import arithmetic as op
from .mixtures import Mixtures, stream_of
from .random import FOR_LEVELS, FOR_NOISE, FOR_SOURCES, QUARTER_TURN, Generator, cosine, minus_log
from .sources import TILE, draw_source


def quantised(values: NDArray, step: NDArray, full_scale: NDArray) -> NDArray:
    """Rounds to multiples of `step`, and saturates. A step of 0 changes nothing."""
    if step == 0:
        return values
    if op.parts(values) == 2:
        return op.from_parts(
            *(quantised(part, step, full_scale) for part in (values.real, values.imag))
        )
    return np.clip(np.rint(values * (1 / step)) * step, -full_scale, full_scale - step)


def saturates(values: NDArray, step: NDArray, full_scale: NDArray) -> NDArray:
    """For each trial, whether `quantised` would have to hold a value."""
    parts = np.array([values.real, values.imag]).reshape(-1, values.shape[-1])
    rounded = np.rint(parts * (1 / step)) * step
    return ((rounded > full_scale - step) | (rounded < -full_scale)).any(0)


class Channel:
    """For a study of one cell."""

    def __init__(self, study: Study) -> None:
        self.study, (self.conditions,) = study, study.conditions
        self.mixtures, self._parts = Mixtures(study), 2 if study.dtype.kind == "c" else 1
        received = op.total(op.total(op.power(self.mixtures.first)) * study.powers[:, None])
        if study.course.spacing:
            received = np.full_like(received, study.received)
        level = np.sqrt(received / (study.sensors * self._parts))
        self.noise = self.conditions[Condition.NOISE] * level
        self.noise_power = self._parts * op.power(self.noise)

    def _stream(self, use: int, number: int) -> Generator:
        return stream_of(self.study, use, number)

    def rotors(self, t: int) -> NDArray | None:
        """The carriers at a sample, (sources, 1)."""
        if self.study.carriers is None:
            return None
        turns = (self.study.carriers[:, None] * np.uint64(t) >> 32).astype(np.uint32)
        real = self.study.powers.dtype
        return op.from_parts(cosine(turns, real), cosine(turns - QUARTER_TURN, real))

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
        stream, parts = self._stream(FOR_NOISE, 0), self._parts
        while True:
            rows = self.noise * np.stack(
                [stream.gaussian(TILE) for _ in range(self.study.sensors * parts)], 1
            )
            yield from rows if parts == 1 else op.from_parts(rows[:, 0::2], rows[:, 1::2])

    def __iter__(self) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
        """Each sample's sources, mixture and sensor readings."""
        noises = self._noises()
        for t, s in zip(range(self.study.samples), self._sources()):
            if (rotors := self.rotors(t)) is not None:
                s = op.mul(s, rotors)
            A = self.mixtures.at(t)
            x = op.apply(A, s)
            if self.study.noisy:
                x += next(noises)
            yield s, A, quantised(x, *self.conditions[Condition.ADC_STEP :][:2])
