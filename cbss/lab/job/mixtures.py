"""The mixtures of a sweep."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support import checks

MAX_SENSORS = 128


@dataclass(frozen=True)
class RandomMixing:
    """A new mixture for each trial: U diag(s) V, with U and V uniformly random and s uniform from
    1 / `condition` to 1, scaled to unit mean power per sensor."""

    sources: int
    sensors: int | None = None
    condition: float = 10
    complex: bool = False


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


def _checked(mixing: Any, trials: int) -> Mixture:
    if isinstance(mixing, RandomMixing):
        sources = checks.whole_number(mixing.sources, "the number of sources", 2, MAX_SENSORS)
        sensors = checks.whole_number(mixing.sensors or sources, "sensors", sources, MAX_SENSORS)
        condition = checks.number(mixing.condition, "condition", 1)
        return Mixture(np.empty((0, sensors, sources)), 2 if mixing.complex else 1, condition)
    matrices = checks.numeric(mixing, "mixing")
    if matrices.ndim not in (2, 3) or not 2 <= matrices.shape[-1] <= matrices.shape[-2]:
        raise ValueError(
            "mixing must be (sensors, sources) or (trials, sensors, sources), with at least two "
            f"sources and no fewer sensors, not {matrices.shape}"
        )
    checks.whole_number(matrices.shape[-2], "the number of sensors", 2, MAX_SENSORS)
    if matrices.ndim == 3 and len(matrices) != trials:
        raise ValueError(f"mixing holds {len(matrices)} matrices for {trials} trials")
    if not np.isfinite(matrices).all():
        raise ValueError("mixing holds NaN or infinity; it must be finite")
    return Mixture(
        matrices.reshape(-1, *matrices.shape[-2:]), 2 if matrices.dtype.kind == "c" else 1
    )


def checked_mixtures(mixing: Any, trials: int, samples: int) -> tuple[list[Mixture], range]:
    """One mixture, or two and the samples over which the first turns into the second."""
    if isinstance(mixing, Jump):
        start = stop = checks.whole_number(mixing.at, "the sample of the jump", most=2**48)
    elif isinstance(mixing, Drift):
        start = checks.whole_number(mixing.start, "the start of the drift", 0)
        stop = samples if mixing.stop is None else mixing.stop
        stop = checks.whole_number(stop, "the stop of the drift", start + 1, 2**48)
    else:
        return [_checked(mixing, trials)], range(0)
    mixtures = [_checked(end, trials) for end in (mixing.before, mixing.after)]
    if mixtures[0].matrices.shape[1:] != mixtures[1].matrices.shape[1:]:
        raise ValueError("the mixtures before and after must have the same shape")
    return mixtures, range(start, stop)
