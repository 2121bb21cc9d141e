"""An EDF or BDF file, a few records at a time. edfio decodes them, so any length fits in memory."""

import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import edfio
import numpy as np
from numpy.typing import NDArray

from .recording import Annotation

BLOCK = 256  # bytes of header for the file, and for each signal
PIECE_BYTES = 2**21

# The fields of the header and their widths. One of a signal stands once for each signal in turn.
FILE_FIELDS = {
    "version": 8, "patient": 80, "recording": 80, "date": 8, "time": 8, "header_bytes": 8,
    "kind": 44, "records": 8, "duration": 8, "signals": 4,
}  # fmt: skip
SIGNAL_FIELDS = {
    "label": 16, "transducer": 80, "unit": 8, "physical_min": 8, "physical_max": 8,
    "digital_min": 8, "digital_max": 8, "filters": 80, "samples": 8, "reserved": 32,
}  # fmt: skip
BDF_VERSION = "\xffBIOSEMI"
ANNOTATION_LABELS = ("EDF Annotations", "BDF Annotations")

# An onset, perhaps a duration, and texts.
TIMED_TEXTS = re.compile(rb"([-+][\d.]+)(?:\x15([\d.]+))?\x14([^\0]*)\0")


class Header:
    """The fields as text. Those of the signals are lists."""

    def __init__(self, file: dict[str, str], signals: dict[str, list[str]]) -> None:
        self.file, self.signals = file, signals

    @classmethod
    def read(cls, path: Path) -> "Header":
        with open(path, "rb") as stream:

            def field(width: int) -> str:
                return stream.read(width).decode("latin-1").rstrip()

            file = {name: field(width) for name, width in FILE_FIELDS.items()}
            if file["version"] not in ("0", BDF_VERSION) or not file["signals"].strip().isdigit():
                raise ValueError("it has no EDF or BDF header")
            count = range(int(file["signals"]))
            signals = {name: [field(width) for _ in count] for name, width in SIGNAL_FIELDS.items()}
        if not all(text.strip().isdigit() for text in signals["samples"]):
            raise ValueError("its header is cut short or damaged")
        return cls(file, signals)

    def encoded(self, records: int) -> bytes:
        file = self.file | {"records": str(records)}
        cells = [file[name].ljust(width) for name, width in FILE_FIELDS.items()]
        for name, width in SIGNAL_FIELDS.items():
            cells += [text.ljust(width) for text in self.signals[name]]
        return "".join(cells).encode("latin-1")

    @property
    def sample_bytes(self) -> int:
        return 3 if self.file["version"] == BDF_VERSION else 2

    @cached_property
    def places(self) -> list[slice]:
        """Each signal's bytes in a record."""
        ends = np.cumsum([0, *map(int, self.signals["samples"])]) * self.sample_bytes
        return list(map(slice, ends[:-1].tolist(), ends[1:].tolist()))

    @property
    def ordinary(self) -> list[int]:
        """The signals that are no annotations."""
        labels = self.signals["label"]
        return [k for k, label in enumerate(labels) if label not in ANNOTATION_LABELS]


class EdfFile:
    def __init__(self, path: Path) -> None:
        self.path, self.header = path, Header.read(path)
        if not self.header.ordinary:
            raise ValueError("it holds no signals")
        self.record_bytes = self.header.places[-1].stop
        self.start = BLOCK * (1 + len(self.header.places))
        self.records = (path.stat().st_size - self.start) // self.record_bytes
        if self.records < 1:
            raise ValueError("it holds no whole record")
        self.duration = float(self.header.file["duration"])

    def pieces(self) -> Iterator[NDArray]:
        """(records, bytes) arrays."""
        step = max(1, PIECE_BYTES // self.record_bytes)
        with open(self.path, "rb") as stream:
            stream.seek(self.start)
            for first in range(0, self.records, step):
                count = min(step, self.records - first)
                yield np.fromfile(stream, np.uint8, count * self.record_bytes).reshape(count, -1)

    def decoded(self, piece: NDArray) -> Any:
        read = edfio.read_bdf if self.header.sample_bytes == 3 else edfio.read_edf
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it would give them for each piece anew
            return read(
                self.header.encoded(len(piece)) + piece.tobytes(), header_encoding="latin-1"
            )

    def timeline(self) -> tuple[NDArray, list[Annotation]]:
        """When each record begins, and the annotations, in seconds from the file's start time."""
        places = [p for k, p in enumerate(self.header.places) if k not in self.header.ordinary]
        onsets, annotations = np.arange(self.records) * self.duration, []
        records = (record for piece in self.pieces() for record in piece) if places else ()
        for number, record in enumerate(records):
            found = TIMED_TEXTS.findall(b"\0".join(record[p].tobytes() for p in places) + b"\0")
            if found:
                onsets[number] = float(found[0][0])
            annotations += [
                Annotation(float(onset), float(duration or 0), text)
                for onset, duration, texts in found
                for text in texts.decode(errors="replace").split("\x14")
                if text
            ]
        return onsets, annotations
