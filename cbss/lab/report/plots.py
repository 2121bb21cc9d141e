"""Draws the result of a sweep."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import text
from ..._support.figures import axes_or_new, literal_text

MOST_CURVES = 40
LABELS = {
    "mean": "mean separation index (dB)",
    "median": "median separation index (dB)",
    "standard_error": "standard error of the mean index (dB)",
    "separated": "share of trials separated",
    "sinr_db": "output SINR (dB)",
    "symbol_error_rate": "symbol error rate",
}


def _shown(curve: str, values: NDArray) -> NDArray:
    return text.decibels(values) if curve in ("mean", "median", "standard_error") else values


def _label(name: str, value: Any) -> str:
    return value if name == "separator" else f"{name} = {text.short(value)}"


@literal_text
def curves(result: Any, curve: str, ax: Any) -> Any:
    """The mean has its 95% confidence band, and the median its quartiles."""
    points = len(result.samples)
    values = _shown(curve, result.curve(curve)).reshape(-1, points)
    if len(values) > MOST_CURVES:
        raise ValueError(f"{len(values)} curves are too many to read; use plot_heatmap")
    limits = {"mean": result.band, "median": lambda: [result.quantile(q) for q in (0.25, 0.75)]}
    ax, lines = axes_or_new(ax), []
    for k, row in enumerate(values):
        lines += ax.plot(
            result.samples, row, color=f"C{k}", linestyle=["-", "--", ":", "-."][k // 10]
        )
    if curve in limits:
        low, high = (text.decibels(limit).reshape(-1, points) for limit in limits[curve]())
        for k in range(len(values)):
            ax.fill_between(
                result.samples,
                np.maximum(low[k], values[k] - 20),
                high[k],
                color=f"C{k}",
                alpha=0.2,
                linewidth=0,
            )
    if result.grid:
        cells = itertools.product(*result.grid.values())
        labels = [", ".join(map(_label, result.grid, cell)) for cell in cells]
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(lines) > 5 else {}
        ax.legend(lines, labels, fontsize="small", **beside)
    if curve == "symbol_error_rate" and values.any():
        ax.set_yscale("log")
    ax.set(xlabel="samples", ylabel=LABELS[curve], xlim=(0, result.samples[-1]))
    ax.grid(alpha=0.3)
    return ax


@literal_text
def heatmap(result: Any, curve: str, ax: Any) -> Any:
    """With three axes or more, all but the last are stacked as rows."""
    if not result.grid:
        raise ValueError("a heat map needs a grid")
    if len(result.grid) == 1:
        axes, values, when = result.grid | {"samples": result.samples}, result.curve(curve), ""
    else:
        axes, values, when = result.grid, result.steady_state(curve), "steady "
    *row_axes, column_axis = axes
    rows = [
        ", ".join(map(text.short, cell))
        for cell in itertools.product(*(axes[name] for name in row_axes))
    ]
    ax = axes_or_new(ax)
    image = ax.imshow(
        _shown(curve, values).reshape(len(rows), -1),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    for axis, labels in (ax.yaxis, rows), (ax.xaxis, list(map(text.short, axes[column_axis]))):
        stride = -(-len(labels) // 8)
        axis.set_ticks(range(0, len(labels), stride), labels[::stride])
    ax.set(xlabel=column_axis, ylabel=", ".join(row_axes))
    ax.figure.colorbar(image, ax=ax, label=when + LABELS[curve])
    return ax
