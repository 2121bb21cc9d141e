"""Text tables, as people and spreadsheets save them."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import numpy as np
from numpy.typing import NDArray

from . import cells
from .cells import Row
from .recording import Recording, numbered, upright

MAX_BYTES = 2**30
ROWS_AT_ONCE = 20_000
CLOCK_NAME = re.compile(r"\W*(t|n|time\w*|sec\w*|index|idx|samples?|zeit|temps)\b.*", re.IGNORECASE)


def _lines(path: Path) -> list[tuple[int, str]]:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"text tables are limited to {MAX_BYTES >> 30} GiB; use NPY or WAV")
    text = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return [(k, line) for k, line in enumerate(str(text).splitlines(), 1) if line.strip()]


def _is_data(row: list[str]) -> bool:
    """Once a row begins with a number, a cell that is not one is an error and not a heading."""
    first = next(filter(None, row))
    if cells.is_timestamp(first):
        return len(row) > 1 and cells.is_number(row[-1])
    return cells.is_number(first)


def _heading(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The rows above the data, and the data."""
    above: list[Row] = []
    for row in rows:
        if _is_data(row[1]):
            return above, itertools.chain([row], (r for r in rows if not r[1][0].startswith("#")))
        above.append(row)
    raise ValueError("it has no rows of numbers")


def _values(rows: Iterator[Row], width: int, skipped: int) -> NDArray:
    pieces = []
    while piece := list(itertools.islice(rows, ROWS_AT_ONCE)):
        for number, row in piece:
            if len(row) != width:
                raise ValueError(f"row {number} has {len(row)} values, but the first has {width}")
        pieces.append(cells.numbers([(number, row[skipped:]) for number, row in piece]))
    return np.concatenate(pieces)


def _is_clock(column: NDArray, name: str) -> bool:
    """No signal rises at every sample. A column named like a clock may also stand still."""
    steps = np.diff(column.real)
    if len(steps) < 3 or column[-1] == column[0]:
        return False
    return bool((steps >= 0).all() and (CLOCK_NAME.fullmatch(name) or (steps > 0).all()))


def _rate(column: NDArray, name: str) -> float | None:
    step = float((column[-1] - column[0]).real) / (len(column) - 1)
    milliseconds = re.search(r"(\b|_)ms\b", name.lower())
    return (
        float(f"{1000 / step if milliseconds else 1 / step:.6g}")
        if milliseconds or step < 1
        else None
    )


def _refuse_split_decimals(x: NDArray, lines: list[tuple[int, str]]) -> None:
    whole = x.shape[1] == 2 and (x == x.round()).all() and (x[:, 1] >= 0).all()
    for number, line in lines[:1000] if whole else ():
        if re.fullmatch(r"-0,\d+|-?\d+,0\d+", line.strip()):
            raise ValueError(
                f"row {number}: {line!r} looks like one number with a decimal comma, not two; "
                "save it with decimal points"
            )


def read(path: Path) -> Recording:
    lines = _lines(path)
    delimiter = cells.find_delimiter(lines)
    above, rows = _heading(cells.split(lines, delimiter))
    first, second = next(rows), next(rows, None)
    labels = list(filter(None, first[1]))
    # Unnamed columns are often headed 0, 1, 2 and so on.
    if second and not above and len(labels) > 1 and labels == list(map(str, range(len(labels)))):
        above, first, second = [first], second, None
    rows = itertools.chain(filter(None, [first, second]), rows)
    width = len(first[1])
    skipped = len(list(itertools.takewhile(lambda c: not c or cells.is_timestamp(c), first[1])))
    notes = ["Left out the timestamps."] * any(first[1][:skipped])
    if skipped and not notes and second and second[1][0]:
        raise ValueError(f"row {first[0]}: a cell is empty")
    values = _values(rows, width, skipped)
    if delimiter == ",":
        _refuse_split_decimals(values, lines)
    x = upright(values, notes)

    headers = ([name for name in row if name != "#"] for _, row in above if x.shape == values.shape)
    header = next((row[skipped:] for row in headers if len(row) == width), numbered(x.shape[1]))
    names = [name.lstrip("# ") or default for name, default in zip(header, numbered(x.shape[1]))]
    clocks = [k for k, name in enumerate(names) if _is_clock(x[:, k], name)]
    notes += [
        f"Left out column {k + skipped + 1} ({names[k]}): it is a time or an index." for k in clocks
    ]
    rate = next(filter(None, (_rate(x[:, k], names[k]) for k in clocks)), None)
    kept = [k for k in range(len(names)) if k not in clocks]
    if not kept:
        raise ValueError("it has no column besides the time")
    return Recording.of(x[:, kept], [names[k] for k in kept], rate, notes)
