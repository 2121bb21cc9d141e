"""Whatever libsndfile reads, and WAV and FLAC out, block by block."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from .recording import Recording, numbered

UNKNOWN_LENGTH = 2**62  # libsndfile gives its largest count
LONGEST_WAV = 2**32 - 2**20  # bytes of samples
MOST_IN_FLAC = 8


def read(path: Path) -> Recording:
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"it cannot be decoded: {error.error_string}") from None
    if info.frames > UNKNOWN_LENGTH:
        raise ValueError(
            "it does not state its length, as when it was encoded into a pipe; encode it again "
            "into a file"
        )
    dtype = "float64" if info.subtype in ("DOUBLE", "PCM_32") else "float32"

    def blocks(rows: int) -> Iterator[NDArray]:
        try:
            with soundfile.SoundFile(path) as file:
                while len(block := file.read(rows, dtype, always_2d=True)):
                    yield block
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{path} is damaged: {error.error_string}") from None

    # That of an MP3 may be an estimate.
    samples = sum(map(len, blocks(2**16))) if info.format == "MP3" else info.frames
    return Recording(blocks, samples, numbered(info.channels), info.samplerate, info.subtype)


def _opened(target: Path | io.BytesIO, path: Path, recording: Recording) -> soundfile.SoundFile:
    sixteen_bit = recording.audio_format == "PCM_16"
    if path.suffix.lower() == ".flac":
        container, subtype = "FLAC", "PCM_16" if sixteen_bit else "PCM_24"
    else:
        subtype, size = ("PCM_16", 2) if sixteen_bit else ("FLOAT", 4)
        fits = recording.samples * recording.channels * size < LONGEST_WAV
        container = "WAV" if fits else "RF64"
    rate = round(recording.rate or 0)
    return soundfile.SoundFile(target, "w", rate, recording.channels, subtype, format=container)


def check(path: Path, recording: Recording) -> None:
    """libsndfile knows its own limits, so one sample is tried."""
    if path.suffix.lower() == ".flac" and recording.channels > MOST_IN_FLAC:
        raise ValueError(
            f"FLAC holds at most {MOST_IN_FLAC} channels, not {recording.channels}; "
            "give --split, or fewer --sources"
        )
    try:
        with _opened(io.BytesIO(), path, recording) as file:
            file.write(np.zeros((1, recording.channels)))
    except (soundfile.LibsndfileError, OverflowError, AssertionError):
        raise ValueError(
            f"this format cannot hold {recording.channels} channels at {recording.rate:g} Hz; "
            "write .npy"
        ) from None


@contextmanager
def sink(path: Path, recording: Recording) -> Iterator[Callable[[NDArray], object]]:
    try:
        with _opened(path, path, recording) as file:
            yield file.write
        # libsndfile does not report what fails as it closes a file.
        if len(soundfile.read(path, start=recording.samples - 1)[0]) != 1:
            raise OSError("cannot write the audio to its end; is the disk full?")
    except (soundfile.LibsndfileError, AssertionError) as error:  # the latter for a short write
        raise OSError(f"cannot write the audio; is the disk full? {error}".rstrip()) from None
