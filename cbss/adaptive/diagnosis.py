"""Tells when a stream's sources are of a kind that its method cannot separate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._support import text
from .._support.whitening import standardised
from .record import STRETCHES
from .stages import Stage

SURE = 4.0  # standard errors
SLIGHT = 0.25  # an excess kurtosis that the jitter of a gain can give
PLAIN = 1.2  # that of a uniform source, which a test must be able to show to be worth anything
FLATTEST = 2.0  # that of a binary source
PAUSE = 1 / 64  # of the loudest stretch's power
QUIET = 0.25  # the power under which the guard may take outputs for noise
FOR_SPECTRUM = 4  # stretches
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
        """y is (signals, stretches, samples), with zero mean and unit power."""
        flat = y.reshape(len(y), -1)
        count, powers = flat.shape[1], (flat * flat.conj()).real
        fourth, square = (
            np.vecdot(powers, powers) / count,
            abs(np.vecdot(flat.conj(), flat)) / count,
        )
        spectrum = abs(np.fft.fft(y[:, -FOR_SPECTRUM:], 2 * y.shape[2])) ** 2
        correlation = abs(np.fft.ifft(spectrum.sum(1)))
        correlation = (correlation / np.maximum(correlation[:, :1], 1)) ** 2
        variance = (4 + 20 * square**2) * np.vecdot(correlation, correlation) / count
        return cls(fourth - 2 - square**2, np.maximum(SURE * np.sqrt(variance), SLIGHT))

    @property
    def signs(self) -> NDArray:
        """0 where chance explains the excess."""
        return np.sign(self.excess) * (abs(self.excess) > self.chance)


def _innovations(y: NDArray) -> NDArray:
    """The error of each signal's own second-order predictor."""
    past = np.stack([y[..., 1:-1], y[..., :-2]], -1).reshape(len(y), -1, 2)
    now = y[..., 2:].reshape(len(y), -1, 1)
    taps = np.linalg.pinv(past.conj().mT @ past) @ (past.conj().mT @ now)
    return (now - past @ taps).reshape(len(y), y.shape[1], -1)


class Outputs:
    """What stretches of outputs, (sources, stretches, samples), show of their distribution."""

    def __init__(self, y: NDArray) -> None:
        # Spikes, pauses and changes of level are not learnt from, so they do not count here either.
        calm = abs(y).max((0, 2)) <= _core.SPIKE
        y = y[:, calm] if 0.5 < calm.mean() < 1 else y
        levels = y.var(2).mean(0)
        heard = levels > PAUSE * levels.max()
        self.kept = y[:, heard] if heard.any() else y
        self.y = standardised(self.kept / np.sqrt(levels[heard])[:, None] if heard.any() else y)
        self.kurtosis = Kurtosis.of(self.y)

    def featureless(self) -> NDArray:
        """The outputs that show no kurtosis. Chance hardly makes one as flat as a tone."""
        flat = -PLAIN / 2 if self.y.dtype.kind == "c" else -PLAIN
        return np.flatnonzero((self.kurtosis.signs == 0) & (self.kurtosis.excess > flat))

    def unknown(self) -> NDArray:
        """Those that have taken too few values for even a binary source to show any, and would have
        in a full record too."""
        suspects, filled = self.featureless(), self.y.shape[1] / STRETCHES
        return suspects[self.kurtosis.chance[suspects] * np.sqrt(filled) > FLATTEST]

    def gaussian(self) -> NDArray:
        """Those that show none in their innovations either, though an ordinary source would."""
        suspects = self.featureless()
        would_show = self.kurtosis.chance[suspects] < PLAIN
        if len(suspects) > 1:
            innovations = Kurtosis.of(standardised(_innovations(self.y[suspects])))
            would_show = (would_show | (innovations.chance < PLAIN)) & (innovations.signs == 0)
        return suspects[would_show]

    def improper_sources(self) -> int:
        """How many are far from circular. Two BPSK sources can hide as one QPSK output."""
        y = self.y.swapaxes(0, 1)  # each stretch by itself, as a carrier offset turns E[y y^T]
        strengths = np.linalg.svd(y @ y.mT / y.shape[2], compute_uv=False).mean(0)
        return int(np.sum(strengths > IMPROPER + 2 * np.sqrt(y.shape[1] / y.shape[2])))


def is_pause(y: NDArray) -> bool:
    """Whether these stretches are all so quiet that they tell nothing of the sources."""
    return 0 < y.var(2).mean(0).max() < QUIET


def mismatch(outputs: Outputs, nature: Nature) -> str | None:
    """The assumption of the method that these outputs break, and a method that does without."""
    if nature.circular and outputs.y.dtype.kind == "c" and outputs.improper_sources() > 1:
        return (
            "several sources are not circular, as BPSK and PAM are not, and this method assumes "
            "that they are, so they may still be mixed. OnlineICA can separate them."
        )
    if len(gaussian := outputs.gaussian()) > 1:
        return (
            f"outputs {text.listed(gaussian)} look Gaussian, and no adaptive separator can tell "
            "Gaussian sources apart, so they may still be mixed. CorrelationMatching can, if they "
            "differ in spectrum or in how their power changes. If they are sensor noise, set "
            "n_sources. A mixture of many sources also looks so, until it begins to come apart."
        )
    if not nature.uses_innovations and len(gaussian := outputs.featureless()) > 1:
        return (
            f"outputs {text.listed(gaussian)} are too close to Gaussian, or change too slowly, for "
            "this method, so they may still be mixed. OnlineICA can separate such sources."
        )
    if len(slow := outputs.unknown()) > 1:
        return (
            f"outputs {text.listed(slow)} change so slowly that they have shown next to nothing of "
            "their distribution, so they may still be mixed. Decimate the input, or use ICA."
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
            "a channel has stopped changing, and nothing is learnt until it does. If this is no "
            "pause, leave it out, or set n_sources."
        )
    return None
