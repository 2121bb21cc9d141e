"""Numbers as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def decibels(power: ArrayLike) -> NDArray:
    with np.errstate(divide="ignore"):
        return 10 * np.log10(power)


def short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    cells = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)


def listed(numbers: NDArray) -> str:
    """Two or more, as in "0, 2 and 3"."""
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
