"""Tells when a stream's sources are of a kind that its method cannot separate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .stages import Stage

SURE = 4.0  # standard errors
SLIGHT = 0.25  # an excess kurtosis that the jitter of a gain can give
PLAIN = 1.2  # that of a uniform source, which a test must be able to show to be worth anything
IMPROPER = 0.5  # |E y^2| is 0 for a circular source of unit power, and 1 for BPSK


class Nature(NamedTuple):
    """What a method assumes of the sources, and what it can draw on."""

    one_sign: bool = False
    circular: bool = True
    uses_innovations: bool = False


class Kurtosis(NamedTuple):
    """Per signal: its excess, and how large chance could make that of a Gaussian."""

    excess: NDArray
    chance: NDArray

    @classmethod
    def of(cls, y: NDArray) -> "Kurtosis":
        """y is (stretches, samples, signals), with unit power."""
        fourth, square = np.mean(abs(y) ** 4, (0, 1)), np.mean(y * y, (0, 1))
        spectrum = np.mean(abs(np.fft.fft(y, 2 * y.shape[1], axis=1)) ** 2, 0)
        correlation = abs(np.fft.ifft(spectrum, axis=0)) / y.shape[1]
        variance = (4 + 20 * abs(square) ** 2) * (correlation**4).sum(0) / y[..., 0].size
        return cls(fourth - 2 - abs(square) ** 2, np.maximum(SURE * np.sqrt(variance), SLIGHT))

    @property
    def signs(self) -> NDArray:
        """0 where chance explains the excess."""
        return np.sign(self.excess) * (abs(self.excess) > self.chance)


def _standardised(y: NDArray) -> NDArray:
    spread = y.std((0, 1))
    return (y - y.mean((0, 1))) / np.where(spread > 0, spread, 1)


def _innovations(y: NDArray) -> NDArray:
    """The error of each signal's own second-order predictor."""
    past, now = np.stack([y[:, 1:-1], y[:, :-2]], -1), y[:, 2:]
    gram = np.einsum("stij,stik->ijk", past.conj(), past)
    taps = np.linalg.pinv(gram) @ np.einsum("stij,sti->ij", past.conj(), now)[..., None]
    return now - (past * taps[..., 0]).sum(-1)


class Outputs:
    """What stretches of outputs, (stretches, samples, sources), show of their distribution."""

    def __init__(self, stretches: NDArray) -> None:
        # Spikes and digital silence are not learnt from, so they do not count here either.
        moves = (np.diff(stretches, axis=1) != 0).any(2).mean(1)
        calm = abs(stretches).max((1, 2)) <= _core.SPIKE
        usable = stretches[calm & (moves > 0.5)]
        self.y = _standardised(usable if 2 * len(usable) > len(stretches) else stretches)
        self.kurtosis = Kurtosis.of(self.y)
        self.innovations = Kurtosis.of(_standardised(_innovations(self.y)))

    def gaussian(self, with_innovations: bool) -> NDArray:
        """The outputs that show nothing else, though an ordinary source would have."""
        views = [self.kurtosis, self.innovations][: 1 + with_innovations]
        shows_nothing = np.all([view.signs == 0 for view in views], 0)
        would_show = np.any([view.chance < PLAIN for view in views], 0)
        return np.flatnonzero(shows_nothing & would_show)

    def improper_sources(self) -> int:
        """How many are far from circular. Two BPSK sources can hide as one QPSK output."""
        y = self.y.reshape(-1, self.y.shape[-1])
        chance = SURE * np.sqrt(y.shape[1] / len(y))
        strengths = np.linalg.svd(y.T @ y / len(y), compute_uv=False)
        return int(np.sum(strengths > IMPROPER + chance / 2))


def _listed(numbers: NDArray) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"


def mismatch(outputs: Outputs, nature: Nature) -> str | None:
    """The assumption of the method that these outputs break, and a method that does without."""
    if len(gaussian := outputs.gaussian(with_innovations=True)) > 1:
        return (
            f"outputs {_listed(gaussian)} look Gaussian, and no adaptive separator can tell "
            "Gaussian sources apart, so they may still be mixed. CorrelationMatching can, if they "
            "differ in spectrum or in how their power changes. If they are sensor noise, set "
            "n_sources."
        )
    if not nature.uses_innovations and len(gaussian := outputs.gaussian(False)) > 1:
        return (
            f"outputs {_listed(gaussian)} are too close to Gaussian for this method, so they may "
            "still be mixed. OnlineICA can separate them, since their innovations are not."
        )
    if nature.circular and outputs.y.dtype.kind == "c" and outputs.improper_sources() > 1:
        return (
            "several sources are not circular, as BPSK and PAM are not, and this method assumes "
            "that they are, so they may still be mixed. OnlineICA can separate them."
        )
    if nature.one_sign and {-1, 1} <= set(outputs.kurtosis.signs):
        return (
            "there are both sub- and super-Gaussian sources, and this separator has one sign of "
            "kurtosis for all, so they may still be mixed. OnlineICA can separate them, and so "
            "can EASI and PWS with their defaults."
        )
    return None


def wrong_sign(outputs: Outputs, sign: int) -> str | None:
    """Whether a sign of kurtosis that was given is not that of the outputs."""
    if -sign not in outputs.kurtosis.signs:
        return None
    return (
        f"kurtosis_sign is {sign}, but the outputs have the other sign, so they are still mixed. "
        f"Set it to {-sign}."
    )


def stall(stage: Stage) -> str | None:
    """Whether the guard holds learning for lack of a channel."""
    if "guard.held" not in stage.fields:
        return None
    if stage.fields["guard.held"] or stage.fields["guard.measured"] < stage.channels:
        return (
            "a channel has stopped changing, and nothing is learnt until it does. If it is dead "
            "for good, leave it out, or set n_sources."
        )
    return None
