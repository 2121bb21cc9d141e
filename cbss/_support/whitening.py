"""Finds the rank of a covariance, and whitens it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RANK_THRESHOLD = 1e-12  # of the strongest direction's power, with channels scaled alike


class Whitening(NamedTuple):
    whiten: NDArray  # (rank, channels)
    colour: NDArray  # (channels, rank), which undoes it

    def strongest(self, count: int) -> "Whitening":
        """Keeps the principal components of the channels, each measured against its own noise:
        the part of it that the others do not predict. So no channel's unit matters."""
        over_noise = self.colour * np.linalg.norm(self.whiten, axis=0)[:, None]
        axes = np.linalg.svd(over_noise, full_matrices=False)[2][:count]
        return Whitening(axes @ self.whiten, self.colour @ axes.conj().T)


def whitening(covariance: NDArray, rounding: NDArray | float = 0.0) -> Whitening:
    """`rounding` is the power of each channel's rounding error. Channels in different units are
    treated alike, and a channel with no more power than its rounding is dead."""
    powers = covariance.diagonal().real
    alive = powers > rounding
    scales = np.sqrt(np.where(alive, powers, 0))
    inverse = alive / np.where(alive, scales, 1)
    values, vectors = np.linalg.eigh(covariance * inverse * inverse[:, None])
    floor = max(RANK_THRESHOLD * values[-1], (rounding * inverse**2).max())
    kept = values > floor
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    whiten, colour = (vectors / roots).conj().T * inverse, scales[:, None] * vectors * roots
    if kept.all():  # the symmetric root leaves white input as it is
        return Whitening(vectors @ whiten, colour @ vectors.conj().T)
    return Whitening(whiten, colour)


def standardised(y: NDArray) -> NDArray:
    """Each signal, along the first axis, with zero mean and unit power. A constant gives zeros."""
    flat = y.reshape(len(y), -1)
    flat = flat - flat.mean(1, keepdims=True)
    spread = np.sqrt(np.vecdot(flat, flat).real / flat.shape[1])
    flat /= np.where(spread > 0, spread, 1)[:, None]
    return flat.reshape(y.shape)
