"""A recording that can be read again and again, in blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support import checks, labels

BLOCK_VALUES = 2**20


class Annotation(NamedTuple):
    onset: float  # seconds from the first sample
    duration: float
    text: str


@dataclass
class Recording:
    """`blocks(rows)` yields (rows, channels) arrays, with NaN for gaps. `notes` tell the user what
    was assumed. The fields from `units` on are there if the file has them."""

    blocks: Callable[[int], Iterator[NDArray]]
    samples: int
    names: list[str]
    rate: float | None = None
    audio_format: str | None = None
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    is_named: bool = False  # the names come from inside one file

    units: list[str] = field(default_factory=list)
    aside: list[int] = field(default_factory=list)  # triggers and the like, not fitted by default
    thinned: list[int] = field(default_factory=list)  # those of them that the file holds faster
    annotations: list[Annotation] = field(default_factory=list)
    start: datetime | None = None
    original: Any = None  # its EdfFile or MNE Raw, from which a writer keeps all else

    @property
    def channels(self) -> int:
        return len(self.names)

    @property
    def block_rows(self) -> int:
        return BLOCK_VALUES // self.channels

    @property
    def may_have_gaps(self) -> bool:
        return not (self.audio_format or "").startswith("PCM")

    def refuse_to_thin(self) -> None:
        if self.thinned:
            raise ValueError(
                f"it would lose samples of {labels.some([self.names[k] for k in self.thinned])}, "
                "which are faster than the fitted channels; write the input's own format"
            )

    def head(self, rows: int) -> NDArray:
        return next(self.blocks(rows))

    def bad_spans(self) -> list[tuple[int, int]]:
        """Samples that are annotated as bad, as MNE takes it. An empty span marks a break."""
        rate = self.rate or 1
        return [
            (round(onset * rate), round((onset + duration) * rate))
            for onset, duration, text in self.annotations
            if text.lower().startswith("bad")
        ]

    @classmethod
    def of(
        cls, x: NDArray, names: list[str] | None, rate: float | None, notes: list[str]
    ) -> "Recording":
        def blocks(rows: int) -> Iterator[NDArray]:
            return (x[start : start + rows] for start in range(0, len(x), rows))

        return cls(
            blocks, len(x), names or numbered(x.shape[1]), rate, None, notes, [], bool(names)
        )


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


def in_rows(pieces: Iterator[NDArray], rows: int) -> Iterator[NDArray]:
    """The same samples, in blocks of so many rows and a rest."""
    held: list[NDArray] = []
    for piece in pieces:
        held.append(piece)
        if sum(map(len, held)) >= rows:
            whole = np.concatenate(held) if len(held) > 1 else piece
            end = len(whole) // rows * rows
            yield from np.split(whole[:end], end // rows)
            held = [whole[end:]] if end < len(whole) else []
    if held:
        yield np.concatenate(held)
