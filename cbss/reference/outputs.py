"""Compares the outputs with the sources: the power of their errors, and wrong decisions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..lab.job.study import Study
from ..lab.report.totals import SourceTotal
from . import arithmetic as op
from .channel import Channel
from .score import wrong_bits
from .sources import TILE

LOUDEST, LONGEST_SUM = 256, 4096


class Outputs:
    """With the first matrix of a recursion, gains go straight across each leg: a tile, or a part
    of one along which the mixture goes straight. With None, each sample has its own."""

    def __init__(self, study: Study, channel: Channel, B: NDArray | None) -> None:
        self.study, self.channel, self.is_recursion = study, channel, B is not None
        self.earlier_B, self.earlier_A = None if B is None else B.copy(), channel.mixtures.first
        shape = len(study.laws), len(SourceTotal), len(study.trials)
        self.sums, self.wide_sums = np.zeros(shape, study.powers.dtype), np.zeros(shape)
        self.waiting: list[tuple[int, NDArray, NDArray]] = []

    def _starts_leg(self, t: int) -> bool:
        drift, spacing = self.study.course.drift, self.study.course.spacing
        bends = t % spacing == 0 if spacing else t in (drift.start, drift.stop)
        return bends or t % TILE == 0 or t == self.study.samples or not self.is_recursion

    def _receptions(self, B: NDArray, A: NDArray) -> tuple[NDArray, ...]:
        """For each source: its output, 1 over that's power, and its gain there before and now."""
        C = op.product(B, A)
        earlier = C if self.earlier_B is None else op.product(self.earlier_B, self.earlier_A)
        self.earlier_B = B.copy() if self.is_recursion else None
        powers = op.power(C)
        noises = self.channel.noise_power * op.transposed(op.power(B))
        per_power = 1 / op.total(
            [*noises, *(op.transposed(powers) * self.study.powers[:, None, None])]
        )
        shares = powers * per_power[:, None]
        output, is_heard = np.where(shares >= 0, shares, -1).argmax(0), (shares >= 0).any(0)
        before, now = (
            op.when(is_heard, np.take_along_axis(np.broadcast_to(M, C.shape), output[None], 0)[0])
            for M in (earlier, C)
        )
        return (
            output,
            np.where(is_heard, np.take_along_axis(per_power, output, 0), np.nan),
            before,
            now,
        )

    def _measure(
        self, t: int, sent: NDArray, y: NDArray, gain: NDArray, per_power: NDArray
    ) -> None:
        wanted = op.mul(gain, sent)
        signal, error = op.power(wanted) * per_power, op.power(y - wanted) * per_power
        heard = np.isfinite(signal + error)
        self.sums[:, SourceTotal.SIGNAL] += op.when(heard, op.smaller(signal, LOUDEST))
        self.sums[:, SourceTotal.ERROR] += np.where(heard, op.smaller(error, LOUDEST), 1)
        if not self.study.symbol_errors:
            return
        estimate = (1 / op.power(gain)) * op.mul(y, gain.conj())
        if (rotors := self.channel.rotors(t)) is not None:
            estimate, sent = op.mul(estimate, rotors.conj()), op.mul(sent, rotors.conj())
        for k, law in enumerate(self.study.laws):
            if law.is_alphabet:
                wrong = wrong_bits(law, estimate[k], sent[k])
                self.sums[k, SourceTotal.WRONG_SYMBOLS] += wrong > 0
                self.sums[k, SourceTotal.WRONG_BITS] += wrong

    def take(self, t: int, s: NDArray, y: NDArray, A: NDArray, receiver: Any) -> Iterator[NDArray]:
        """Takes a sample. Yields the columns from SYMBOLS_SQUARED on, for each finished point."""
        if not self.waiting:
            self.earlier_A = A
        self.waiting.append((t, s, y))
        if not self._starts_leg(t + 1):
            return
        output, per_power, before, now = self._receptions(receiver.demixing(), A)
        scalar, course = self.sums.dtype.type, self.study.course
        waiting, self.waiting = self.waiting, []
        length = max(len(waiting) - bool(course.spacing or course.drift.stop), 1)
        slope = (1 / scalar(length)) * (now - before)
        for k, (t, s, y) in enumerate(waiting):
            gain = before + scalar(k) * slope
            self._measure(t, s, np.take_along_axis(y, output, 0), gain, per_power)
            is_point = (t + 1) % self.study.every == 0 or t + 1 == self.study.samples
            if is_point or (t + 1) % LONGEST_SUM == 0:
                self.wide_sums += self.sums
                self.sums[:] = 0
            if is_point:
                wrong = self.wide_sums[:, SourceTotal.WRONG_SYMBOLS :].sum(0)
                yield np.vstack([wrong * wrong, *self.wide_sums])
                self.wide_sums[:] = 0
