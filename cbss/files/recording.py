"""A recording that can be read again and again, in blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .._support import checks

BLOCK_VALUES = 2**20


@dataclass
class Recording:
    """`blocks(rows)` yields (rows, channels) arrays. `notes` tell the user what was assumed."""

    blocks: Callable[[int], Iterator[NDArray]]
    samples: int
    names: list[str]
    rate: float | None = None
    audio_format: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def channels(self) -> int:
        return len(self.names)

    @property
    def block_rows(self) -> int:
        return BLOCK_VALUES // self.channels

    def head(self, rows: int) -> NDArray:
        return next(self.blocks(rows))

    @classmethod
    def of(
        cls, x: NDArray, names: list[str] | None, rate: float | None, notes: list[str]
    ) -> "Recording":
        def blocks(rows: int) -> Iterator[NDArray]:
            return (x[start : start + rows] for start in range(0, len(x), rows))

        return cls(blocks, len(x), names or numbered(x.shape[1]), rate, notes=notes)


def numbered(channels: int) -> list[str]:
    return [f"channel {k}" for k in range(channels)]


def upright(values: NDArray, notes: list[str]) -> NDArray:
    """As (samples, channels). No recording has more channels than samples."""
    x = checks.numeric(values, "the array")
    if x.ndim not in (1, 2):
        raise ValueError(f"its shape is {x.shape}, not (samples, channels)")
    if x.ndim == 2 and x.shape[1] > max(len(x), 16):
        notes.append(f"Took the {len(x)} rows as channels.")
        return x.T
    return x[:, None] if x.ndim == 1 else np.asanyarray(x)
