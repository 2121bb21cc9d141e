"""What is to be written."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from numpy.typing import NDArray

from .recording import Recording


class Output(NamedTuple):
    recording: Recording
    read: Callable[[str], Iterator[NDArray]]  # a pass over it, with a word for the progress bar
    changed: list[int]  # the channels that differ from those of its original
    keep_balance: bool  # audio has one gain for all channels, since they belong together
