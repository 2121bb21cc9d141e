"""Picks the compiled kernels for this processor."""

import os

import numpy as np

from .. import _core


def instruction_set() -> str:
    """The widest instruction set that this processor runs, unless CBSS_ISA names another."""
    name = os.environ.get("CBSS_ISA") or _core.INSTRUCTION_SETS[-1]
    if name not in _core.INSTRUCTION_SETS:
        raise ValueError(
            f"CBSS_ISA is {name!r}, but this processor runs {', '.join(_core.INSTRUCTION_SETS)}"
        )
    return name


def kernels(dtype: np.dtype) -> _core.Kernels:
    return _core.Kernels(_core.INSTRUCTION_SETS.index(instruction_set()), _core.DTYPES.index(dtype))
