"""The weighted sums that one step of OnlineICA is made from.

Where C takes one sample, these take a run of them: vectors are (N, samples, trials), and weights
(samples, trials).
"""

import numpy as np
from numpy.typing import NDArray

from .. import arithmetic as op
from ..guard import spike_fit
from .state import CUBIC_POWER, CUBIC_Y, SOFT_SLOPE, SQUARE_IM, SQUARE_RE, State

SOFTNESS = 0.15


def add_in_order(sums: NDArray, terms: NDArray) -> None:
    """Adds one sample's terms after the other."""
    for sample in range(terms.shape[-2]):
        sums += terms[..., sample, :]


def add_soft(weight: NDArray, y: NDArray, sums: NDArray) -> tuple[NDArray, NDArray]:
    """Adds to the first four sums. Returns f / y and f', each times the weight."""
    p = op.power(y)
    soft = 1 / np.sqrt(SOFTNESS + p)
    soft_power, gain = p * (soft * soft), weight * soft
    slope = gain * (1 - soft_power * (1 / op.parts(y)))
    terms = np.array([weight * p, gain * p, weight * soft_power, slope])
    add_in_order(sums[: SOFT_SLOPE + 1], terms)
    return gain, slope


def gather_outputs(s: State, weight: NDArray, y: NDArray) -> None:
    """Adds to E[y y^H], E[f y^H], E[f'_i |y_k|^2] and the moments."""
    sums, p = s.moment_sums, op.power(y)
    (gain, slope), cubic = add_soft(weight, y, sums), p * y
    if op.parts(y) == 2:
        cubic = cubic - op.mul(op.from_parts(*s.moments[SQUARE_RE:])[:, None], y.conj())
        square = op.mul(y, y)
        add_in_order(sums[SQUARE_RE], weight * square.real)
        add_in_order(sums[SQUARE_IM], weight * square.imag)
    weighted_cubic = weight * cubic
    add_in_order(sums[CUBIC_Y], op.inner(weighted_cubic, y))
    add_in_order(sums[CUBIC_POWER], op.inner(weighted_cubic, cubic))
    add_in_order(s.yy, op.outer(weight * y, y))
    add_in_order(s.fy, op.outer(np.where(s.cubic[:, None], weighted_cubic, gain * y), y))
    add_in_order(s.slope_sums, slope[:, None] * p)
    add_in_order(s.weight, weight)


def gather_innovations(s: State, weight: NDArray, gain: NDArray | int, innovation: NDArray) -> None:
    """With e the outputs' innovations at unit power, adds to E[g e^H] and the moments of e."""
    e = (gain * s.innovation_gains)[:, None] * op.apply(s.B[:, :, None], innovation)
    e = spike_fit(op.peak(e)) * e
    soft_gain, _ = add_soft(weight, e, s.innovation_sums)
    g = (soft_gain - weight * s.innovation_moments[SOFT_SLOPE, :, None]) * e
    add_in_order(s.ge, op.outer(g, e))
