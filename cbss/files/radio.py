"""Radio captures: SigMF, raw I/Q, and audio files that hold I and Q."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._support.extras import require
from .recording import Recording, numbered

PARTS: dict[str, np.dtype] = {".cf32": np.dtype("<f4"), ".ci16": np.dtype("<i2")}
FULL_SCALE = 2**15
ONE_ANTENNA = "Give one file for each antenna, or --antennas if it interleaves several."


def _paired(parts: NDArray) -> NDArray:
    """I and Q alternate along the last axis."""
    return np.ascontiguousarray(parts).view(np.result_type(parts, np.complex64))


def read_raw(path: Path, antennas: int = 1) -> Recording:
    part = PARTS[path.suffix.lower()]
    samples, rest = divmod(path.stat().st_size, 2 * antennas * part.itemsize)
    if rest:
        raise ValueError(
            f"it ends {rest} bytes into a sample of {antennas} antennas; "
            "it is cut short, or --antennas is wrong"
        )

    def blocks(rows: int) -> Iterator[NDArray]:
        with open(path, "rb") as file:
            while len(parts := np.fromfile(file, part, 2 * antennas * rows)):
                values = parts / np.float32(FULL_SCALE) if part.kind == "i" else parts
                yield _paired(values.reshape(-1, 2 * antennas))

    notes = [ONE_ANTENNA] * (antennas == 1)
    return Recording(blocks, samples, numbered(antennas), notes=notes)


def read_sigmf(path: Path) -> Recording:
    try:
        file = require("sigmf", "sigmf").sigmffile.fromfile(str(path), skip_checksum=True)
    except KeyError as error:
        raise ValueError(f"its metadata lack {error}") from None
    except ValueError as error:
        raise ValueError(f"its data are cut short, or do not fit its metadata: {error}") from None
    if not file.sample_count:
        raise ValueError("its data file is missing or empty")
    channels, samples = file.get_global_field("core:num_channels", 1), file.sample_count

    def blocks(rows: int) -> Iterator[NDArray]:
        for start in range(0, samples, rows):
            yield file.read_samples(start, min(rows, samples - start)).reshape(-1, channels)

    rate = file.get_global_field("core:sample_rate")
    files = [path.with_suffix(".sigmf-meta"), Path(file.data_file or path)]
    return Recording(blocks, samples, numbered(channels), rate, files=files)


def as_iq(recording: Recording) -> Recording:
    """Each pair of channels is the I and Q of one antenna."""
    if recording.audio_format is None:
        raise ValueError("--iq is for audio files")
    if recording.channels % 2:
        raise ValueError(f"--iq takes channels in pairs, but there are {recording.channels}")
    return dataclasses.replace(
        recording,
        blocks=lambda rows: map(_paired, recording.blocks(rows)),
        names=numbered(recording.channels // 2),
        audio_format=None,
    )
