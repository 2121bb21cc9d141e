"""How well a demixing matrix separates."""

import numpy as np
from numpy.typing import NDArray

from ..lab.job.sources import Kind, Law
from .arithmetic import inner, power, total, transposed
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


def error_share(received: NDArray, noise: NDArray) -> NDArray:
    """The share of an output's power that is not its strongest source, averaged over outputs."""
    top, rest = np.zeros_like(noise[:, 0]), total(transposed(noise))
    for entry in transposed(received):
        rest, top = rest + np.minimum(entry, top), np.maximum(entry, top)
    return total(np.where(top > 0, rest / (top + rest), 1)) / len(received)


def resolver(C: NDArray) -> NDArray:
    """Row k picks the output in which source k has the largest share, and undoes its gain."""
    powers = power(C)
    shares = np.nan_to_num(powers / total(transposed(powers))[:, None])
    chosen = (np.arange(len(C))[:, None, None] == shares.argmax(0)) & (shares > 0)
    return transposed(np.where(chosen, (1 / powers) * C.conj(), 0))


def decided_right(law: Law, estimate: NDArray, sent: NDArray) -> NDArray:
    """Whether the symbol nearest to `estimate` is the one that was sent."""
    if law.kind == Kind.PSK8:
        along = inner(estimate, sent)
        return (along > 0) & (along * along > 0.8535533905932737 * power(estimate))  # cos^2 22.5
    reach = pam_spacing(law.bits, sent.real.dtype) * (0.7071067811865476 if law.parts == 2 else 1)
    outermost, right = reach * (2**law.bits - 2), np.ones(estimate.shape, bool)
    for part in (np.real, np.imag)[: law.parts]:
        level, error = part(sent), part(estimate) - part(sent)
        right &= ((error < reach) | (level > outermost)) & ((error > -reach) | (level < -outermost))
        right &= np.isfinite(error)
    return right
