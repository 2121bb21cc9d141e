"""The numpy twin of the C core. It gives the same bits and uses nothing compiled.

Inside, the last axis of every array counts trials: vectors are (N, trials) and matrices
(N, N, trials).
"""

from .frames import frame_correlations
from .stream import process
from .sweep import sweep

__all__ = ["frame_correlations", "process", "sweep"]
