"""How well a demixing matrix separates, and how wrong a decision is."""

import numpy as np
from numpy.typing import NDArray

from ..lab.job.sources import Kind, Law
from .arithmetic import larger, power, smaller, total, transposed
from .sources import pam_spacing


def _leakage(powers: NDArray, if_empty: int) -> NDArray:
    """Along the first axis, the sum over the largest, less one."""
    top, rest = powers[0], 0
    for entry in powers[1:]:
        rest, top = rest + np.minimum(entry, top), np.maximum(entry, top)
    return np.where(top > 0, rest / top, if_empty)


def separation_index(powers: NDArray) -> NDArray:
    """Macchi and Moreau's eq. 32, its second sum taken over column maxima."""
    return 0.5 * total([*_leakage(transposed(powers), len(powers) - 1), *_leakage(powers, 0)])


def _label(law: Law, value: NDArray) -> NDArray:
    """The Gray label of the nearest symbol."""
    if law.kind == Kind.PSK8:
        c, s = 0.9238795325112867, 0.3826834323650898
        x, y = c * value.real - s * value.imag, s * value.real + c * value.imag
        return 4 * (y < 0) + 2 * (x < 0) + (abs(y) > abs(x))
    spacing = pam_spacing(law.bits, value.real.dtype) * (
        0.7071067811865476 if law.parts == 2 else 1
    )
    top, found = 2**law.bits - 1, np.zeros(value.shape, int)
    for part in (value.real, value.imag)[: law.parts]:
        number = np.rint(smaller(larger(part * (0.5 / spacing) + top / 2, 0), top)).astype(int)
        found = found << law.bits | (number ^ number >> 1)
    return found


def wrong_bits(law: Law, estimate: NDArray, sent: NDArray) -> NDArray:
    count = np.bitwise_count(_label(law, estimate) ^ _label(law, sent))
    return np.where(np.isfinite(power(estimate)), count, law.symbol_bits / 2)
