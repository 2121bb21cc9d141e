"""WAV and FLAC, read from disk block by block."""

from collections.abc import Iterator
from pathlib import Path

import soundfile
from numpy.typing import NDArray

from .recording import Recording, numbered


def read(path: Path) -> Recording:
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"it cannot be decoded: {error.error_string}") from None
    dtype = "float64" if info.subtype in ("DOUBLE", "PCM_32") else "float32"

    def blocks(rows: int) -> Iterator[NDArray]:
        try:
            with soundfile.SoundFile(path) as file:
                while len(block := file.read(rows, dtype, always_2d=True)):
                    yield block
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{path} is damaged: {error.error_string}") from None

    return Recording(blocks, info.frames, numbered(info.channels), info.samplerate, info.subtype)
