"""Has pandas parse the body of a table, a block of lines at a time."""

import io
import itertools
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from .._support.extras import require
from .._support.threads import in_order, thread_count
from .table_layout import COMMENT, GAPS, GROUPED, NUMBER, find_decimal, split

pandas = require("pandas", "cli")

BLOCK = 2**21  # characters: pandas is as fast as on a whole file, and little text is held
MARKED_LINES = 1000  # enough for a comma to show that it does not mark thousands
ENDING = 2**14  # characters that hold the last two rows of any table
TOTAL = re.compile(r"\W*(totals?|summe?|mean|average)\b", re.I)
# Before 3.1 the default converter drops digits, and reads 0.000000000000000001 as 0.
ROUNDS = np.lib.NumpyVersion(pandas.__version__) < "3.1.0"
EXACT = {"float_precision": "round_trip"} if ROUNDS else {}


def plain(text: str) -> str:
    return text.replace("\ufeff", "").replace("\u2212", "-")


def _frame(
    text: str, first: int, delimiter: str, width: int, decimal: str, labels: list[int]
) -> Any:
    """One row for each line, from line number `first`. Cells of `labels` are cut to one byte."""

    def parse(text: str) -> Any:
        # The row of zeros fixes the width, so pandas pads short rows and refuses long ones.
        return pandas.read_csv(
            io.BytesIO(f"{delimiter.join('0' * width)}\n{text}".encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            decimal=decimal,
            header=None,
            dtype=dict.fromkeys(labels, "S1") or None,
            na_values=GAPS,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            **EXACT,
        )[1:]

    try:
        frame = parse(text)
        if '"' not in text or len(frame) == text.count("\n"):
            return frame
    except pandas.errors.ParserError:
        pass
    lines = [line.rstrip(delimiter + " ") for line in text.split("\n")]
    for n, line in enumerate(lines, first):
        if len(cells := split(line + "\n", delimiter)) > width:
            raise ValueError(f"row {n} has {len(cells)} values, but the table has {width} columns")
        if line.count('"') % 2:
            raise ValueError(f"row {n} has a quote that does not close; remove it or join the rows")
    return parse("\n".join(lines))


def _frames(
    file: TextIO,
    first: int,
    delimiter: str,
    width: int,
    decimal: str | None,
    where: str,
    labels: list[int],
) -> Iterator[tuple[str, int, str, Any]]:
    """Each block's text, first line number, decimal mark and frame. The first is parsed alone, so
    that the caller can fill in `labels`, and the others on threads."""

    def blocks(first: int, decimal: str | None) -> Iterator[tuple[str, int, str]]:
        while text := plain(file.read(BLOCK) + file.readline()):
            text = COMMENT.sub("", text) if "#" in text else text
            text += "" if text.endswith("\n") else "\n"
            if not decimal and "," in text and (delimiter != "," or '"' in text):
                marked = (pair for pair in enumerate(text.split("\n"), first) if "," in pair[1])
                sample = itertools.islice(marked, MARKED_LINES)
                decimal = find_decimal({n: split(line, delimiter) for n, line in sample}, where)
            yield text, first, decimal or "."
            first += int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))

    def parsed(block: tuple[str, int, str]) -> tuple[str, int, str, Any]:
        text, first, mark = block
        return *block, _frame(text, first, delimiter, width, mark, labels)

    coming, threads = blocks(first, decimal), thread_count(None)
    yield from map(parsed, itertools.islice(coming, 1))
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(pool, parsed, coming, 2 * threads)


def _number(cell: str, decimal: str, grouped: bool) -> complex:
    """For what pandas left as text. Infinity stands for anything unreadable."""
    if cell in GAPS:
        return np.nan
    if grouped and (match := GROUPED.fullmatch(cell)) and match[1] != decimal:
        cell = cell.replace(match[1], "")
    if not NUMBER.fullmatch(cell) or ",.".replace(decimal, "") in cell:
        return np.inf
    cell = re.sub(r"[iI](?=\)?$)", "j", cell.replace(",", "."))
    return complex(cell) if "j" in cell.lower() else float(cell)


def parse(
    file: TextIO, start: int, delimiter: str, width: int, decimal: str | None, where: str
) -> tuple[NDArray, dict[int, tuple[int, str]], NDArray]:
    """The values, with inf where unreadable; each column's first such row and cell; and which rows
    hold only delimiters."""
    blocks: list[NDArray] = []
    bare_rows: list[NDArray] = []
    unread, grouped = {}, decimal is not None
    ending: list[str] = []
    labels: list[int] = []
    for text, first, mark, frame in _frames(file, start, delimiter, width, decimal, where, labels):
        columns = []
        for k, cells in frame.items():
            if k in labels:
                columns.append(np.full(len(cells), np.inf))
            elif cells.dtype.kind in "fiu":
                columns.append(cells.to_numpy(float))
            else:
                codes, texts = pandas.factorize(cells)
                known = [_number(str(t).strip(), mark, grouped) for t in texts]
                columns.append(np.array([*known, np.nan])[codes])  # a gap's code is -1
            if k not in unread and (bad := np.isinf(columns[k])).any():
                unread[k] = first + int(bad.argmax()), str(cells.iloc[bad.argmax()]).strip()
        block = np.array(columns)
        others = [column for k, column in enumerate(columns) if k not in labels]
        bare = np.zeros(block.shape[1], bool)
        if others and np.isnan(others[0]).any():
            gaps = np.flatnonzero(np.isnan(others).all(0))
            lines = text.split("\n") if len(gaps) else []
            bare[gaps] = [not any(split(lines[k], delimiter)) for k in gaps]
            blank = [k for k in gaps if bare[k] and (delimiter == " " or delimiter not in lines[k])]
            block, bare = np.delete(block, blank, 1), np.delete(bare, blank)
            block[:, bare] = np.nan
        bare_rows.append(bare)
        if not blocks:  # a whole block of text settles it, which spares parsing every timestamp
            labels += [k for k in unread if np.isinf(block[k, ~bare]).all()]
        blocks.append(block)
        ending = text[-ENDING:].rstrip(delimiter + " \n").split("\n")
    if [bool(TOTAL.match(line)) for line in ending[-2:]] == [False, True]:
        raise ValueError(f"its last {where}, {ending[-1][:40]!r}, is a summary; remove it")
    return np.concatenate(blocks, axis=1), unread, np.concatenate(bare_rows)
