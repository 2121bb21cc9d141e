"""Writes signals block by block, to files that appear only once they are whole."""

import csv
import dataclasses
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from .._support.extras import require
from .._support.storage import replacing, require_folder
from .levels import levelled
from .output import Output
from .recording import Recording

Sink = Iterator[Callable[[NDArray], object]]

AUDIO = (".wav", ".flac")
# Formats that hold a whole recording, with its units and annotations: the module and its extra.
WHOLE = {
    ".edf": ("edf_writing", "cli"),
    ".bdf": ("edf_writing", "cli"),
    ".fif": ("mne_formats", "mne"),
}


def _module(name: str, extra: str) -> ModuleType:
    return require(f"{__package__}.{name}", extra)


def keeps_everything(path: Path) -> bool:
    return path.suffix.lower() in WHOLE


def _one_signal(recording: Recording, k: int) -> Recording:
    return dataclasses.replace(recording, names=recording.names[k : k + 1])


def check(path: Path, recording: Recording, split: bool = False) -> None:
    """Refuses what can be known to fail before any work is done. Only the kind of the recording's
    samples matters, not their values."""
    suffix, is_complex = path.suffix.lower(), np.iscomplexobj(recording.head(1))
    require_folder(path)
    try:
        if suffix not in [*SINKS, *WHOLE]:
            raise ValueError(f"the output's extension must be one of {', '.join([*SINKS, *WHOLE])}")
        if suffix == ".cf32" and not is_complex:
            raise ValueError("it is for complex signals, and these are real")
        if suffix not in [*AUDIO, *WHOLE]:
            return
        if is_complex:
            raise ValueError("it cannot hold complex signals; write .npy, .cf32 or .csv")
        if not recording.rate:
            raise ValueError("it needs a sample rate; give --rate, or write .npy or .csv")
        if suffix in AUDIO:
            _module("audio", "cli").check(path, _one_signal(recording, 0) if split else recording)
        elif split:
            raise ValueError("it holds a whole recording; leave out --split")
        else:
            _module(*WHOLE[suffix]).check(path, recording)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _audio(path: Path, recording: Recording) -> Sink:
    return _module("audio", "cli").sink(path, recording)


@contextmanager
def _npy(path: Path, recording: Recording) -> Sink:
    dtype, shape = recording.head(1).dtype, (recording.samples, recording.channels)
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": dtype.str, "fortran_order": False, "shape": shape}
        )
        yield lambda block: file.write(np.ascontiguousarray(block, dtype).data)


@contextmanager
def _cf32(path: Path, recording: Recording) -> Sink:
    with open(path, "wb") as file:
        yield lambda block: file.write(np.ascontiguousarray(block, "<c8").data)


@contextmanager
def _csv(path: Path, recording: Recording) -> Sink:
    dtype = recording.head(1).dtype
    with open(path, "w", encoding="utf-8", newline="") as file:
        # A spreadsheet would run a name that starts like a formula.
        names = ["'" * name.lstrip().startswith(tuple("=+-@")) + name for name in recording.names]
        csv.writer(file, lineterminator="\n").writerow(names)
        real = "%.9g" if np.finfo(dtype).bits == 32 else "%.17g"
        number = f"{real}%+{real[1:]}j" if dtype.kind == "c" else real
        yield lambda block: np.savetxt(file, block, ",".join([number] * len(names)))


SINKS: dict[str, Callable] = {
    ".wav": _audio,
    ".flac": _audio,
    ".npy": _npy,
    ".csv": _csv,
    ".cf32": _cf32,
}


def write(paths: list[Path], output: Output) -> list[str]:
    """To one file, or to one for each signal. Returns notes for the user."""
    suffix, recording = paths[0].suffix.lower(), output.recording
    if suffix in WHOLE:
        with replacing(paths[0]) as temporary:
            return _module(*WHOLE[suffix]).write(temporary, output)

    notes: list[str] = []
    parts = [(recording, slice(None))]
    if len(paths) > 1:
        parts = [(_one_signal(recording, k), slice(k, k + 1)) for k in range(len(paths))]
    with ExitStack() as renames, ExitStack() as files:
        sinks = [
            files.enter_context(SINKS[suffix](renames.enter_context(replacing(path)), part))
            for path, (part, _) in zip(paths, parts)
        ]
        for block in levelled(output, notes) if suffix in AUDIO else output.read("writing"):
            for sink, (_, columns) in zip(sinks, parts):
                sink(block[:, columns])
    return notes
