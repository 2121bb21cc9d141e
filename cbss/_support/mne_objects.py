"""MNE's Raw and Epochs as input."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK_VALUES = 2**20
DATA_TYPES = {"mag", "grad", "eeg", "seeg", "ecog", "dbs", "csd", "hbo", "hbr"}
UNITS = {107: "V", 112: "T", 201: "T/m", 6: "M"}  # by their FIF codes


def is_mne(x: Any) -> bool:
    """MNE is not imported for this: whoever has one of its objects has done so."""
    mne = sys.modules.get("mne")
    return mne is not None and isinstance(x, mne.io.BaseRaw | mne.BaseEpochs)


def is_epochs(x: Any) -> bool:
    return isinstance(x, sys.modules["mne"].BaseEpochs)


def units(info: Any) -> list[str]:
    return [UNITS.get(channel["unit"], "") for channel in info["chs"]]


def part(info: Any, picks: list[int]) -> Any:
    return sys.modules["mne"].pick_info(info, picks, verbose=False)


def good_channels(info: Any) -> list[int]:
    """The data channels that are not marked bad. If none has a data type, all but triggers."""
    types = info.get_channel_types()
    wanted = DATA_TYPES & set(types) or set(types) - {"stim"}
    return [
        k for k, name in enumerate(info.ch_names) if types[k] in wanted and name not in info["bads"]
    ]


def fitted_channels(info: Any, names: list[str], count: int) -> list[int]:
    """Where the `count` channels that a model was fitted on are. If it has no `names`, they are
    the good channels."""
    if not names:
        picks = good_channels(info)
        if len(picks) != count:
            raise ValueError(f"x has {len(picks)} good data channels, but {count} were fitted")
        return picks
    if missing := [name for name in names if name not in info.ch_names]:
        raise ValueError(f"x lacks channels that were fitted: {', '.join(missing)}")
    if bad := [name for name in names if name in info["bads"]]:
        raise ValueError(
            f"x marks channels as bad that were fitted: {', '.join(bad)}. Their faults would "
            "spread to all sources; interpolate them, or fit again"
        )
    return [info.ch_names.index(name) for name in names]


def good_samples(x: Any, picks: list[int]) -> tuple[Callable[[], Iterator[NDArray]], int]:
    """A function that yields them in (samples, channels) blocks, and their count. Segments that
    are annotated as bad, and epochs that are to be dropped, are left out."""
    rows = max(1, BLOCK_VALUES // len(picks))

    def blocks(picks: list[int] = picks) -> Iterator[NDArray]:
        if is_epochs(x):
            yield samples(x, picks).reshape(-1, len(picks))
            return
        for start in range(0, x.n_times, rows):
            stop = min(start + rows, x.n_times)
            block = x.get_data(picks, start, stop, reject_by_annotation="omit", verbose=False)
            if block.size:
                yield np.ascontiguousarray(block.T)

    count = sum(map(len, blocks(picks[:1])))
    if count == 0:
        raise ValueError("x has no good samples: all of it is marked as bad")
    return blocks, count


def samples(x: Any, picks: list[int]) -> NDArray:
    """All of them, as (samples, channels) or (epochs, samples, channels)."""
    return x.get_data(picks, verbose=False).swapaxes(-1, -2)


def changed(x: Any, picks: list[int], change: Callable[[NDArray], NDArray]) -> Any:
    """A copy of x. `change` takes and gives those channels, as `samples` does."""
    with sys.modules["mne"].use_log_level("warning"):
        copy = x.copy().load_data()
    return copy.apply_function(
        lambda data: change(data.swapaxes(-1, -2)).swapaxes(-1, -2), picks, channel_wise=False
    )
