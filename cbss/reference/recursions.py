"""Starts a reference recursion by the name of its method."""

import numpy as np
from numpy.typing import NDArray

from . import easi, ns, online_ica, pws  # noqa: F401  (defining a recursion registers it)
from .recursion import Recursion
from .subspace import Reduced, Subspace


def start(
    method: str, sensors: int, dtype: np.dtype, settings: NDArray, stage: NDArray
) -> Recursion | Reduced:
    """`stage` holds the settings of the subspace stage: the number of sources, and the memory."""
    sources = int(stage[0, 0])
    recursion = Recursion.by_method[method](sources, dtype, settings)
    return recursion if sources == sensors else Reduced(Subspace(sensors, dtype, stage), recursion)
