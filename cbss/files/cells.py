"""Splits a text table into numbered rows of cells, and reads the numbers in them."""

import csv
import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

Row = tuple[int, list[str]]

DELIMITERS = ["\t", ";", ",", " "]
NUMBER = re.compile(r"[-+\u2212]?((\d([\d.,]*\d)?\.?|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
COMPLEX = re.compile(r"\(?[-+.\de]*\d[ij]\)?", re.IGNORECASE)
TIMESTAMP = re.compile(r"(\d+[-/.]\w+[-/.]\d+|\d+:\d\d)[-+\w:.,/ ]*")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or COMPLEX.fullmatch(cell)) and not is_timestamp(cell)


def is_timestamp(cell: str) -> bool:
    return (
        bool(TIMESTAMP.fullmatch(cell))
        and not COMPLEX.fullmatch(cell)
        and "e" not in cell[-5:].lower()
    )


def split(lines: Iterable[tuple[int, str]], delimiter: str) -> Iterator[Row]:
    """Leaves out empty rows, and empty cells at the end of a row."""
    for number, line in lines:
        if '"' in line:
            cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
        else:
            cells = line.split(None if delimiter == " " else delimiter)
        cells = list(map(str.strip, cells))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def find_delimiter(lines: list[tuple[int, str]]) -> str:
    """The one that makes numbers of the most rows; of equals, the first that splits them."""
    sample = lines[:: max(1, len(lines) // 50)]

    def merit(delimiter: str) -> tuple[int, bool]:
        rows = [list(filter(None, cells)) for _, cells in split(sample, delimiter)]
        digits = [[cell for cell in row if re.match(r"\W*\d", cell)] for row in rows]
        read = [
            row
            for row in digits
            if all(c.count(",") < 2 and (is_number(c) or is_timestamp(c)) for c in row)
        ]
        return sum(any(map(is_number, row)) for row in read), any(len(row) > 1 for row in rows)

    return max(DELIMITERS, key=merit)


def _check_commas(rows: list[Row]) -> None:
    """Commas inside cells are decimal marks, unless they might separate thousands."""
    marked = [(number, cell) for number, cells in rows for cell in cells if "," in cell]
    if not marked:
        return
    number, cell = marked[0]
    if dotted := next(((n, c) for n, cells in rows for c in cells if "." in c), None):
        raise ValueError(
            f"row {number} has {cell!r} and row {dotted[0]} has {dotted[1]!r}; "
            "save it with one decimal mark and no thousands separators"
        )
    if all(GROUPED.fullmatch(cell) for _, cell in marked):
        raise ValueError(
            f"row {number}: the comma in {cell!r} may mark decimals or thousands; "
            "save it with decimal points and no thousands separators"
        )


def numbers(rows: list[Row]) -> NDArray:
    """The rows have equal lengths."""
    _check_commas(rows)
    text = "\n".join("\n".join(cells) for _, cells in rows).replace(",", ".").replace("\u2212", "-")
    kind = complex if re.search(r"\d[ij]", text) else float
    values = np.empty((len(rows), len(rows[0][1])), kind)
    cells = (re.sub(r"(?<=\d)i", "j", text) if kind is complex else text).split("\n")
    flat = values.reshape(-1)
    for k, cell in enumerate(cells):
        try:
            flat[k] = kind(cell)
        except ValueError:
            flat[k] = np.nan
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        number, cell = rows[row][0], rows[row][1][column]
        raise ValueError(
            f"row {number}: " + (f"{cell!r} is not a finite number" if cell else "a cell is empty")
        )
    return values
