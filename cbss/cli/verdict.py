"""Whether a model has separated a recording. It is said only on evidence.

Uncorrelated outputs prove nothing. The evidence is that ICA, which draws on all that can tell
sources apart, is sure of its sources and finds the same. Shared power can then still refute it.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support import text
from ..ica.estimator import ICA
from ..matching.separability import FEW, RELIABLE, partners, unreliable
from ..measures.dependence import shared_power
from .fitting import Fit

MOST_LEAK = 0.01  # of an output's power; in doubt near -15 dB, the verdict must fall short
MOST_SHARED = 0.1  # of its power, with another output; sensor noise at 15 dB gives less
DELAYED = 0.02  # of it out of phase, which no instantaneous mixture or sensor noise gives


class Verdict(NamedTuple):
    reliability: NDArray  # of each output, on this recording
    problem: str | None  # why the separation has failed
    has_delays: bool = False

    def __str__(self) -> str:
        clear, count = np.flatnonzero(self.reliability > RELIABLE), len(self.reliability)
        if self.problem:
            return "Verdict: the outputs may still be mixed; see the warning."
        if len(clear) == count:
            return "Verdict: well separated."
        if len(clear) == 0:
            return f"Verdict: none of the {count} sources is reliable by itself; some are in pairs."
        names = f"source {clear[0]} is" if len(clear) == 1 else f"sources {text.listed(clear)} are"
        return f"Verdict: {names} reliable; the other {count - len(clear)} may be mixtures."


def _by_second_opinion(y: NDArray) -> tuple[NDArray, NDArray]:
    """For each output, the reliability of ICA's closest source, and the power of others in it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            check = ICA().fit(y)
    except ValueError:  # too few samples
        return np.zeros(y.shape[1]), np.zeros(y.shape[1])
    powers = abs(check.mixing_) ** 2
    closest = powers.argmax(1)
    leaks = powers.sum(1) / np.maximum(powers.max(1), np.finfo(float).tiny) - 1
    is_repeated = np.bincount(closest)[closest] > 1
    return check.reliability_[closest], np.where(is_repeated, 1, leaks)


def _names(marked: NDArray) -> str:
    found = np.flatnonzero(marked)
    if len(found) > FEW:
        return f"{len(found)} of {len(marked)} outputs"
    return f"outputs {text.listed(found)}" if len(found) > 1 else f"output {found[0]}"


def judge(fit: Fit, y: NDArray) -> Verdict:
    """y is enough of the outputs, (samples, sources)."""
    model = fit.model
    if isinstance(model, ICA) and not fit.is_saved:
        sureness, leaks = model.reliability_, np.zeros(y.shape[1])
    else:
        sureness, leaks = _by_second_opinion(y)
    shared = shared_power(y)
    is_few = y.shape[1] <= FEW
    # Waves that travel over a scalp are out of phase too, but then not between most outputs.
    delayed = (shared.out_of_phase > DELAYED) & np.isrealobj(y)
    has_delays = delayed.any() if is_few else np.median(shared.out_of_phase) > DELAYED
    reliability = 1 / np.sqrt(1 + partners(np.maximum(sureness, 0.1)) + leaks)
    problem = fit.problem
    if is_few and not problem:
        if (dependent := delayed | (shared.total > MOST_SHARED)).any():
            problem = (
                f"{_names(dependent)} still share up to {shared.total.max():.0%} of their power. "
                + (
                    "Part of it is out of phase, so the mixture has delays or echoes."
                    if has_delays
                    else "There are delays, much noise, or more sources than outputs."
                )
            )
        elif (unsure := partners(np.maximum(sureness, 0.1)) > MOST_LEAK).any():
            problem = (
                f"there is too little evidence for {_names(unsure)}. The recording is short, or "
                "its sources are nearly Gaussian, steady and alike in spectrum."
            )
        elif (mixed := leaks > MOST_LEAK).any():
            problem = (
                f"ICA finds other sources in {_names(mixed)}, at up to "
                f"{text.decibels(leaks.max()):.0f} dB. Fit with --method ica."
            )
    elif not problem and (names := unreliable(reliability, model.mixing_)):
        problem = f"{names} on this recording."
    return Verdict(reliability, problem, bool(has_delays))
