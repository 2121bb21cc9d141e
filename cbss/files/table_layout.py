"""Finds a table's delimiter, decimal mark and header from a few of its lines."""

import csv
import re
import statistics
from collections import Counter
from collections.abc import Iterable

Row = list[str]

DELIMITERS = "\t;|, "
TYPICAL_ROWS = 40  # from the end of the sample, where no titles are
REAL = r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?"
NUMBER = re.compile(rf"[-+]?({REAL}|inf|infinity)|\(?[-+]?({REAL}[-+])?{REAL}[ij]\)?", re.I)
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.' \xa0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
GAPS = {"", "NA", "N/A", "n/a", "#N/A", "#NV", "<NA>", "NULL", "null", "None"}
GAPS |= {"NaN", "nan", "NAN", "-nan", "nan+nanj", "nan+0j", "(nan+0j)", "(nan+nanj)"}
COMMENT = re.compile(r"^ *#(?!N/A|NV\b|[A-Z/0]+[!?]).*", re.M)  # but not a cell such as #REF!
UNIT = re.compile(r"[(\[].*[)\]]|[mµμunk]?(V|s|sec|g|Pa|Hz)|seconds|min|°C|%|-")


def split(line: str, delimiter: str) -> Row:
    if delimiter == " ":
        line = " ".join(line.split())
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _numbers(cells: Iterable[str]) -> Row:
    return [cell for cell in cells if NUMBER.fullmatch(cell) or GROUPED.fullmatch(cell)]


def find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that makes numbers of most cells with a digit first; of equals, one that splits."""
    typical = [line[:1000] for line in lines if line.strip() and not COMMENT.match(line)]

    def merit(delimiter: str) -> tuple[float, bool]:
        rows = [split(line, delimiter) for line in typical[-TYPICAL_ROWS:]]
        cells = [c for row in rows for c in row if re.match(r"\W*\d[^:]*$", c)]
        splits = 2 * sum(len(row) > 1 for row in rows) > len(rows)
        return len(_numbers(cells)) / max(len(cells), 1), splits and delimiter != decimal

    return max(DELIMITERS, key=merit)


def find_decimal(rows: dict[int, Row], where: str) -> str | None:
    """A comma if the numbers show one; None if they have no commas."""
    cells = [(f"{where} {n}", cell) for n, row in rows.items() for cell in _numbers(row)]
    commas, points = ([(at, cell) for at, cell in cells if mark in cell] for mark in ",.")
    if commas and points:
        raise ValueError(
            "{} has {!r} and {} has {!r}; ".format(*commas[0], *points[0])
            + "save it with one decimal mark, or give --decimal if the other marks thousands"
        )
    if commas and all(GROUPED.fullmatch(cell) for _, cell in commas):
        raise ValueError(
            "{}: the comma in {!r} may mark decimals or thousands; ".format(*commas[0])
            + "give --decimal , or --decimal ."
        )
    return "," if commas else None


def refuse_split_decimals(rows: dict[int, Row], above: Row, notes: list[str]) -> None:
    """Decimal commas between comma delimiters look like twice as many whole numbers."""
    if all(cell.lstrip("-").isdigit() for row in rows.values() for cell in row):
        for n, row in rows.items():
            line = ",".join(row)
            odd = len(above) != 2 and re.fullmatch(r"-0,\d+|-?\d+,0\d+", line)
            if odd or len(row) == 2 * len(above):
                raise ValueError(
                    f"row {n}: {line!r} may have a decimal comma; give --decimal , for a single "
                    "column, or --decimal . if every comma separates columns"
                )
        if len(above) != 2 and all(len(row) == 2 and row[1].isdigit() for row in rows.values()):
            notes.append("Took the commas to separate two columns; else give --decimal ,")


def _find_names(above: list[Row], width: int, spaced: bool) -> Row:
    """The last row that spans the table, with the units if they have a row of their own."""
    names: Row = []
    for row in above:
        if row[0] == "#" and (spaced or len(row) > width):
            row = row[1:]
        row = [name.lstrip("# ") or name for name in row]
        # A title can split into any number of words, and spreadsheets pad it with empty cells.
        if len(row) < width or (spaced and len(row) > width):
            continue
        if names and (any(map(UNIT.fullmatch, row)) or len(set(row)) == 1 < len(row)):
            names = [f"{name}\n{unit}" for name, unit in zip(names, row + [""] * len(names))]
        elif row[width - 1] or 2 * sum(map(bool, row)) > width:
            names = row
    return names


def find_header(
    sample: dict[int, Row], delimiter: str, header: bool | None, where: str, notes: list[str]
) -> tuple[Row, int]:
    """The names, each with any unit after a line break, and the number of the first data row."""
    numbers, rows = list(sample), list(sample.values())
    typical = [row for row in rows if not COMMENT.match(row[0]) and _numbers(row)][-TYPICAL_ROWS:]
    if not typical:
        raise ValueError("it has no rows of numbers")
    found = Counter(k for row in typical for k, cell in enumerate(row) if _numbers([cell]))
    numeric = [k for k in found if 2 * found[k] > max(found.values())]
    width = statistics.mode(max(k for k, cell in enumerate(row, 1) if cell) for row in typical)

    def count(row: Row) -> int:
        return len(_numbers(row[k] for k in numeric if k < len(row)))

    def fits(row: Row) -> bool:
        """It has numbers or gaps where the typical rows have numbers, and starts as they do."""
        clean = all(k < len(row) and (row[k] in GAPS or _numbers([row[k]])) for k in numeric)
        dated = row[0][:1].isdigit() or not typical[-1][0][:1].isdigit()
        return clean and (dated or 0 in numeric) and not COMMENT.match(row[0])

    def is_data(row: Row) -> bool:
        shape, usual = (re.sub(r"\d", "0", cells[0]) for cells in (row, typical[-1]))
        if _numbers([next(filter(None, row))]) or (
            shape == usual and "00" in shape and len(row) > 1
        ):
            return True  # it starts with a number or a timestamp, so text further on is an error
        return fits(row) and 2 * count(row) > len(numeric)

    start = next((k for k, row in enumerate(rows) if is_data(row)), len(rows) - 1)
    while start and fits(rows[start - 1]):  # rows that are mostly gaps
        start -= 1
    # A row of numbers with some text in it is either damaged data or a header such as time,1,2.
    mixed = start > 0 and 2 * count(rows[start - 1]) >= len(numeric)
    if mixed and not COMMENT.match(rows[start - 1][0]) and len(rows[start - 1]) >= width:
        start -= 1
    names = _find_names(rows[:start], width, delimiter == " ")
    if names or header is False or start + 1 == len(rows):
        return ([] if header is False else names), numbers[start]

    # No row has names, so the first may be a header of numbers: they rise, and are whole.
    first, labels = rows[start], _numbers(rows[start])
    whole = [int(label) for label in labels if label.isdigit()]
    rising = len(whole) == len(labels) > 1 and whole == sorted(set(whole))
    counts = rising and whole[0] < 2 and whole[-1] - whole[0] == len(whole) - 1
    later = (_numbers(row) for row in rows[start + 1 :][:TYPICAL_ROWS])
    alike = is_data(first) and any(all(c.lstrip("-").isdigit() for c in row) for row in later)
    shown = f"{where} {numbers[start]}: {delimiter.join(first)[:60]!r}"
    if header or (counts and (whole[0] == 0 or not alike)):
        if alike and not header:  # pandas heads unnamed columns 0,1,2
            notes.append(f"Took {shown} as the header; give --no-header if it is data.")
        return first, numbers[start + 1]
    if counts or (rising and not alike) or not (is_data(first) or fits(first)):
        raise ValueError(f"{shown} may be a header or data; give --header or --no-header")
    return [], numbers[start]
