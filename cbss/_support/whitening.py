"""Finds the rank of a covariance, and whitens it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RANK_THRESHOLD = 1e-12  # of the strongest direction's power, with channels scaled alike
CLEAR = 2.0  # times a channel's own noise; a channel that shares nothing has 1
CHANNELS_PER_SOURCE = 3  # among more, a source is shared by several, and stands out


class Whitening(NamedTuple):
    whiten: NDArray  # (rank, channels)
    colour: NDArray  # (channels, rank), which undoes it

    def over_noise(self) -> tuple[NDArray, NDArray]:
        """The powers and axes of the principal components, with each channel measured against its
        own noise: the part of it that the others do not predict. So no channel's unit matters."""
        scaled = self.colour * np.linalg.norm(self.whiten, axis=0)[:, None]
        _, sizes, axes = np.linalg.svd(scaled, full_matrices=False)
        return sizes**2, axes

    def in_doubt(self, count: int) -> bool:
        """Whether the last of so many components could be a sensor that hears mostly noise. By
        its covariance, that looks like a source in another unit."""
        is_few = count < len(self.whiten) <= CHANNELS_PER_SOURCE * count
        return is_few and bool(self.over_noise()[0][count - 1] < CLEAR)

    def strongest(self, count: int) -> "Whitening":
        return self.along(self.over_noise()[1][:count])

    def along(self, axes: NDArray) -> "Whitening":
        """Keeps the directions that these orthonormal rows give."""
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
