"""Opens one file or several as a recording, by extension."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._support import checks
from .._support.extras import require
from .recording import Recording

READERS = {
    "audio.read": [".wav", ".flac"],
    "edf.read": [".edf", ".bdf"],
    "arrays.read_npy": [".npy"],
    "arrays.read_mat": [".mat"],
    "tables.read": [".csv", ".tsv", ".txt", ".dat"],
}


def read_file(path: Path, variable: str | None = None) -> Recording:
    suffix = path.suffix.lower()
    reader = next((name for name, suffixes in READERS.items() if suffix in suffixes), None)
    if reader is None:
        known = ", ".join(suffix for suffixes in READERS.values() for suffix in suffixes)
        raise ValueError(f"{path}: its extension must be one of {known}")
    module, function = reader.split(".")
    read = getattr(require(f"{__package__}.{module}", "cli"), function)
    try:
        if path.stat().st_size == 0:
            raise ValueError("it is empty")
        recording = read(path, variable) if suffix == ".mat" else read(path)
        checks.whole_number(recording.samples, "the number of samples")
        checks.whole_number(recording.channels, "the number of channels", most=checks.MAX_CHANNELS)
    except Exception as error:  # each library has its own for a damaged file
        raise ValueError(f"{path}: {error}") from None
    return recording


def read(paths: Sequence[Path], variable: str | None = None, cut: bool = False) -> Recording:
    """The files' channels side by side. With `cut`, longer files are cut to the shortest."""
    parts = [read_file(path, variable) for path in paths]
    if len(parts) == 1:
        return parts[0]
    for what, values in (
        ("sample rates", [p.rate for p in parts]),
        ("lengths", [] if cut else [p.samples for p in parts]),
    ):
        if len(set(values)) > 1:
            raise ValueError(
                f"the {what} differ: " + ", ".join(f"{p} has {v}" for p, v in zip(paths, values))
            )

    def blocks(rows: int) -> Iterator[NDArray]:
        for pieces in zip(*(part.blocks(rows) for part in parts)):
            shortest = min(map(len, pieces))
            yield np.hstack([piece[:shortest] for piece in pieces])

    names = [
        path.stem if part.channels == 1 else f"{path.stem} {name}"
        for path, part in zip(paths, parts)
        for name in part.names
    ]
    formats = {part.audio_format for part in parts}
    audio_format = None if None in formats else formats.pop() if len(formats) == 1 else "FLOAT"
    notes = [f"{path}: {note}" for path, part in zip(paths, parts) for note in part.notes]
    return Recording(
        blocks, min(part.samples for part in parts), names, parts[0].rate, audio_format, notes
    )
