"""A progress bar for long jobs."""

import importlib.util
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from .extras import require

Item = TypeVar("Item")
DELAY = 1.0  # seconds


def with_progress(
    items: Iterable[Item], total: int, label: str, show: bool | None = None, done: int = 0
) -> Iterator[Item]:
    """By default the bar appears after a delay, in a terminal or notebook that has tqdm."""
    remaining = iter(items)
    if show is None:
        shows_at = time.monotonic() + DELAY
        for item in remaining:
            yield item
            done += 1
            if time.monotonic() > shows_at:
                break
        watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        show = bool(watched and done < total and importlib.util.find_spec("tqdm"))
    if show:
        layout = "{l_bar}{bar}| {elapsed}<{remaining}"
        remaining = require("tqdm.auto", "plot").tqdm(
            remaining, label, total, False, initial=done, bar_format=layout
        )
    yield from remaining
