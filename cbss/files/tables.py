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
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)")  # but not an error cell, such as #N/A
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
        return any(map(cells.is_number, row[1:]))
    return cells.is_number(first)


def _heading(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The rows above the data, and the data."""
    above: list[Row] = []
    for row in rows:
        if _is_data(row[1]):
            return above, itertools.chain([row], (r for r in rows if not COMMENT.match(r[1][0])))
        above.append(row)
    raise ValueError("it has no rows of numbers")


def _is_numbering(row: list[str]) -> bool:
    """Unnamed columns are often headed 0, 1, 2 and so on."""
    labels = [cell for cell in row if cells.is_number(cell)]
    return len(labels) > 1 and labels == [str(k) for k in range(len(labels))]


def _split_off_header(above: list[Row], rows: Iterator[Row]) -> tuple[list[Row], list[Row]]:
    """Settles the rows on the border. Returns those above, and the first few of the data."""
    first = list(itertools.islice(rows, 20))
    if len(first) > 1 and not above and _is_numbering(first[0][1]):
        return first[:1], first[1:]
    last = above[-1][1] if above else []
    values = [cell for cell in last[1:] if cells.is_number(cell)]
    named = values == [str(k + 1) for k in range(len(values))] or _is_numbering(last)
    if (
        len(last) == len(first[0][1])
        and len(values) == len(last) - 1
        and not (named or COMMENT.match(last[0]))
    ):
        return above[:-1], above[-1:] + first  # data with a bad first cell
    return above, first


def _values(rows: Iterator[Row], width: int, columns: list[int]) -> NDArray:
    pieces = []
    while piece := list(itertools.islice(rows, ROWS_AT_ONCE)):
        for number, row in piece:
            if not columns[-1] < len(row) <= width:
                raise ValueError(f"row {number} has {len(row)} values, but the first has {width}")
        pieces.append(cells.numbers([(number, [row[k] for k in columns]) for number, row in piece]))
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
    above, first = _split_off_header(above, rows)
    width = len(first[0][1])
    columns = [
        k
        for k in range(width)
        if any(cells.is_number(cell) for _, row in first for cell in row[k : k + 1])
    ]
    notes = [
        f"Left out column {k + 1}: it holds timestamps or text."
        for k in range(width)
        if k not in columns and first[0][1][k]
    ]
    values = _values(itertools.chain(first, rows), width, columns or [0])
    if delimiter == ",":
        _refuse_split_decimals(values, lines)
    x = upright(values, notes)

    headers = ([name for name in row if name != "#"] for _, row in above if x.shape == values.shape)
    header = next(
        ([row[k] for k in columns] for row in headers if len(row) == width), numbered(x.shape[1])
    )
    names = [name.lstrip("# ") or default for name, default in zip(header, numbered(x.shape[1]))]
    clocks = [k for k, name in enumerate(names) if _is_clock(x[:, k], name)]
    notes += [f"Left out {names[k]!r}: it is a time or an index." for k in clocks]
    rate = next(filter(None, (_rate(x[:, k], names[k]) for k in clocks)), None)
    kept = [k for k in range(len(names)) if k not in clocks]
    if not kept:
        raise ValueError("it has no column besides the time")
    return Recording.of(x[:, kept], [names[k] for k in kept], rate, notes)
