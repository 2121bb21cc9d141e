"""How far each source can be relied on."""

import numpy as np
from numpy.typing import NDArray

from .._support import text
from .._support.whitening import standardised
from .regression import Pairs, Regression, chance_contrast

RELIABLE = 0.95
FEW = 8  # among no more sources than this, each is expected to come out
# Among more, as in an EEG, most may be background. It is enough that this share of the channels'
# power lies in sources that are confused with one other at most.
LEAST_POWER, PAIRED = 0.1, 0.65
DEPENDENT = 0.3  # a correlation; that of the powers of two mixed uniform sources is -0.43
EVIDENCE = 5  # standard errors
LEAST_VARIANCE = 0.05  # of a power, over its squared mean


def _luck(sources: NDArray | int, free: float) -> NDArray:
    """The solver seeks out large contrasts, so chance gives this many times its due: more so the
    more sources are alike, and the fewer the matrices. It was fitted to steady Gaussians."""
    return (1 + np.sqrt((30 + 2 * sources) / free)) ** 2


def _leaks(regression: Regression, pairs: Pairs) -> NDArray:
    """The squared standard error of each slope. Only contrast beyond chance counts."""
    error = np.maximum(pairs.explained + pairs.residual, regression.least_error)
    due, free = chance_contrast(error), regression.frames + (regression.groups - 1) / 2
    if regression.view.notched:  # few matrices, but each of the whole recording
        free = regression.view.samples
    alike = (pairs.contrast < due * _luck(len(error), free)).sum(1)
    chance = due * _luck(np.minimum(alike, alike[:, None]), free)
    contrast = np.maximum(pairs.contrast, chance)
    real = (1 - due / contrast) * (1 - (chance / contrast) ** 4)  # 0 up to chance, then soon whole
    determinant = pairs.curvature * pairs.curvature.T - pairs.coupling**2
    # The lags of one frame share much of their error, so they do not count as more frames.
    information = regression.frames * determinant * real**2 * ~regression.degenerate(pairs)
    unknown = np.full(error.shape, np.inf)
    return np.divide(error * pairs.curvature.T, information, out=unknown, where=information > 0)


def variances(regressions: list[Regression], found: list[Pairs]) -> NDArray:
    """The squared standard errors of W. The views overlap, so each pair is judged by its best."""
    return np.min([_leaks(*each) for each in zip(regressions, found)], 0)


def reliability(regressions: list[Regression], found: list[Pairs], deviations: NDArray) -> NDArray:
    """The correlation to expect between each output, of these standard deviations, and its
    counterpart from comparable data."""
    return from_leaks(variances(regressions, found) * (deviations / deviations[:, None]) ** 2)


def from_margins(margins: NDArray, frames: int) -> NDArray:
    """The reliabilities in a file of version 1, which holds each pair's contrast over chance."""
    margins = np.clip(margins, 1 + 1e-9, 1e30)
    return from_leaks(margins / (4 * frames * (margins - 1) ** 2))


def from_leaks(leaks: NDArray) -> NDArray:
    """At worst, an output holds as much of another source as of its own."""
    leaks = np.minimum(leaks, 1)
    np.fill_diagonal(leaks, 0)
    return 1 / np.sqrt(1 + leaks.sum(1))


def partners(reliabilities: NDArray) -> NDArray:
    """About how many other sources each is confused with."""
    return 1 / reliabilities**2 - 1


def independent_values(y: NDArray) -> NDArray:
    """About how many each of the signals y, (signals, times), holds."""
    spread = np.maximum(y.var(1), np.finfo(y.dtype).tiny)
    return (abs(np.diff(y)) ** 2).sum(1) / spread / 2 + 1


def taking_turns(powers: NDArray, independent: float) -> NDArray:
    """The pairs of outputs, from powers (outputs, times), of which one is weak when the other is
    strong. At most so many of the times are `independent`."""
    count = powers.shape[1]
    bound = dependent(min(count, independent))
    # A constant power is left with only the errors' variation, whose correlations say nothing.
    varies = powers.var(1) > LEAST_VARIANCE * powers.mean(1) ** 2
    powers = standardised(powers)
    return (powers @ powers.T / count < -bound) & np.outer(varies, varies)


def dependent(count: float) -> float:
    """The least correlation, over so many values, that shows two outputs to share a source."""
    return max(DEPENDENT, EVIDENCE / np.sqrt(count))


def channel_sizes(mixing: NDArray) -> NDArray:
    """The size of all sources together in each channel, to divide its unit out by."""
    return np.maximum(np.linalg.norm(mixing.astype(complex), axis=1), np.finfo(float).tiny)


def unreliable(reliabilities: NDArray, mixing: NDArray) -> str | None:
    """Names the sources that are not reliable, if the separation has failed."""
    shares = ((abs(mixing.T) / channel_sizes(mixing)) ** 2).mean(1)
    reliable = reliabilities > RELIABLE
    if reliable.all() or (
        len(reliable) > FEW and shares[reliabilities > PAIRED].sum() >= LEAST_POWER
    ):
        return None
    mixed = np.flatnonzero(~reliable)
    if len(mixed) > FEW:
        return f"{len(mixed)} of {len(reliable)} sources cannot be told apart"
    if len(mixed) > 1:
        return f"sources {text.listed(mixed)} cannot be told apart"
    return f"source {mixed[0]} cannot be told apart from the others"


def complaint(reliabilities: NDArray, mixing: NDArray, lagged: bool) -> str | None:
    """Says so if correlation matching has failed."""
    if not (names := unreliable(reliabilities, mixing)):
        return None
    why = "their spectra are alike too" if lagged else "no lags were used to compare their spectra"
    return (
        f"{names} and may still be mixed (see reliability_): their powers rise and fall "
        f"alike, if at all, and {why}. Sensor noise looks like this; otherwise record for longer, "
        "or use an adaptive separator if they are not Gaussian."
    )
