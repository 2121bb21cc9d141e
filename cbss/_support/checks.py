"""Checks on what users pass in. Each error names its cause."""

import math
import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The reference reads these too, so they cannot come from _core; a test holds them equal.
DTYPES = tuple(map(np.dtype, ("float32", "float64", "complex64", "complex128")))
MAX_CHANNELS = 256


def working_dtype(dtype: np.dtype) -> np.dtype:
    """Single precision stays single; all else, integers too, is computed in double."""
    if dtype.kind == "c":
        return DTYPES[2 if dtype.itemsize == 8 else 3]
    return DTYPES[0 if dtype.kind == "f" and dtype.itemsize == 4 else 1]


def real_dtype(dtype: np.dtype) -> np.dtype:
    return np.finfo(dtype).dtype


def numeric(values: ArrayLike, name: str) -> NDArray:
    if type(values) is np.ndarray and values.dtype.kind in "fc":
        return values
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse; pass {name}.toarray()")
    if hasattr(values, "ch_names"):
        raise TypeError(
            f"{name} is MNE's {type(values).__name__}, and only fit, transform and clean take "
            "those, of Raw or Epochs; here pass a (samples, channels) array"
        )
    if np.any(getattr(values, "_mask", False)):
        raise ValueError(f"{name} has masked values; remove or fill them first")
    array = np.asarray(values)
    if array.dtype.kind in "biufc":
        return array
    if array.dtype.kind == "O":  # as from a DataFrame with nullable columns
        try:
            return array.astype(float)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} must hold numbers: {error}") from None
    raise TypeError(f"{name} must hold numbers, not {array.dtype}")


def signals(
    x: ArrayLike, channels: int | None = None, least: int = 2, most: int = MAX_CHANNELS
) -> NDArray:
    """`x` as a (samples, channels) array, not copied or converted."""
    array = numeric(x, "x")
    if array.ndim != 2:
        hint = "; for one sample pass x[None], for one channel x[:, None]" * (array.ndim == 1)
        raise ValueError(f"x must be (samples, channels), but has shape {array.shape}{hint}")
    rows, found = array.shape
    transposed = "; it looks transposed, try x.T"
    if channels is not None and found != channels:
        hint = transposed * (rows == channels)
        raise ValueError(f"x has {found} channels, but {channels} are expected{hint}")
    if found < least or (channels is None and found > most):
        hint = transposed * (least <= rows <= most)
        raise ValueError(f"x has {found} channels, outside {least} to {most}{hint}")
    return array


def enough_samples(x: NDArray, least: int, who: str = "") -> None:
    samples, channels = x.shape
    if samples < least:
        hint = "; if x is (channels, samples), pass x.T" * (2 <= samples < channels)
        who = who or f"{channels} channels need"
        raise ValueError(f"too few samples: x has {samples}, and {who} {least}{hint}")


def chunks(x: NDArray, values: int = 1 << 18) -> Iterator[slice]:
    """Slices of the rows of x that hold about `values` values each."""
    rows = max(1, values // x.shape[1])
    return (slice(start, start + rows) for start in range(0, len(x), rows))


def surely_finite(x: NDArray) -> bool:
    """A dot product finds NaN and infinity soonest, though it may also overflow."""
    values = x.ravel("K")
    return np.vdot(values, values).real < np.inf


def require_finite(x: NDArray, dtype: np.dtype | None = None, first_sample: int = 0) -> None:
    """Refuses NaN and infinity, and values that `dtype` cannot hold."""
    for rows in chunks(x):
        with np.errstate(over="ignore"):
            bad = ~np.isfinite(np.asarray(x[rows], dtype))
        if bad.any():
            sample, channel = np.argwhere(bad)[0]
            value = x[rows][sample, channel]
            what = f"{value}, too large for {dtype}," if np.isfinite(value) else value
            raise ValueError(
                f"x holds {str(what).replace('nan', 'NaN')} at sample "
                f"{first_sample + rows.start + sample}, channel {channel}; input must be finite"
            )


def _is_whole(value: Any) -> bool:
    number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return number and math.isfinite(value) and value == int(value)


def whole_number(value: Any, name: str, least: int = 1, most: int | None = None) -> int:
    """Accepts 1e6 as well as 1_000_000."""
    if type(value) is not int and not _is_whole(value):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if value < least or (most is not None and value > most):
        limit = f"at least {least}" if value < least else f"at most {most:,}"
        raise ValueError(f"{name} must be {limit}, not {value!r}")
    return int(value)


def number(value: Any, name: str, least: float = -math.inf, most: float = math.inf) -> float:
    if not (isinstance(value, float | int | numbers.Real) and math.isfinite(value)):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if not least <= float(value) <= most:
        limit = f"at least {least:g}" if float(value) < least else f"at most {most:g}"
        raise ValueError(f"{name} must be {limit}, not {value!r}")
    return float(value)


def one_of(value: Any, name: str, options: Any) -> None:
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
