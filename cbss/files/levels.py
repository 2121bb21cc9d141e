"""Brings signals to the level of an audio file."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from .output import Output

HEADROOM = 0.95
TOO_QUIET = 0.05
GROUPS = 1024  # of samples in a block, whose peaks are kept
SPIKES = 64  # so many samples may be spikes,
SPIKE = 8  # if they are so many times larger than all others
GAPS = "Audio cannot hold gaps, so they are silent."


def _group_peaks(block: NDArray) -> NDArray:
    block = abs(block)
    while len(block) > GROUPS:  # folding is far quicker than reducing narrow columns
        half = len(block) // 2
        block = np.fmax(block[: len(block) - half], block[half:])
    return np.nan_to_num(block)


def _peaks(blocks: Iterable[NDArray]) -> tuple[NDArray, NDArray]:
    """The largest magnitude of each signal, and the largest that is no spike."""
    largest = None
    for peaks in map(_group_peaks, blocks):
        largest = np.sort(peaks if largest is None else np.vstack([largest, peaks]), 0)[-GROUPS:]
    assert largest is not None
    others = largest[-1 - len(largest) * SPIKES // GROUPS]
    usual = np.where((largest <= SPIKE * others) | (others == 0), largest, 0).max(0)
    return largest[-1], usual


def levelled(output: Output, notes: list[str]) -> Iterator[NDArray]:
    """Just under full scale: each signal by itself or, to keep their balance, all by one gain and
    only if the level needs it. Spikes are clipped, and gaps are silent."""
    recording = output.recording
    highest, peaks = _peaks(output.read("levelling"))
    if output.keep_balance:
        in_range = recording.audio_format and TOO_QUIET <= peaks.max() < 1
        peaks[:] = HEADROOM if in_range else peaks.max()
    gains = HEADROOM / np.where(peaks > 0, peaks, 1)
    if clips := (highest * gains > 1).any():
        notes.append("Clipped a few spikes, which would have left the rest nearly silent.")
    tiled = np.tile(gains, (min(recording.block_rows, recording.samples), 1))
    for block in output.read("writing"):
        scaled = block * tiled[: len(block)]
        has_gaps = np.isnan(scaled.sum())
        if has_gaps and GAPS not in notes:
            notes.append(GAPS)
        if clips or has_gaps:
            scaled = np.nan_to_num(scaled).clip(-1, 1)
        yield scaled
