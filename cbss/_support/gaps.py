"""Lets a model read samples in which some channels are missing."""

import numpy as np
from numpy.typing import NDArray

from . import checks


def filled(x: NDArray, components: NDArray, mean: NDArray) -> NDArray:
    """Each NaN gets what the other channels predict: the value that makes the sources smallest."""
    if checks.surely_finite(x):
        return x
    shape, gaps = x.shape, np.isnan(x).reshape(-1, len(mean))
    x, holed = np.where(gaps, mean, x.reshape(gaps.shape)), np.flatnonzero(gaps.any(1))
    patterns, kinds = np.unique(gaps[holed], axis=0, return_inverse=True)
    groups = np.split(holed[np.argsort(kinds.ravel())], np.bincount(kinds.ravel()).cumsum())
    for missing, rows in zip(patterns, groups):
        sources = (x[rows] - mean) @ components.T
        x[np.ix_(rows, missing)] -= sources @ np.linalg.pinv(components[:, missing]).T
    return x.reshape(shape)
