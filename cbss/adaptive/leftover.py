"""Tells when a stream's outputs have plainly not come apart, whatever the method."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import standardised
from .diagnosis import PAUSE, SURE
from .record import STRETCHES

PASSAGE = 32  # samples that have one level
SILENT = 0.01  # of the loudest output's power; all are meant to have the same
CORRELATED = 0.3  # a leak of -10 dB
COINCIDENT = 0.8  # a correlation of magnitudes; pauses that all share give uniform sources 0.75
PULSED = 0.5**0.5  # the spread of a Laplace source's magnitude; pulses have more
TRADED = 0.15  # what such a leak takes from the covariance of two uniform sources' powers
LEVELLED = 0.04  # the same for oversampled QAM, once each passage is at unit power
STEADY = 3  # how many times louder one half of a passage may be, if its level has not jumped
ALIKE = 0.8  # a correlation of signs; two outputs are then all but one signal
LEAK = 0.05  # the median size, at unit power, under which a leak does no harm
MUCH = 3 / 16  # of a recording


def _loud_passages(y: NDArray) -> NDArray:
    """(signals, samples), without the pauses that all signals share."""
    passages = y.reshape(len(y), -1, PASSAGE)
    levels = np.vecdot(passages, passages).real.mean(0)
    loud = 2 * levels * levels.sum() >= levels @ levels
    return standardised(passages[:, loud].reshape(len(y), -1))


def _related_pair(
    z: NDArray, size: Callable[[NDArray], NDArray], least: float, sure: float
) -> list[int]:
    """The two signals whose covariance has the greatest `size`, if that is over `least` and `sure`
    times what they show when shifted against each other. Else none."""
    sizes = size(z @ z.conj().T / z.shape[1]).real
    np.fill_diagonal(sizes, 0)
    if sizes.max(initial=0) <= least:
        return []
    pair = sorted(map(int, np.unravel_index(sizes.argmax(), sizes.shape)))
    first, second = np.fft.fft(z[pair], norm="forward")
    return pair if sizes.max() > sure * np.linalg.norm(first * second) else []


def _gaussian_fourth(y: NDArray) -> int:
    return 2 if y.dtype.kind == "c" else 3


def _mixed_pair(y: NDArray, sure: float) -> list[int]:
    """Two outputs that share a source, or none. They are correlated; or their pulses coincide;
    or they are sub-Gaussian, and one is small when the other is large. Independent super-Gaussian
    sources may take turns like that, so they are not judged by it."""
    magnitudes = abs(standardised(y)).reshape(len(y), -1)
    magnitudes -= magnitudes.mean(1, keepdims=True)
    magnitudes /= np.maximum(magnitudes.std(1, keepdims=True), PULSED)
    y = _loud_passages(y)
    powers = (y * y.conj()).real
    flat = np.flatnonzero(np.vecdot(powers, powers) < _gaussian_fourth(y) * y.shape[1])
    traded = _related_pair(powers[flat] - 1, np.negative, TRADED, sure)
    return (
        _related_pair(y, np.abs, CORRELATED, sure)
        or _related_pair(magnitudes, np.positive, COINCIDENT, sure)
        or flat[traded].tolist()
    )


def _levelled_powers(y: NDArray) -> NDArray:
    """Each sample's power over that of its passage, less 1; or 0 in pauses and at jumps of level.

    Only for the signals that are sub-Gaussian but for their level. Each is judged alone, so that
    independent ones stay independent.
    """
    y = standardised(y).reshape(len(y), -1, PASSAGE)
    powers = (y * y.conj()).real
    halves = powers.reshape(*y.shape[:2], 2, -1).mean(3)
    quieter, louder = halves.min(2), halves.max(2)
    steady = (louder < STEADY * quieter) & (quieter > PAUSE * quieter.max(1, keepdims=True))
    levels = powers.mean(2, keepdims=True)
    z = np.divide(powers - levels, levels, out=np.zeros_like(powers), where=steady[..., None])
    flat = (z * z).mean(2).sum(1) < (_gaussian_fourth(y) - 1) * steady.sum(1)
    hidden = flat & ((powers * powers).mean((1, 2)) > _gaussian_fourth(y))
    z = z[hidden][:, steady[hidden].any(0)]
    return z.reshape(len(z), z.shape[1] * PASSAGE)


def _trade_when_levelled(y: NDArray, sure: float) -> bool:
    """Whether sub-Gaussian outputs trade power, which a level that all share would hide."""
    if len(z := _levelled_powers(y)) < 2:
        return False
    least = LEVELLED if y.dtype.kind == "c" else TRADED
    if _related_pair(z, np.negative, least, sure):
        return True
    # When many are mixed, each pair trades too little to show by itself.
    spectra = abs(np.fft.fft(z, norm="forward")) ** 2
    traded = -np.triu(z @ z.T, 1).sum() / z.shape[1]
    chance = np.sqrt(np.triu(spectra @ spectra.T, 1).sum())
    return bool(traded > max(least * len(z) / 2, sure * chance))


def leftover(y: NDArray) -> str | None:
    """y is (outputs, stretches, samples). What its later half no longer shows has been mended."""
    later = y[:, y.shape[1] // 2 :]
    powers = np.maximum(y.var((1, 2)), later.var((1, 2)))
    if powers.min() < SILENT * powers.max():
        return (
            f"output {powers.argmin()} is nearly silent. Either a source is absent, or the stream "
            "has yet to recover from a loud fault, and the other outputs may be mixed."
        )
    if _mixed_pair(later, sure=0) and (pair := _mixed_pair(y, SURE)):
        return (
            f"outputs {pair[0]} and {pair[1]} still share a source. The stream may be too short, "
            "or the sources not independent, as when they all come in the same short packets. "
            "Then leave out the pauses."
        )
    if _trade_when_levelled(later, sure=0) and _trade_when_levelled(y, SURE):
        return (
            "some outputs still share a source. The stream may be too short. Or the sources are "
            "sub-Gaussian, and a level that keeps jumping, or short packets, hide that. Then level "
            "the input and leave out the pauses, or use EASI(kurtosis_sign=-1), whose outputs may "
            "be taken for mixed when they are not."
        )
    return None


def misfit(y: NDArray) -> str | None:
    """y is (outputs, stretches, samples): the last matrix, applied all over a recording.

    Each stretch is judged by itself, since the leaks of different sources can cancel. Moves and
    their signs are compared, so offsets and spikes play no part.
    """
    if y.shape[1] < STRETCHES:
        return None
    moves = standardised(np.diff(y)).swapaxes(0, 1)
    signs = np.sign(moves)
    heard = (abs(moves) > LEAK).mean(2) > 0.5
    lively = abs(np.diff(signs)).mean(2) > 2 / PASSAGE  # slow waves are alike by chance
    signs *= (heard & lively)[..., None]
    alike = np.triu(abs(signs @ signs.conj().mT) > ALIKE * signs.shape[2], 1)
    if alike.any((1, 2)).mean() < MUCH:
        return None
    return (
        "under the last matrix, two outputs carry the same signal in much of this recording. A "
        "stream fits what it heard last, so the sources may take turns, or the mixture may "
        "change. Try ICA on the whole recording, or use the outputs of process."
    )
