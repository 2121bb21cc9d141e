"""Passes over a recording, with reading overlapped and progress shown."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from .._support.progress import with_progress
from ..files.output import Output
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
        seen += len(block)
        yield block
    if seen != recording.samples:
        raise ValueError(f"the input ended after {seen:,} of {recording.samples:,} samples")


def changed(
    recording: Recording,
    change: Callable[[NDArray], NDArray],
    channels: list[int],
    keep_balance: bool,
    **differences: Any,
) -> Output:
    """The recording with `change` made to each block, which alters those channels."""
    result = replace(recording, blocks=lambda n: map(change, recording.blocks(n)), **differences)
    return Output(
        result, lambda label: map(change, read_through(recording, label)), channels, keep_balance
    )
