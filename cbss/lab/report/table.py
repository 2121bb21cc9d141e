"""A sweep's summaries as text."""

import itertools

import numpy as np

from ..._support import text
from .curves import Curves


def table(result: Curves, seed: int, rows: int | None) -> str:
    columns = {
        "steady dB": (text.decibels(result.steady_state()), ".1f"),
        "to -20 dB": (result.samples_to(-20), ".0f"),
        "separated": (result.separated[..., -1], ".1%"),
        "diverged": (result.diverged, "d"),
    }
    if "median" in result.curve_names:
        columns["median dB"] = text.decibels(result.steady_state("median")), ".1f"
    if "sinr_db" in result.curve_names:
        columns["SINR dB"] = result.steady_state("sinr_db"), ".1f"
    if "symbol_error_rate" in result.curve_names:
        columns["SER"] = result.steady_state("symbol_error_rate"), ".2e"
    if "bit_error_rate" in result.curve_names:
        columns["BER"] = result.steady_state("bit_error_rate"), ".2e"
    if "saturated" in result.curve_names:
        if result._rounds_coefficients:
            columns["full scale"] = result.coefficient_full_scale, "g"
        columns["saturated"] = result.steady_state("saturated"), ".2%"
    cells = itertools.islice(itertools.product(*result.grid.values()), rows)
    lines = [
        [*map(text.short, cell), *(format(np.ravel(v)[k], f) for v, f in columns.values())]
        for k, cell in enumerate(cells)
    ]
    hidden = np.size(result.diverged) - len(lines)
    size = f"{result.trials:,} trials of {result.samples[-1]:,} samples"
    title = f"{', '.join(result.separators)}: {size}, seed {seed}"
    more = f"\nand {hidden:,} more cells" * (hidden > 0)
    return f"{title}\n{text.table([*result.grid, *columns], lines)}{more}"
