"""Blind source separation with a C core. Arrays are (samples, channels)."""

from . import reference
from ._kernels import instruction_set
from .adaptive.ns import NS
from .adaptive.pws import PWS
from .errors import DivergenceError, NotFittedError
from .indices import amari_index, md_index, separation_index
from .lab.result import SweepResult
from .lab.sweep import sweep
from .separator import load

__all__ = [
    "NS",
    "PWS",
    "DivergenceError",
    "NotFittedError",
    "SweepResult",
    "amari_index",
    "instruction_set",
    "load",
    "md_index",
    "reference",
    "separation_index",
    "sweep",
]
