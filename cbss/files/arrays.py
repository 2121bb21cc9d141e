"""NPY and MAT."""

from pathlib import Path

import numpy as np

from .recording import Recording, upright

RATE_NAMES = {"fs", "sr", "srate", "sfreq", "rate"}


def read_npy(path: Path) -> Recording:
    notes: list[str] = []
    return Recording.of(upright(np.lib.format.open_memmap(path, "r"), notes), None, None, notes)


def read_mat(path: Path, variable: str | None = None) -> Recording:
    from scipy.io import loadmat

    try:
        everything = loadmat(path)
    except NotImplementedError:
        raise ValueError("it is a version 7.3 file; save it again with '-v7'") from None
    arrays = {
        k: v for k, v in everything.items() if isinstance(v, np.ndarray) and v.dtype.kind in "iufc"
    }
    matrices = [name for name, a in arrays.items() if min(a.shape) > 1 and max(a.shape) > 16]
    candidates = matrices or [name for name, a in arrays.items() if a.size > 16]
    if variable is None and len(candidates) == 1:
        variable = candidates[0]
    if variable not in arrays:
        found = ", ".join(f"{name} {a.shape}" for name, a in arrays.items()) or "none"
        raise ValueError(f"name the recording with --variable; its numeric arrays are: {found}")
    rates = [a.item() for name, a in arrays.items() if name.lower() in RATE_NAMES and a.size == 1]
    notes = [f"Read the variable {variable}."]
    return Recording.of(upright(arrays[variable], notes), None, rates[0] if rates else None, notes)
