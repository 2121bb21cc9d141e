"""Writes EDF and BDF, a few records at a time.

A cleaned file of the input's format is a copy of it, in which only the cleaned signals change.
"""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support import units
from .edf_file import BDF_VERSION, BLOCK, PIECE_BYTES, SIGNAL_FIELDS, EdfFile, Header
from .output import Output
from .recording import Annotation, Recording, in_rows

NUMBER_WIDTH = 8
MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]


def _sample_bytes(path: Path) -> int:
    return 3 if path.suffix.lower() == ".bdf" else 2


def is_copy(path: Path, recording: Recording) -> bool:
    original = recording.original
    return isinstance(original, EdfFile) and original.header.sample_bytes == _sample_bytes(path)


def check(path: Path, recording: Recording) -> None:
    if is_copy(path, recording):
        return
    recording.refuse_to_thin()
    for field, texts in ("label", recording.names), ("unit", recording.units):
        for text in texts:
            if len(text) > SIGNAL_FIELDS[field] or not all(" " <= c <= "ÿ" for c in text):
                raise ValueError(
                    f"EDF cannot hold the {field} {text!r}: it takes up to "
                    f"{SIGNAL_FIELDS[field]} Latin characters; write .fif"
                )


def _outward(value: float, direction: int) -> str:
    """The nearest number on that side of `value` that fits a field."""
    for digits in range(NUMBER_WIDTH, 0, -1):
        step = 10.0 ** (math.floor(math.log10(abs(value) or 1)) + 1 - digits)
        text = f"{direction * math.ceil(direction * value / step) * step:.{digits}g}"
        if len(text) <= NUMBER_WIDTH:
            return text
    raise ValueError(f"EDF cannot hold the value {value}")


def _timed(onset: float, duration: float = 0, text: str = "") -> bytes:
    length = f"\x15{duration:.6f}" if duration else ""
    clean = text.translate(dict.fromkeys(map(ord, "\0\x14\x15"), " "))
    return f"{onset:+.6f}{length}\x14{clean}\x14\0".encode()


def _annotation_records(recording: Recording, records: int, duration: float) -> list[bytes]:
    """Each begins with its own time. An annotation may stand in any record."""
    offset = recording.start.microsecond / 1e6 if recording.start else 0
    texts = [_timed(offset + k * duration) for k in range(records)]
    for k, (onset, length, text) in enumerate(sorted(recording.annotations)):
        texts[k * records // len(recording.annotations)] += _timed(offset + onset, length, text)
    return texts


def _new_file(
    path: Path, recording: Recording, notes: list[str]
) -> tuple[Header, Iterator[NDArray]]:
    """The header and the records, with the annotations but no signals yet."""
    rate, width = recording.rate or 1, _sample_bytes(path)
    per_record = max(round(rate), 1)
    duration = f"{per_record / rate:.6f}"[:NUMBER_WIDTH].rstrip("0").rstrip(".")
    records = math.ceil(recording.samples / per_record)
    if padding := records * per_record - recording.samples:
        notes.append(f"EDF holds whole records, so {padding} samples marked as bad were added.")
        added = Annotation(recording.samples / rate, padding / rate, "BAD_ACQ_SKIP")
        recording = replace(recording, annotations=[*recording.annotations, added])
    texts = _annotation_records(recording, records, float(duration))
    text_samples = math.ceil(max(map(len, texts)) / width)

    kind, start, count = path.suffix[1:].upper(), recording.start, recording.channels + 1
    day = f"{start.day:02}-{MONTHS[start.month - 1]}-{start.year}" if start else "X"
    file = {
        "version": BDF_VERSION if width == 3 else "0",
        "patient": "X X X X",
        "recording": f"Startdate {day} X X X",
        "date": f"{start:%d.%m.%y}" if start else "01.01.85",
        "time": f"{start:%H.%M.%S}" if start else "00.00.00",
        "header_bytes": str(BLOCK * (count + 1)),
        "kind": f"{kind}+C",
        "records": str(records),
        "duration": duration,
        "signals": str(count),
    }
    if isinstance(original := recording.original, EdfFile):
        file |= {
            name: original.header.file[name] for name in ("patient", "recording", "date", "time")
        }
    elif original is not None:
        bad = "".join(f", such as {name}" for name in original.info["bads"][:1])
        notes.append(f"{kind} holds no types or positions of channels, nor which are bad{bad}.")
    top = 2 ** (8 * width - 1)
    signals = {name: [""] * count for name in SIGNAL_FIELDS} | {
        "label": [*recording.names, f"{kind} Annotations"],
        "unit": [*(recording.units or [""] * recording.channels), ""],
        "samples": [str(per_record)] * recording.channels + [str(text_samples)],
    }
    for scale in "physical", "digital":
        signals[f"{scale}_min"], signals[f"{scale}_max"] = (
            [str(-top)] * count,
            [str(top - 1)] * count,
        )
    header = Header(file, signals)

    def pieces() -> Iterator[NDArray]:
        place = header.places[-1]
        step = max(1, PIECE_BYTES // place.stop)
        for first in range(0, records, step):
            some = np.array(texts[first : first + step], f"S{place.stop - place.start}")
            piece = np.zeros((len(some), place.stop), np.uint8)
            piece[:, place] = some.view(np.uint8).reshape(len(some), -1)
            yield piece

    return header, pieces()


class Survey(NamedTuple):
    least: NDArray  # for each channel
    most: NDArray
    whole: NDArray  # all its values are whole numbers
    gaps: NDArray  # (gaps, 2): the first sample of each, and the first after it


def _survey(blocks: Iterator[NDArray]) -> Survey:
    found, holed = [], []
    for block in blocks:
        whole = block[0] == block[0].round()
        whole[whole] = (block[:, whole] == block[:, whole].round()).all(0)
        found.append((np.fmin.reduce(block), np.fmax.reduce(block), whole))
        holed.append(np.isnan(block.sum(1)))
    least, most, whole = map(np.array, zip(*found))
    edges = np.flatnonzero(np.diff(np.concatenate([[False], *holed, [False]])))
    extremes = np.nan_to_num([np.fmin.reduce(least), np.fmax.reduce(most)])
    return Survey(extremes[0], extremes[1], np.logical_and.reduce(whole), edges.reshape(-1, 2))


def _range(header: Header, signal: int, scale: str) -> tuple[float, float]:
    return float(header.signals[f"{scale}_min"][signal]), float(
        header.signals[f"{scale}_max"][signal]
    )


def _set_range(header: Header, signal: int, least: float, most: float) -> None:
    header.signals["physical_min"][signal] = _outward(least, -1)
    header.signals["physical_max"][signal] = _outward(most if most > least else least + 1, 1)


def _encoded(values: NDArray, header: Header, signal: int, records: int) -> NDArray:
    """(records, bytes). A gap is written as zero, and a last record is filled up."""
    (low, high), (bottom, top) = (_range(header, signal, s) for s in ("physical", "digital"))
    digital = (np.nan_to_num(values) - low) * ((top - bottom) / (high - low)) + bottom
    digital = np.rint(digital).clip(bottom, top).astype("<i4")
    if missing := records * int(header.signals["samples"][signal]) - len(digital):
        digital = np.pad(digital, (0, missing), "edge")
    return digital.view(np.uint8).reshape(-1, 4)[:, : header.sample_bytes].reshape(records, -1)


def write(path: Path, output: Output) -> list[str]:
    recording, notes = output.recording, []
    least, most, whole, gaps = _survey(output.read("measuring"))
    if len(gaps):
        notes.append("EDF cannot hold gaps, so they are zeros, annotated as BAD_gap.")
        times = gaps / (recording.rate or 1)
        marks = [Annotation(start, stop - start, "BAD_gap") for start, stop in times]
        recording = replace(recording, annotations=recording.annotations + marks)
    factors = np.ones(recording.channels)
    if is_copy(path, recording):
        header, pieces = copy.deepcopy(recording.original.header), recording.original.pieces()
        signals = {column: header.ordinary[column] for column in output.changed}
        for column, signal in signals.items():
            low, high = sorted(_range(header, signal, "physical"))
            if least[column] < low or most[column] > high:
                _set_range(header, signal, min(low, least[column]), max(high, most[column]))
    else:
        header, pieces = _new_file(path, recording, notes)
        signals = {column: column for column in range(recording.channels)}
        for k, unit in enumerate(recording.units):
            if unit == "V":  # too large for the digits of the header
                header.signals["unit"][k], factors[k] = "uV", 1 / units.in_base_unit("uV")[0]
        for k in signals:
            low, high = _range(header, k, "digital")
            if not (whole[k] and factors[k] == 1 and most[k] - least[k] <= high - low):
                _set_range(header, k, least[k] * factors[k], most[k] * factors[k])
            elif least[k] < low or most[k] > high:  # one step to a code keeps triggers exact
                _set_range(header, k, least[k], least[k] + high - low)

    per_record = int(header.signals["samples"][next(iter(signals.values()))])
    rows = max(1, PIECE_BYTES // header.places[-1].stop) * per_record
    with open(path, "wb") as file:
        file.write(header.encoded(math.ceil(recording.samples / per_record)))
        for piece, block in zip(pieces, in_rows(output.read("writing"), rows), strict=True):
            for column, signal in signals.items():
                values = block[:, column] * factors[column]
                piece[:, header.places[signal]] = _encoded(values, header, signal, len(piece))
            file.write(piece.data)
    return notes
