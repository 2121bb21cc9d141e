"""Opens one file or several as a recording, by extension."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support import checks
from .._support.extras import require
from . import arrays, radio
from .recording import Recording

MOST_CHANNELS = 4096
TABLES = (".csv", ".tsv", ".txt", ".dat")
MNE = (".fif", ".fif.gz", ".vhdr", ".set")
SIGMF = (".sigmf-meta", ".sigmf-data", ".sigmf")
# Files that only hold the samples, and the one to give instead.
COMPANIONS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}


class Options(NamedTuple):
    """What a file may leave open. `wanted` is the names or numbers of the channels to fit."""

    variable: str | None = None
    header: bool | None = None
    decimal: str | None = None
    antennas: int = 1
    iq: bool = False
    wanted: Sequence[str] = ()


DEFAULTS = Options()


def _open(path: Path, options: Options) -> Recording:
    name, suffix = path.name.lower(), path.suffix.lower()
    if suffix in TABLES:
        tables = require(f"{__package__}.tables", "cli")
        return tables.read(path, options.header, options.decimal, options.wanted)
    if suffix in (".edf", ".bdf"):
        return require(f"{__package__}.edf", "cli").read(path, options.wanted)
    if name.endswith(MNE):
        return require(f"{__package__}.mne_formats", "mne").read(path)
    if suffix == ".npy":
        return arrays.read_npy(path)
    if suffix == ".mat":
        return arrays.read_mat(path, options.variable)
    if suffix in SIGMF:
        return radio.read_sigmf(path)
    if suffix in radio.PARTS:
        return radio.read_raw(path, options.antennas)
    if suffix in COMPANIONS:
        raise ValueError(f"give the {COMPANIONS[suffix]} file that belongs to it")
    audio = require(f"{__package__}.audio", "cli")
    try:
        return audio.read(path)
    except ValueError as error:
        if suffix in (".wav", ".flac"):
            raise
        others = ", ".join([".edf", ".bdf", *MNE, ".npy", ".mat", *TABLES, *SIGMF, *radio.PARTS])
        raise ValueError(f"as audio, {error} The other extensions are {others}") from None


def read_file(path: Path, options: Options = DEFAULTS) -> Recording:
    try:
        if path.stat().st_size == 0:
            raise ValueError("it is empty")
        recording = _open(path, options)
        recording = radio.as_iq(recording) if options.iq else recording
        checks.whole_number(recording.samples, "the number of samples")
        checks.whole_number(recording.channels, "the number of channels", most=MOST_CHANNELS)
    except Exception as error:  # each library has its own for a damaged file
        raise ValueError(f"{path}: {error}") from None
    recording.files.insert(0, path)
    return recording


def read(paths: Sequence[Path], options: Options = DEFAULTS, cut: bool = False) -> Recording:
    """The files' channels side by side. With `cut`, longer files are cut to the shortest."""
    if len(paths) == 1:
        return read_file(paths[0], options)
    parts = [read_file(path, options._replace(wanted=())) for path in paths]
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

    formats = {part.audio_format for part in parts}
    audio_format = None if None in formats else formats.pop() if len(formats) == 1 else "FLOAT"
    joined = Recording(blocks, min(p.samples for p in parts), [], parts[0].rate, audio_format)
    for path, part in zip(paths, parts):
        joined.aside += [joined.channels + k for k in part.aside]
        joined.thinned += [joined.channels + k for k in part.thinned]
        joined.names += (
            [f"{path.stem} {n}" for n in part.names] if part.channels > 1 else [path.stem]
        )
        joined.units += part.units or [""] * part.channels
        joined.notes += [f"{path}: {note}" for note in part.notes if note != radio.ONE_ANTENNA]
        joined.files += part.files
        joined.annotations += [a for a in part.annotations if a not in joined.annotations]
    return joined
