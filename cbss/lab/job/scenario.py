"""What each trial of a sweep goes through, and what is measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..._support import checks
from .mixtures import Course, checked_mixtures
from .sources import Kind, Law, Modulated, find_law
from .study import Study


@dataclass(frozen=True, eq=False)
class Scenario:
    """The keyword arguments of `cbss.sweep`.

    mixing: a (sensors, sources) matrix, one for each trial, RandomMixing, Fading, Varying,
        Drift or Jump.
    sources: the name of a law or Modulated; a list with one for each source; or an array,
        (samples, sources) or (trials, samples, sources).
    samples: per trial; by default 2000, or all of an array.
    every: samples between the points at which the index is taken; by default a hundredth.
    dtype: the precision. Complex sources or mixtures make it complex.
    snr_db: adds white Gaussian noise, this far below the mean power at the sensors.
    adc_bits, adc_full_scale: round the input, and saturate it.
    coefficient_bits, coefficient_full_scale: likewise the adapted matrices, after every sample.
        By default that scale is made to fit the inverse of the mixture.
    separated_db: a trial counts as separated while its index per source is below this.
    quantiles, symbol_errors: also measure these; the latter gives bit errors too.
    powers: of the sources at the sensors; they scale the columns of the mixture.
    carrier_offsets: of the sources, in cycles a sample.
    """

    mixing: Any
    sources: Any = "binary"
    trials: int = 1000
    samples: int | None = None
    every: int | None = None
    seed: int = 0
    dtype: DTypeLike = "float64"
    snr_db: float | None = None
    adc_bits: int | None = None
    adc_full_scale: float = 4.0
    coefficient_bits: int | None = None
    coefficient_full_scale: float | None = None
    separated_db: float = -15.0
    quantiles: bool = False
    symbol_errors: bool = False
    powers: Any = None
    carrier_offsets: Any = None


def _given(sources: Any, trials: int) -> NDArray | None:
    first = sources[0] if isinstance(sources, list | tuple) and sources else sources
    if isinstance(first, str | Modulated):
        return None
    given = checks.numeric(sources, "sources")
    if given.ndim not in (2, 3) or (given.ndim == 3 and len(given) != trials):
        raise ValueError(
            f"sources must be (samples, N) or ({trials} trials, samples, N), not {given.shape}"
        )
    given = given.reshape(-1, *given.shape[-2:])
    if not np.isfinite(given).all():
        trial, sample, source = np.argwhere(~np.isfinite(given))[0]
        raise ValueError(f"source {source} is NaN or infinite at sample {sample} of trial {trial}")
    return given


def _laws(sources: Any, given: NDArray | None, n: int) -> tuple[Law, ...]:
    if given is not None:
        laws = [Law(Kind.GIVEN, parts=2 if given.dtype.kind == "c" else 1)] * given.shape[2]
    else:
        laws = list(
            map(find_law, [sources] * n if isinstance(sources, str | Modulated) else sources)
        )
    if len(laws) != n:
        raise ValueError(f"there are {len(laws)} sources, but mixing has {n} columns")
    return tuple(laws)


def _per_source(values: Any, name: str, n: int, least: float, most: float) -> list[float] | None:
    if values is None:
        return None
    if np.shape(values) != (n,):
        raise ValueError(f"{name} needs a number for each of {n} sources, not {values!r}")
    return [checks.number(value, name, least, most) for value in values]


def _received(course: Course, sensors: int, powers: NDArray) -> float:
    if course.knots is not None:
        return float(np.mean(abs(course.knots) ** 2, (0, 1), float).sum(0) @ powers)
    return sensors * (course.direct**2 + course.scattered**2) * float(powers.sum())


def sample_count(scenario: Scenario) -> int:
    given = _given(scenario.sources, checks.whole_number(scenario.trials, "trials", most=2**48))
    default, most = (2000, 2**48) if given is None else (given.shape[1],) * 2
    samples = default if scenario.samples is None else scenario.samples
    return checks.whole_number(samples, "samples", most=most)


def study_of(scenario: Scenario) -> Study:
    """Checks a scenario. The study has no separator and no cells yet."""
    trials = checks.whole_number(scenario.trials, "trials", most=2**48)
    given, samples = _given(scenario.sources, trials), sample_count(scenario)
    every = -(-samples // 100) if scenario.every is None else scenario.every
    mixtures, course = checked_mixtures(scenario.mixing, trials, samples)
    sensors, n = mixtures[0].matrices.shape[1:]
    laws = _laws(scenario.sources, given, n)
    if scenario.symbol_errors and not any(law.is_alphabet for law in laws):
        raise ValueError("symbol_errors needs PAM, PSK or QAM sources of steady power")
    levels = _per_source(scenario.powers, "powers", n, 1e-30, 1e30)
    offsets = _per_source(scenario.carrier_offsets, "carrier_offsets", n, -0.5, 0.5)

    dtype = np.dtype(scenario.dtype)
    checks.one_of(dtype, "dtype", checks.DTYPES)
    if offsets or any(m.parts == 2 for m in mixtures) or any(law.is_complex for law in laws):
        dtype = np.result_type(dtype, np.complex64)
    powers = np.ones(n)
    if given is not None:
        given = given[:, :samples].astype(dtype, order="C")
        powers = np.mean(abs(given) ** 2, (0, 1), float)
    real, knots = checks.real_dtype(dtype), course.knots
    return Study(
        method="",
        settings=np.empty(0),
        conditions=np.empty(0),
        laws=laws,
        powers=powers.astype(real),
        given=given,
        mixtures=tuple(m._replace(matrices=m.matrices.astype(dtype)) for m in mixtures),
        course=course._replace(knots=None if knots is None else knots.astype(dtype)),
        trials=range(trials),
        samples=samples,
        every=min(checks.whole_number(every, "every"), samples),
        seed=checks.whole_number(scenario.seed, "seed", 0, 2**64 - 1),
        separated=n * 10 ** (checks.number(scenario.separated_db, "separated_db", -300, 300) / 10),
        noisy=scenario.snr_db is not None,
        quantiles=bool(scenario.quantiles),
        symbol_errors=bool(scenario.symbol_errors),
        amplitudes=None if levels is None else np.sqrt(levels).astype(real),
        carriers=None
        if offsets is None
        else np.array([round(f * 2**64) % 2**64 for f in offsets], np.uint64),
        received=_received(course, sensors, powers * (levels or 1)),
    )
