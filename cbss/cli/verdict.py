"""Whether a model has separated a recording. It is said only on evidence.

Uncorrelated outputs prove nothing. The evidence is that ICA, which draws on all that can tell
sources apart, is sure of its sources and finds the same. Dependence can then still refute it.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support import text
from ..ica.estimator import ICA
from ..matching.separability import FEW, RELIABLE, partners, unreliable
from ..measures.dependence import (
    coincidence,
    lagged_correlation,
    nonlinear_correlation,
    shared_power,
    steady_correlation,
)
from .fitting import Fit

MOST_LEAK = 0.02  # of an output's power: -17 dB
MOST_SHARED = 0.025  # of its power, with another output; sensor noise gives less
DELAYED = 0.006  # of it out of phase, which no instantaneous mixture or sensor noise gives
MOST_LAGGED, MOST_COINCIDENT = 0.1, 0.03  # correlations beyond chance
COMPARED = 16  # outputs; the pairs of more would cost time, and tell nothing new
FEWEST_SAMPLES = 256


class Verdict(NamedTuple):
    reliability: NDArray  # of each output, on this recording
    problem: str | None  # why the separation has failed
    has_delays: bool = False
    is_entangled: bool = False  # the outputs depend on each other, as is usual for an EEG

    def __str__(self) -> str:
        clear, count = np.flatnonzero(self.reliability > RELIABLE), len(self.reliability)
        if self.problem:
            return "Verdict: the outputs may still be mixed; see the warning."
        if self.is_entangled:
            return f"Verdict: all {count} sources are reliable, but some depend on each other."
        if len(clear) == count:
            return "Verdict: well separated."
        if len(clear) == 0:
            return f"Verdict: none of the {count} sources is reliable by itself; some are in pairs."
        names = f"source {clear[0]} is" if len(clear) == 1 else f"sources {text.listed(clear)} are"
        return f"Verdict: {names} reliable; the other {count - len(clear)} may be mixtures."


def _second_opinion(fit: Fit, x: NDArray) -> ICA | None:
    if isinstance(fit.model, ICA) and not fit.is_saved:
        return fit.model
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ICA(len(fit.model.components_)).fit(x)
    except ValueError:  # too few samples, or independent channels
        return None


def _compared(W: NDArray, check: ICA) -> tuple[NDArray, NDArray]:
    """For each output, the doubt about ICA's closest source, and the power of others in it."""
    powers = abs(W @ check.mixing_) ** 2
    closest = powers.argmax(1)
    leaks = powers.sum(1) / np.maximum(powers.max(1), np.finfo(float).tiny) - 1
    is_repeated = np.bincount(closest)[closest] > 1
    return partners(check.reliability_[closest]), np.where(is_repeated, 1, leaks)


def _names(marked: NDArray) -> str:
    found = np.flatnonzero(marked)
    if len(found) > FEW:
        return f"{len(found)} of {len(marked)} outputs"
    return f"outputs {text.listed(found)}" if len(found) > 1 else f"output {found[0]}"


def _dependence(y: NDArray) -> tuple[bool, bool]:
    """Whether some outputs depend on each other, and whether that comes from delays."""
    y = y[:, :COMPARED]
    shared = shared_power(y)
    delayed = lagged_correlation(y) > MOST_LAGGED
    if np.isrealobj(y):  # complex weights have phases of their own
        delayed |= shared.out_of_phase > DELAYED
    # Steady noise in the channels is shared too, but it also leaves a plain correlation.
    noise = steady_correlation(y)
    dependent = delayed | (shared.total > MOST_SHARED + noise)
    dependent |= (
        np.maximum(coincidence(y), nonlinear_correlation(y))
        > MOST_COINCIDENT + noise * (1 + noise) / 2
    )
    return bool(dependent.any()), bool(delayed.any())


def _fault(is_dependent: bool, doubts: NDArray, leaks: NDArray) -> str | None:
    if is_dependent:
        return (
            "even the best outputs depend on each other. There are more sources than outputs, or "
            "delays between the channels, or faults that all channels share."
        )
    if (unsure := doubts > MOST_LEAK).any():
        return (
            f"there is too little evidence for {_names(unsure)}. The recording is short, or its "
            "sources are nearly Gaussian, steady and alike in spectrum."
        )
    if (mixed := leaks > MOST_LEAK).any():
        return (
            f"ICA finds other sources in {_names(mixed)}, at up to "
            f"{text.decibels(leaks.max()):.0f} dB. Fit with --method ica."
        )
    return None


def judge(fit: Fit, x: NDArray, is_audio: bool) -> Verdict:
    """x is enough of the channels that the model reads."""
    model, check = fit.model, _second_opinion(fit, x)
    if check is None or len(x) < FEWEST_SAMPLES:
        why = "there are too few samples, or independent channels, to judge by."
        return Verdict(np.zeros(len(model.components_)), fit.problem or why)
    doubts, leaks = _compared(model.components_, check)
    reliability = 1 / np.sqrt(1 + doubts + leaks)
    # Among the many sources of an EEG, most are background, and all depend on each other a little.
    may_be_entangled = len(reliability) > FEW and not is_audio
    if may_be_entangled and reliability.min() <= RELIABLE:
        names = unreliable(reliability, model.mixing_)
        return Verdict(reliability, fit.problem or (names and f"{names} on this recording."))
    is_dependent, has_delays = _dependence(check.transform(x))
    if may_be_entangled and is_dependent:
        return Verdict(reliability, fit.problem, is_entangled=True)
    problem = fit.problem or _fault(is_dependent, doubts, leaks)
    return Verdict(reliability, problem, is_audio and has_delays)
