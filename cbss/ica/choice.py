"""Chooses `n_sources` among all the sources, where principal components cannot."""

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import standardised
from .refinement import Sources


def least_like_noise(found: Sources, x: NDArray, count: int) -> Sources:
    """Keeps those that are farthest from white Gaussian noise, in their order."""
    y = standardised(found.components @ (x - found.mean).T)
    powers = abs(y) ** 2
    gaussian = 2 + abs(np.mean(y**2, axis=1)) ** 2
    kurtosis = np.mean(powers**2, axis=1) - gaussian
    correlation = abs(np.mean(y[:, 1:] * y[:, :-1].conj(), axis=1))
    # The first terms of the divergence from such noise, in nats a sample.
    divergence = kurtosis**2 / 48 + correlation**2 / 2
    kept = np.sort(np.argsort(-divergence)[:count])
    return found._replace(
        components=found.components[kept],
        mixing=found.mixing[:, kept],
        reliability=found.reliability[kept],
    )
