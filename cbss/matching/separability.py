"""Whether second-order statistics can tell two sources apart."""

import numpy as np
from numpy.typing import NDArray

from .weighted import Pairs


def margins(pairs: Pairs, groups: int, frames: int, frame_length: int) -> NDArray:
    """How far each pair's profiles differ, over what chance alone would give.

    If two sources are alike, any rotation of them is as good, and M_ii - M_jj is then sampling
    error with four times the power of M_ij. The solver seeks out large differences, so chance
    gives more than that, and more so the fewer the matrices.
    """
    error = np.maximum(pairs.residual, (1 + 1 / groups) / (2 * frame_length))
    count = frames + (groups - 1) / 2
    margin = pairs.contrast / (4 * error * (1 + 10 / np.sqrt(count) + 20 / count))
    np.fill_diagonal(margin, np.inf)
    return margin


def complaint(margin: NDArray, lagged: bool) -> str | None:
    linked = (margin < 1) | np.eye(len(margin), dtype=bool)
    if linked.sum() == len(linked):
        return None
    for _ in range(len(linked).bit_length()):
        linked = linked @ linked
    groups = sorted({tuple(np.flatnonzero(row)) for row in linked if row.sum() > 1})
    names = "; ".join(f"{', '.join(map(str, group[:-1]))} and {group[-1]}" for group in groups)
    why = "their spectra are alike too" if lagged else "no lags were used to compare their spectra"
    return (
        f"sources {names} cannot be told apart and may still be mixed: their powers rise and fall "
        f"alike, if at all, and {why}. Sensor noise looks like this; otherwise record for longer, "
        "or use an adaptive separator if they are not Gaussian."
    )
