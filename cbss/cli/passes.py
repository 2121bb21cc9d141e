"""Passes over a recording, with reading overlapped and progress shown."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._support import checks
from .._support.progress import with_progress
from ..files import writing
from ..files.recording import Recording


def read_through(recording: Recording, label: str) -> Iterator[NDArray]:
    def ahead() -> Iterator[NDArray]:
        blocks = recording.blocks(recording.block_rows)
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(next, blocks, None)
            while (block := coming.result()) is not None:
                coming = reader.submit(next, blocks, None)
                yield block

    seen = 0
    for block in with_progress(ahead(), -(-recording.samples // recording.block_rows), label):
        checks.require_finite(block, first_sample=seen)
        seen += len(block)
        yield block


def write_through(
    recording: Recording,
    change: Callable[[NDArray], NDArray],
    names: list[str],
    paths: list[Path],
    keep_balance: bool,
) -> None:
    """Writes the changed recording. Audio is brought to just under full scale: each signal by
    itself or, to `keep_balance`, all by one gain and only if the level needs it."""
    dtype = change(recording.head(1)).dtype
    layout = writing.Layout(
        recording.samples, names, dtype, recording.rate, recording.audio_format == "PCM_16"
    )
    blocks: Iterator[NDArray] = map(change, read_through(recording, "writing"))
    if writing.is_audio(paths[0]):
        peaks = writing.peaks(map(change, read_through(recording, "levelling")))
        if keep_balance:
            in_range = recording.audio_format and 0.05 <= peaks.max() < 1
            peaks[:] = writing.HEADROOM if in_range else peaks.max()
        gains = writing.HEADROOM / np.where(peaks > 0, peaks, 1)
        tiled = np.tile(gains.astype(dtype), (min(recording.block_rows, recording.samples), 1))
        blocks = (np.multiply(block, tiled[: len(block)], out=block) for block in blocks)
    writing.write(paths, layout, blocks)
