"""Text tables, as people and spreadsheets save them."""

import csv
import io
import itertools
import re
import statistics
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np
from numpy.typing import NDArray

from . import clocks, table_values
from . import table_layout as layout
from .recording import Recording

MAX_BYTES = 2**30
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # by preference: numbers are no language to rank by
SAMPLE_BYTES = 2**16
SAMPLE_LINES = 1000  # more than any heading, or than a table with its channels in rows
WIDE = 16  # with more columns than this, and fewer rows, the rows are the channels
SHORTEST_DROPOUT = 3  # rows
BRACKETED = re.compile(r"[(\[]([^()\[\]]{1,8})[)\]]$")
MOST_MARKS = 10  # a longer run of values up to the last row is a channel that starts late
# A column full of these is numbers that could not be read, rather than text.
NUMERAL = re.compile(r"[-+]?(inf\w*|\d+([,' \xa0\u202f]\d+|\.\d{3})*([.,]\d+)?(e[-+]?\d+)?)", re.I)


def _open(path: Path) -> TextIO:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"text tables are limited to {MAX_BYTES >> 30} GiB; use NPY or WAV")
    with open(path, "rb") as file:  # ASCII says nothing about the encoding
        blocks = iter(lambda: file.read(SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
        while not sample[-1:].isascii() and (more := file.read(2)):  # end on a whole character
            sample += more
    matches = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS)
    if not matches:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    encoding = min((match.encoding for match in matches), key=ENCODINGS.index)
    return open(path, encoding=encoding, errors="replace")


def _head(file: TextIO) -> list[str]:
    file.seek(0)
    return [table_values.plain(line) for line in itertools.islice(file, SAMPLE_LINES)]


def _rows(lines: list[str], delimiter: str) -> dict[int, layout.Row]:
    rows = enumerate((layout.split(line, delimiter) for line in lines), 1)
    return {n: row for n, row in rows if any(row)}


def _turned(rows: list[layout.Row], notes: list[str]) -> TextIO | None:
    """A table with its channels in rows, written again with tabs and its channels in columns."""
    body = (row for row in rows if not layout.COMMENT.match(row[0]))
    rows = list(itertools.dropwhile(lambda row: sum(map(bool, row)) <= WIDE, body))
    if not rows or len(rows) >= statistics.median(map(len, rows)):
        return None
    notes.append(f"Took the {len(rows)} rows as channels.")
    file = io.StringIO()
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerows(itertools.zip_longest(*rows, fillvalue=""))
    return file


def _spacers(bare: NDArray, has_clock: bool, notes: list[str]) -> NDArray:
    """Those of the rows of bare delimiters that a spreadsheet left. A run of them is a dropout, as
    pandas writes it; but then a clock would have run on."""
    spacers, edges = bare.copy(), np.flatnonzero(np.diff(bare, prepend=False, append=False))
    skipped = 0
    for start, stop in edges.reshape(-1, 2):
        if start > 0 and stop < len(bare):
            spacers[start:stop] = has_clock or stop - start < SHORTEST_DROPOUT
            skipped += (stop - start) * spacers[start]
    if skipped:
        notes.append(
            f"Skipped {skipped:,} rows with no values; write NaN in them if they are gaps."
        )
    return spacers


def _sparseness(present: NDArray, fullest: int) -> str | None:
    filled = np.count_nonzero(present)
    if 2 * filled >= fullest and filled:
        return None
    if filled > MOST_MARKS and present[present.argmax() :].mean() > clocks.MOSTLY:
        return None
    return f"only {filled} of its {len(present)} cells are filled" if filled else "it is empty"


def _unit(head: str) -> str:
    """From "Fp1 (uV)", or from a row of units."""
    found = BRACKETED.search(head)
    unit = found[1] if found else head.partition("\n")[2]
    return unit if layout.UNIT.fullmatch(unit) else ""


def read(
    path: Path, header: bool | None = None, decimal: str | None = None, wanted: Collection[str] = ()
) -> Recording:
    """Columns named in `wanted` are kept even if they look like clocks or markers."""
    notes: list[str] = []
    with _open(path) as file:
        lines = _head(file)
        delimiter, row, column = layout.find_delimiter(lines, decimal), "row", "column"
        sample = _rows(lines, delimiter)
        if len(lines) < SAMPLE_LINES and (turned := _turned(list(sample.values()), notes)):
            file, delimiter, row, column = turned, "\t", "column", "row"
            sample = _rows(_head(file), delimiter)
        heads, first = layout.find_header(sample, delimiter, header, row, notes)
        above = sample.get(first - 1, [])
        sample = {n: r for n, r in sample.items() if n >= first and not layout.COMMENT.match(r[0])}
        if delimiter == "," and decimal is None:
            layout.refuse_split_decimals(sample, heads or above, notes)
        widths = [len(cells) for cells in sample.values()] or [1]
        width = max(len(heads), widths[0], statistics.mode(widths))
        file.seek(0)
        for _ in range(first - 1):
            file.readline()
        columns, unread, bare = table_values.parse(file, first, delimiter, width, decimal, row)
    if bare.any():
        columns = columns[:, ~_spacers(bare, any(map(clocks.is_time, heads)), notes)]

    heads += [""] * (width - len(heads))
    names = [head.split("\n")[0] or f"{column} {k}" for k, head in enumerate(heads, 1)]
    finite = np.isfinite(columns)
    counts = [int(np.count_nonzero(mask)) for mask in finite]
    kinds = list(map(clocks.kind, columns, heads))
    fullest = max((count for count, kind in zip(counts, kinds) if not kind), default=0)
    kept, rate = [], None
    for k, (name, why) in enumerate(zip(names, kinds)):
        present = ~np.isnan(columns[k]) if k in unread else finite[k]
        n, cell = unread.get(k, (0, ""))
        is_text = 2 * counts[k] < np.count_nonzero(present) and not NUMERAL.fullmatch(cell)
        if is_text:
            why = f"it holds text, such as {cell[:40]!r} in {row} {n}"
        why = why or _sparseness(present, fullest)
        if cell and (name in wanted or not why or (kinds[k] and not is_text)):
            remedy = "give --decimal" if layout.GROUPED.fullmatch(cell) else "correct or empty it"
            raise ValueError(
                f"{row} {n}: {cell[:40]!r} in {name!r} is not a finite number; {remedy}"
            )
        if rate is None and clocks.is_time(heads[k]) and (is_text or kinds[k]):
            rate, remark = (
                clocks.rate_of_stamps([cells[k] for cells in sample.values() if k < len(cells)])
                if is_text
                else clocks.rate_of_numbers(columns[k].real, heads[k])
            )
            why = f"{why}; {remark}"
        if not why or (name in wanted and counts[k]):
            kept.append(k)
        elif heads[k] or present.any():
            notes.append(f"Left out {name!r}: {why}.")
    if not kept:
        raise ValueError(" ".join(["it has no column of signal.", *notes, "--channels keeps one."]))
    named = any(heads) or any(name in wanted for name in names)
    adjacent = kept[-1] - kept[0] == len(kept) - 1  # then a view spares a copy
    x = columns[kept[0] : kept[-1] + 1] if adjacent else columns[kept]
    recording = Recording.of(x.T, [names[k] for k in kept] if named else None, rate, notes)
    recording.units = [_unit(heads[k]) for k in kept]
    return recording
