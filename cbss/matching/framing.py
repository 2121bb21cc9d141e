"""How a recording is cut into frames."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks

MAX_LAGS = 1024
MAX_VALUES = 2**30  # frames x lags x channels^2


def checked_lags(lags: Iterable[int]) -> list[int]:
    if (
        not np.iterable(lags)
        or not 1 <= len(lags := list(itertools.islice(lags, MAX_LAGS + 1))) <= MAX_LAGS
    ):
        raise ValueError(f"lags must be a list of 1 to {MAX_LAGS} lags, such as [0, 1, 2]")
    return [checks.whole_number(lag, "a lag", 0) for lag in lags]


class Framing(NamedTuple):
    length: int
    hop: int
    lags: list[int]

    @classmethod
    def checked(cls, frame_length: int, hop: int | None, lags: Iterable[int] | None) -> "Framing":
        length = checks.whole_number(frame_length, "frame_length")
        lags = [0] if lags is None else checked_lags(lags)
        if max(lags) >= length:
            raise ValueError(f"a lag of {max(lags)} does not fit in frames of {length} samples")
        return cls(length, length if hop is None else checks.whole_number(hop, "hop"), lags)

    def count(self, samples: int) -> int:
        return max(0, (samples - self.length) // self.hop + 1)

    def span(self, frames: range) -> slice:
        return slice(frames.start * self.hop, (frames.stop - 1) * self.hop + self.length)


def checked_origin(mean: ArrayLike | None, channels: int, dtype: np.dtype) -> NDArray:
    origin = np.zeros(channels) if mean is None else checks.numeric(mean, "mean")
    if origin.shape != (channels,) or not np.isfinite(origin).all():
        raise ValueError(f"mean must be {channels} finite numbers, one for each channel")
    return origin.astype(dtype, casting="same_kind")
