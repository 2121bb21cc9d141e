"""Reads EDF and BDF."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support import labels
from .edf_file import EdfFile
from .recording import Annotation, Recording, in_rows

TRIGGERS = {"status", "trigger", "marker", "event"}


def _samples_per_record(signals: Sequence[Any], wanted: Sequence[str]) -> int:
    """That of the wanted signals, or else of the fastest that are two or more."""
    if wanted:
        chosen = [signals[k] for k in labels.find_all(wanted, [s.label for s in signals])]
        rates = {s.sampling_frequency: s.label for s in chosen}
        if len(rates) > 1:
            found = ", ".join(f"{label} at {rate:g} Hz" for rate, label in rates.items())
            raise ValueError(f"--channels must have one rate, but there is {found}")
        return chosen[0].samples_per_data_record
    counts = Counter(s.samples_per_data_record for s in signals if not _is_trigger(s.label))
    return max(counts, key=lambda samples: (counts[samples] > 1, samples), default=1)


def _is_trigger(label: str) -> bool:
    return label.lower() in TRIGGERS or label.startswith("STI")


def _on_the_samples(file: EdfFile, rate: float, notes: list[str]) -> tuple[float, list[Annotation]]:
    """When the first sample was taken, and the annotations as if there were no gaps in time."""
    onsets, annotations = file.timeline()
    pauses = np.diff(onsets) - file.duration
    gaps = np.flatnonzero(pauses > 0.5 / rate)
    if len(gaps):
        notes.append(
            f"It has gaps in time: {len(gaps)}, of {pauses[gaps].sum():g} s in all. "
            "The pieces are joined, but in a cleaned file of the same format."
        )

    def joined(time: float) -> float:
        record = max(int(np.searchsorted(onsets, time, "right")) - 1, 0)
        return record * file.duration + min(time - float(onsets[record]), file.duration)

    found = [
        Annotation(joined(onset), joined(onset + duration) - joined(onset), text)
        for onset, duration, text in annotations
    ]
    breaks = [Annotation(float(k + 1) * file.duration, 0, "BAD boundary") for k in gaps]
    return float(onsets[0]), found + breaks


def _start(edf: Any, offset: float) -> datetime | None:
    try:
        whole_seconds = edf.starttime.replace(microsecond=0)
        return datetime.combine(edf.startdate, whole_seconds) + timedelta(seconds=offset)
    except ValueError:  # anonymous, or unreadable
        return None


def read(path: Path, wanted: Sequence[str] = ()) -> Recording:
    """Signals at other rates are there too, held or thinned, but are set aside."""
    file, notes = EdfFile(path), []
    first = file.decoded(next(file.pieces())[:1])
    kind = "BDF" if file.header.sample_bytes == 3 else "EDF"
    if path.suffix.upper() != f".{kind}":
        notes.append(f"It is a {kind} file, despite its extension.")
    if (stated := int(file.header.file["records"])) not in (file.records, -1):
        notes.append(f"It holds {file.records:,} records, though its header says {stated:,}.")

    signals, per_record = first.signals, _samples_per_record(first.signals, wanted)
    rate, names = per_record / file.duration, [s.label for s in signals]
    others = [k for k, s in enumerate(signals) if s.samples_per_data_record != per_record]
    aside = sorted({*others, *(k for k, name in enumerate(names) if _is_trigger(name))})
    if aside and not wanted:
        why = [
            f"at {s.sampling_frequency:g} Hz" if k in others else "a trigger"
            for k, s in enumerate(signals)
        ]
        notes.append(f"Not fitted: {labels.some([f'{names[k]} ({why[k]})' for k in aside])}.")

    def decoded(piece: NDArray) -> NDArray:
        x = np.empty((len(piece) * per_record, len(names)), order="F")
        for column, signal in zip(x.T, file.decoded(piece).signals):
            values = signal.data
            same = len(values) == len(x)
            column[:] = values if same else values[np.arange(len(x)) * len(values) // len(x)]
        return x

    def blocks(rows: int) -> Iterator[NDArray]:
        return in_rows(map(decoded, file.pieces()), rows)

    offset, annotations = _on_the_samples(file, rate, notes)
    return Recording(
        blocks,
        file.records * per_record,
        names,
        rate,
        notes=notes,
        is_named=all(names),
        units=[s.physical_dimension for s in signals],
        aside=aside,
        thinned=[k for k in others if signals[k].samples_per_data_record > per_record],
        annotations=annotations,
        start=_start(first, offset),
        original=file,
    )
