"""How well a demixing matrix separates."""

import numpy as np
from numpy.typing import NDArray

from .arithmetic import total, transposed


def _leakage(powers: NDArray, if_empty: int) -> NDArray:
    """Along the first axis, the sum over the largest, less one."""
    top, rest = powers[0], 0
    for entry in powers[1:]:
        rest, top = rest + np.minimum(entry, top), np.maximum(entry, top)
    return np.where(top > 0, rest / top, if_empty)


def separation_index(powers: NDArray) -> NDArray:
    """Macchi and Moreau's eq. 32, its second sum taken over column maxima."""
    return 0.5 * total([*_leakage(transposed(powers), len(powers) - 1), *_leakage(powers, 0)])
