"""Starts a reference recursion by the name of its method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rules.fixed.program import FixedProgram
from . import easi, ns, online_ica, pws  # noqa: F401  (defining a recursion registers it)
from .fixed import Fixed
from .recursion import Recursion
from .rule import Traced
from .subspace import Reduced, Subspace


def start(
    method: Any, sensors: int, dtype: np.dtype, settings: NDArray, stage: NDArray
) -> Recursion | Reduced:
    """`method` is a name or a rule's Program. `stage` holds the settings of the subspace stage:
    the number of sources, and the memory."""
    recursion: Any
    if isinstance(method, str):
        channels = int(stage[0, 0])
        recursion = Recursion.by_method[method](channels, dtype, settings)
    elif isinstance(method, FixedProgram):
        channels, recursion = method.channels, Fixed(method, settings.shape[1])
    else:
        channels, recursion = method.channels, Traced(method, settings)
    return recursion if channels == sensors else Reduced(Subspace(sensors, dtype, stage), recursion)
