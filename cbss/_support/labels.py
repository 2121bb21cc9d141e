"""Finds channels by what users call them."""

import re
from collections.abc import Sequence

RANGE = re.compile(r"(\d+)(?:-(\d+))?")
DECORATION = re.compile(r"^(eeg|eog|ecg|emg) +|[-_](ref|le|ar|avg)$|\.+$| *[(\[].*[)\]]$")
LISTED = 40


def plain(label: str) -> str:
    """The same for Fpz., FPZ and EEG Fpz-REF."""
    return DECORATION.sub("", label.strip().lower())


def named(word: str, names: Sequence[str]) -> list[int]:
    """The channels of just that name, or else of that name but for its decoration."""
    same = [k for k, name in enumerate(names) if name == word]
    return same or [k for k, name in enumerate(names) if plain(name) == plain(word)]


def find(word: str, names: Sequence[str]) -> list[int]:
    """The channel of that name, or else those of that number or range, counted from 0."""
    same = named(word, names)
    if len(same) > 1:
        raise ValueError(f"{word!r} names the channels {same}; give a number")
    if same:
        return same
    if numbers := RANGE.fullmatch(word):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        if first <= last < len(names):
            return list(range(first, last + 1))
        raise ValueError(f"there is no channel {word}; they are numbered 0 to {len(names) - 1}")
    raise ValueError(f"there is no channel {word!r}; there are {some(names)}")


def find_all(words: Sequence[str], names: Sequence[str]) -> list[int]:
    return list(dict.fromkeys(k for word in words for k in find(word, names)))


def some(names: Sequence[str]) -> str:
    """A list that is short enough for a message."""
    listed = ", ".join(names[:LISTED])
    return f"{listed} and {len(names) - LISTED} more" if len(names) > LISTED else listed
