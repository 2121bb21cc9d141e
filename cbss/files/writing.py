"""Writes signals block by block, to files that appear only once they are whole."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.extras import require
from .._support.storage import replacing

AUDIO = (".wav", ".flac")
HEADROOM = 0.95
Sink = Iterator[Callable[[NDArray], object]]


class Layout(NamedTuple):
    samples: int
    names: list[str]
    dtype: np.dtype
    rate: float | None
    sixteen_bit: bool


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO


def check(path: Path, rate: float | None, is_complex: bool) -> None:
    """Refuses what can be known to fail before any work is done."""
    if path.suffix.lower() not in SINKS:
        raise ValueError(f"{path}: the output's extension must be one of {', '.join(SINKS)}")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if is_audio(path) and is_complex:
        raise ValueError(f"{path}: audio cannot hold complex signals; write .npy or .csv")
    if is_audio(path) and not 1 <= (rate or 0) < 2**31:
        raise ValueError(f"{path}: audio needs a sample rate; give --rate, or write .npy or .csv")


@contextmanager
def _audio(path: Path, layout: Layout) -> Sink:
    soundfile, channels = require("soundfile", "cli"), len(layout.names)
    if path.suffix.lower() == ".flac":
        if channels > 8:
            raise ValueError(f"FLAC holds at most 8 channels, not {channels}; give --split")
        container, subtype = "FLAC", "PCM_16" if layout.sixteen_bit else "PCM_24"
    else:
        subtype, size = ("PCM_16", 2) if layout.sixteen_bit else ("FLOAT", 4)
        container = "WAV" if layout.samples * channels * size < 2**32 - 2**20 else "RF64"
    try:
        with soundfile.SoundFile(
            path, "w", round(layout.rate or 0), channels, subtype, format=container
        ) as file:
            yield file.write
    except (soundfile.LibsndfileError, AssertionError) as error:  # the latter for a short write
        raise OSError(f"cannot write the audio: {str(error) or 'is the disk full?'}") from None


@contextmanager
def _npy(path: Path, layout: Layout) -> Sink:
    shape = layout.samples, len(layout.names)
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": layout.dtype.str, "fortran_order": False, "shape": shape}
        )
        yield lambda block: file.write(np.ascontiguousarray(block, layout.dtype).data)


@contextmanager
def _csv(path: Path, layout: Layout) -> Sink:
    with open(path, "w", encoding="utf-8", newline="") as file:
        # A spreadsheet would run a name that starts like a formula.
        names = ["'" * name.lstrip().startswith(tuple("=+-@")) + name for name in layout.names]
        csv.writer(file, lineterminator="\n").writerow(names)
        real = "%.9g" if np.finfo(layout.dtype).bits == 32 else "%.17g"
        number = f"{real}%+{real[1:]}j" if layout.dtype.kind == "c" else real
        yield lambda block: np.savetxt(file, block, ",".join([number] * len(names)))


SINKS = {".wav": _audio, ".flac": _audio, ".npy": _npy, ".csv": _csv}


def write(paths: list[Path], layout: Layout, blocks: Iterable[NDArray]) -> None:
    """To one file, or to one for each signal."""
    columns = [slice(None)] if len(paths) == 1 else [slice(k, k + 1) for k in range(len(paths))]
    with ExitStack() as renames, ExitStack() as files:
        sinks = [
            files.enter_context(
                SINKS[path.suffix.lower()](
                    renames.enter_context(replacing(path)), layout._replace(names=layout.names[own])
                )
            )
            for path, own in zip(paths, columns)
        ]
        written = 0
        for block in blocks:
            written += len(block)
            for sink, own in zip(sinks, columns):
                sink(block[:, own])
        if written != layout.samples:
            raise ValueError(f"the input ended after {written} of its {layout.samples} samples")


def peaks(blocks: Iterable[NDArray]) -> NDArray:
    """The largest magnitude of each signal."""
    found = []
    for block in blocks:
        while len(block) > 64:  # folding is far quicker than reducing narrow columns
            half = len(block) // 2
            block = np.maximum(abs(block[: len(block) - half]), abs(block[half:]))
        found.append(abs(block).max(0))
    return np.max(found, 0)
