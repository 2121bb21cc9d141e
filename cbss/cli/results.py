"""What `cbss separate` writes: the sources, or the recording without some of them."""

from collections.abc import Callable
from pathlib import Path

from numpy.typing import NDArray

from ..files import writing
from ..files.output import Output
from ..files.recording import Recording
from .passes import changed
from .samples import columns
from .selection import usual

Change = Callable[[NDArray], NDArray]


def sources(recording: Recording, change: Change, count: int) -> Output:
    names = [f"source {k}" for k in range(count)]
    return changed(recording, change, [], False, names=names, units=[], thinned=[], original=None)


def cleaned(recording: Recording, change: Change, picks: list[int], path: Path) -> Output:
    """Channels that were set aside go only into a format that holds whole recordings."""
    if writing.keeps_everything(path):
        return changed(recording, change, picks, True)
    kept = sorted({*usual(recording), *picks})
    names = [recording.names[k] for k in kept]
    return changed(recording, lambda block: columns(change(block), kept), [], True, names=names)


def paths(output: Output, path: Path, split: bool) -> list[Path]:
    count = output.recording.channels
    return [path.with_stem(f"{path.stem}-{k}") for k in range(count)] if split else [path]
