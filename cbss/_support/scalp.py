"""Where channels lie on a head, as far as MNE knows."""

import importlib.util
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import labels

FEWEST = 4  # channels that make a map
MONTAGES = "colin27_1005", "standard_1005"  # one montage; MNE 1.13 renamed it


class Layout(NamedTuple):
    rows: list[int]  # the channels that have a place
    info: Any

    def draw(self, weights: NDArray, ax: Any) -> None:
        import mne

        with mne.use_log_level("error"):
            mne.viz.plot_topomap(weights[self.rows], self.info, axes=ax, contours=0, show=False)


def _own(names: Sequence[str], info: Any) -> Layout:
    """The channels of the commonest type that have positions."""
    import mne

    types, placed = info.get_channel_types(), {}
    for row, name in enumerate(names):
        k = info.ch_names.index(name)
        if np.nan_to_num(info["chs"][k]["loc"][:3]).any():
            placed[row] = k
    commonest = statistics.mode([types[k] for k in placed.values()] or [""])
    placed = {row: k for row, k in placed.items() if types[k] == commonest}
    return Layout(list(placed), placed and mne.pick_info(info, list(placed.values())))


def _standard(names: Sequence[str]) -> Layout:
    import mne

    known = mne.channels.get_builtin_montages()
    montage = mne.channels.make_standard_montage(next(m for m in MONTAGES if m in known))
    places = {name.lower(): tuple(at) for name, at in montage.get_positions()["ch_pos"].items()}
    # Some places have two names, and a map cannot have two values in one place.
    rows = {places[n]: k for k, name in enumerate(names) if (n := labels.plain(name)) in places}
    if not rows:
        return Layout([], None)
    info = mne.create_info([labels.plain(names[k]) for k in rows.values()], 1, "eeg")
    return Layout(list(rows.values()), info.set_montage(montage, match_case=False))


def layout(names: Sequence[str], info: Any = None) -> Layout | None:
    """From the positions in `info`, or else from 10-05 labels. None unless most have a place."""
    if len(names) < FEWEST or not importlib.util.find_spec("mne"):
        return None
    if info is not None and len((found := _own(names, info)).rows) >= FEWEST:
        return found
    found = _standard(names)
    return found if len(found.rows) >= max(FEWEST, len(names) / 2) else None
