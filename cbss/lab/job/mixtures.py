"""The mixtures of a sweep."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support import checks

MAX_SENSORS = 128
MAX_FADING_ENTRIES = 1024  # each takes 25 kB for its waves
MAX_CALLS = 10**6  # of a user's function of time
WIDEST_SPACING = 32  # samples between the knots of a fading
KNOTS_PER_CYCLE = 128  # at least, so that straight lines between them err by under -70 dB


@dataclass(frozen=True)
class RandomMixing:
    """A new mixture for each trial: U diag(s) V, scaled to unit mean power per sensor.

    Parameters
    ----------
    sources : int
    sensors : int, optional
        By default as many as sources.
    condition : float
        The s are uniform from 1 / `condition` to 1, so this only bounds the condition number.
    complex : bool
        U and V are uniformly random unitary matrices, not orthogonal ones.
    exact : bool
        The first and last s are those bounds, so every mixture has just that condition number.
    """

    sources: int
    sensors: int | None = None
    condition: float = 10
    complex: bool = False
    exact: bool = False


@dataclass(frozen=True)
class Fading:
    """Flat fading: independent complex entries with Jakes's spectrum, and unit power per sensor.

    Parameters
    ----------
    sources : int
    sensors : int, optional
        By default as many as sources.
    doppler : float
        The largest shift, in cycles a sample. With 0, each trial has one steady draw.
    k_factor : float
        The power of a steady direct path over that of the scattered ones: 0 is Rayleigh fading, and
        more is Rician. Its phase is random for each entry and trial.
    """

    sources: int
    sensors: int | None = None
    doppler: float = 1e-4
    k_factor: float = 0


@dataclass(frozen=True)
class Varying:
    """Your own A(t). It goes in a straight line from each matrix to the next.

    Parameters
    ----------
    matrices : array_like or callable
        (times, sensors, sources), or (trials, times, sensors, sources), or a function from a
        sample's number to a matrix.
    every : int
        Samples from one matrix to the next. The first is that of sample 0.
    """

    matrices: Any
    every: int = 1


@dataclass(frozen=True)
class Drift:
    """A mixture that goes from `before` to `after` in a straight line between two samples, by
    default the first and the last."""

    before: Any
    after: Any
    start: int = 0
    stop: int | None = None


@dataclass(frozen=True)
class Jump:
    """A mixture that is `before` for `at` samples, and `after` from then on."""

    before: Any
    after: Any
    at: int


class Mixture(NamedTuple):
    """Mirrors cbss_mixture."""

    matrices: NDArray  # (1 or trials, sensors, sources); none of them if they are to be drawn
    parts: int
    condition: float = 1
    exact: bool = False


class Course(NamedTuple):
    """How the mixture changes: by a drift between two, or from knot to knot."""

    drift: range = range(0)
    spacing: int = 0
    knots: NDArray | None = None  # (1 or trials, knots, sensors, sources); None if they fade
    doppler: float = 0.0  # in cycles from knot to knot
    direct: float = 0.0
    scattered: float = 0.0


def _sizes(mixing: RandomMixing | Fading) -> tuple[int, int]:
    sources = checks.whole_number(mixing.sources, "the number of sources", 2, MAX_SENSORS)
    return checks.whole_number(mixing.sensors or sources, "sensors", sources, MAX_SENSORS), sources


def _checked(mixing: Any, trials: int) -> Mixture:
    if isinstance(mixing, RandomMixing):
        condition = checks.number(mixing.condition, "condition", 1)
        parts = 2 if mixing.complex else 1
        return Mixture(np.empty((0, *_sizes(mixing))), parts, condition, bool(mixing.exact))
    if isinstance(mixing, Fading | Varying | Drift | Jump):
        raise ValueError("a Jump or Drift joins steady mixtures; for any other course use Varying")
    matrices = checks.numeric(mixing, "mixing")
    if matrices.ndim not in (2, 3) or not 2 <= matrices.shape[-1] <= matrices.shape[-2]:
        raise ValueError(
            "mixing must be (sensors, sources) or (trials, sensors, sources), with at least two "
            f"sources and no fewer sensors, not {matrices.shape}"
        )
    checks.whole_number(matrices.shape[-2], "the number of sensors", 2, MAX_SENSORS)
    if matrices.ndim == 3 and len(matrices) != trials:
        raise ValueError(
            f"mixing holds {len(matrices)} matrices for {trials} trials; if they follow each other "
            "in time, give Varying(matrices)"
        )
    if not np.isfinite(matrices).all():
        raise ValueError("mixing holds NaN or infinity; it must be finite")
    return Mixture(
        matrices.reshape(-1, *matrices.shape[-2:]), 2 if matrices.dtype.kind == "c" else 1
    )


def _fading(mixing: Fading) -> tuple[list[Mixture], Course]:
    sensors, sources = _sizes(mixing)
    checks.whole_number(sensors * sources, "sensors times sources", most=MAX_FADING_ENTRIES)
    doppler = checks.number(mixing.doppler, "doppler, in cycles a sample,", 0, 0.5)
    k = checks.number(mixing.k_factor, "k_factor", 0, 1e30)
    spacing = WIDEST_SPACING
    while spacing > 1 and doppler * spacing * KNOTS_PER_CYCLE > 1:
        spacing //= 2
    direct, scattered = (math.sqrt(power / (k + 1) / sources) for power in (k, 1))
    course = Course(range(0), spacing, None, doppler * spacing, direct, scattered)
    return [Mixture(np.empty((0, sensors, sources)), 2)], course


def _varying(mixing: Varying, trials: int, samples: int) -> tuple[list[Mixture], Course]:
    spacing = checks.whole_number(mixing.every, "the samples between matrices", most=2**48)
    knots = checks.numeric(mixing.matrices, "mixing")
    if knots.ndim not in (3, 4) or (knots.ndim == 4 and len(knots) != trials):
        raise ValueError(
            f"Varying takes (times, sensors, sources) or ({trials} trials, times, sensors, "
            f"sources), not {knots.shape}"
        )
    knots = knots.reshape(-1, *knots.shape[-3:])
    if knots.shape[1] * spacing < samples:
        raise ValueError(
            f"{knots.shape[1]} matrices, one every {spacing}, do not cover {samples} samples"
        )
    knots, count = knots[:, : samples // spacing + 2], len(knots)
    first = _checked(knots.reshape(-1, *knots.shape[2:]), count * knots.shape[1])
    return [first._replace(matrices=first.matrices[:0])], Course(range(0), spacing, knots)


def sampled(mixing: Any, samples: int) -> Any:
    """A function of time as the matrices that it gives, which can be saved and sent."""
    mixing = Varying(mixing) if callable(mixing) and not isinstance(mixing, type) else mixing
    if not (isinstance(mixing, Varying) and callable(mixing.matrices)):
        return mixing
    spacing = checks.whole_number(mixing.every, "the samples between matrices", most=2**48)
    times = range(0, samples + spacing - 1, spacing)
    if len(times) > MAX_CALLS:
        raise ValueError(f"that takes over {MAX_CALLS:,} matrices; raise `every` of Varying")
    return replace(mixing, matrices=np.array([mixing.matrices(t) for t in times]))


def checked_mixtures(mixing: Any, trials: int, samples: int) -> tuple[list[Mixture], Course]:
    """One mixture, or two if the first turns into the second. Beside knots it only has a shape."""
    if isinstance(mixing, Fading):
        return _fading(mixing)
    if isinstance(mixing, Varying):
        return _varying(mixing, trials, samples)
    if isinstance(mixing, Jump):
        start = stop = checks.whole_number(mixing.at, "the sample of the jump", most=2**48)
    elif isinstance(mixing, Drift):
        start = checks.whole_number(mixing.start, "the start of the drift", 0)
        stop = samples if mixing.stop is None else mixing.stop
        stop = checks.whole_number(stop, "the stop of the drift", start + 1, 2**48)
    else:
        return [_checked(mixing, trials)], Course()
    mixtures = [_checked(end, trials) for end in (mixing.before, mixing.after)]
    if mixtures[0].matrices.shape[1:] != mixtures[1].matrices.shape[1:]:
        raise ValueError("the mixtures before and after must have the same shape")
    return mixtures, Course(range(start, stop))
