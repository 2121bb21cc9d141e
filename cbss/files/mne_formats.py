"""Reads FIF, BrainVision and EEGLAB, and writes FIF, through MNE."""

from collections.abc import Iterator
from datetime import timezone
from pathlib import Path
from typing import Any

import mne
import numpy as np
from numpy.typing import NDArray

from .._support import labels, mne_objects, units
from .output import Output
from .recording import Annotation, Recording

MOST_BYTES = 2**31 - 2**25  # MNE would split a larger file
SAMPLE_BYTES = 4
TRIGGER_CODES = 2**17  # as MNE reads BioSemi's Status, whose higher bits tell of the amplifier
TYPES_BY_LABEL = ("eog", "ecg", "emg")


def read(path: Path) -> Recording:
    if "epo.fif" in path.name:
        raise ValueError("it holds epochs; give the raw recording, or use cbss.ICA from Python")
    raw = mne.io.read_raw(path, verbose="error")
    names, fitted = raw.ch_names, mne_objects.good_channels(raw.info)
    aside = [k for k in range(len(names)) if k not in fitted]
    left = labels.some([names[k] for k in aside])
    notes = [f"Not fitted: {left}. They are marked as bad, or hold other data."] if aside else []

    def blocks(rows: int) -> Iterator[NDArray]:
        for start in range(0, raw.n_times, rows):
            yield raw.get_data(start=start, stop=start + rows, verbose="error").T

    marks, began = raw.annotations, raw.info["meas_date"]
    onsets = marks.onset - raw.first_time
    return Recording(
        blocks,
        int(raw.n_times),
        names,
        raw.info["sfreq"],
        notes=notes,
        # MNE does not tell which marker file it read.
        files=[*(Path(name) for name in raw.filenames if name), *path.parent.glob("*.vmrk")],
        is_named=True,
        units=[
            "" if kind == "stim" else unit
            for kind, unit in zip(raw.get_channel_types(), mne_objects.units(raw.info))
        ],
        aside=aside,
        annotations=list(
            map(Annotation, onsets.tolist(), marks.duration.tolist(), marks.description)
        ),
        start=began and began + np.timedelta64(round(raw.first_time * 1e6), "us").item(),
        original=raw,
    )


def check(path: Path, recording: Recording) -> None:
    recording.refuse_to_thin()
    if recording.samples * recording.channels * SAMPLE_BYTES > MOST_BYTES:
        raise ValueError("one FIF file holds at most 2 GB; write .edf or .bdf")


def _type(name: str, unit: str) -> str:
    if name.lower() in ("status", "trigger"):
        return "stim"
    if units.in_base_unit(unit)[1] != "V":
        return "misc"
    return next((kind for kind in TYPES_BY_LABEL if kind in name.lower()), "eeg")


class _Streamed(mne.io.BaseRaw):
    """A Raw that can be read once, from start to end."""

    def __init__(self, info: Any, first: int, samples: int, blocks: Iterator[NDArray]) -> None:
        state = {"blocks": blocks, "block": np.empty((0, 0)), "first": first}
        super().__init__(info, False, [first], [first + samples - 1], [None], [state])

    def _read_segment_file(
        self, data: NDArray, picks: Any, _: int, start: int, stop: int, *__: Any
    ) -> None:
        state, done = self._raw_extras[0], start
        while done < stop:
            piece = state["block"][done - state["first"] : stop - state["first"]]
            if len(piece):
                data[:, done - start : done - start + len(piece)] = piece.T[picks]
                done += len(piece)
            else:
                state["first"] += len(state["block"])
                state["block"] = next(state["blocks"])


def _for_mne(block: NDArray, sizes: NDArray, triggers: NDArray) -> NDArray:
    values = block * sizes
    values[:, triggers] = np.rint(block[:, triggers]) % TRIGGER_CODES
    return values


def write(path: Path, output: Output) -> list[str]:
    recording, original = output.recording, output.recording.original
    with mne.use_log_level("error"):
        if mne_objects.is_mne(original):
            blocks = output.read("writing")
            raw = _Streamed(original.info.copy(), original.first_samp, recording.samples, blocks)
            marks = original.annotations.copy()
            if marks.orig_time is None:  # then they are set from the first sample
                marks.onset -= original.first_time
        else:
            stated = recording.units or [""] * recording.channels
            types = list(map(_type, recording.names, stated))
            info = mne.create_info(recording.names, recording.rate, types)
            info.set_meas_date(recording.start and recording.start.replace(tzinfo=timezone.utc))
            triggers, sizes = np.equal(types, "stim"), units.sizes(stated)
            blocks = (_for_mne(block, sizes, triggers) for block in output.read("writing"))
            raw = _Streamed(info, 0, recording.samples, blocks)
            marks = mne.Annotations(*(list(zip(*recording.annotations)) or ([], [], [])))
        raw.set_annotations(marks).save(path, overwrite=True)
    return []
