"""Draws the result of a sweep."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import checks, text
from ..._support.figures import axes_or_new, literal_text

MOST_CURVES = 40
LABELS = {
    "mean": "mean separation index (dB)",
    "median": "median separation index (dB)",
    "standard_error": "standard error of the mean index (dB)",
    "separated": "share of trials separated",
    "sinr_db": "output SINR (dB)",
    "symbol_error_rate": "symbol error rate",
    "bit_error_rate": "bit error rate",
    "saturated": "share of samples saturated",
}
RATES = "symbol_error_rate", "bit_error_rate"
LINE_STYLES = ["-", "--", ":", "-."]
WIDE = 20  # the ratio of a grid axis's ends from which it is drawn logarithmically


def _shown(curve: str, values: NDArray) -> NDArray:
    return text.decibels(values) if curve in ("mean", "median", "standard_error") else values


def _label(name: str, value: Any) -> str:
    return value if name == "separator" else f"{name} = {text.short(value)}"


def _lines(x: NDArray, rows: NDArray, axes: dict[str, list[Any]], ax: Any, **style: Any) -> Any:
    """One for each cell of those grid axes."""
    if len(rows) > MOST_CURVES:
        raise ValueError(f"{len(rows)} curves are too many to read; use plot_heatmap")
    ax, lines = axes_or_new(ax), []
    for k, row in enumerate(rows):
        lines += ax.plot(x, row, color=f"C{k}", linestyle=LINE_STYLES[k // 10], **style)
    if axes:
        labels = [", ".join(map(_label, axes, cell)) for cell in itertools.product(*axes.values())]
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(lines) > 5 else {}
        ax.legend(lines, labels, fontsize="small", **beside)
    ax.grid(alpha=0.3)
    return ax


@literal_text
def curves(result: Any, curve: str, ax: Any) -> Any:
    """The mean has its 95% confidence band, and the median its quartiles."""
    points = len(result.samples)
    values = _shown(curve, result.curve(curve)).reshape(-1, points)
    limits = {"mean": result.band, "median": lambda: [result.quantile(q) for q in (0.25, 0.75)]}
    ax = _lines(result.samples, values, result.grid, ax)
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
    if curve in RATES and values.any():
        ax.set_yscale("log")
    ax.set(xlabel="samples", ylabel=LABELS[curve], xlim=(0, result.samples[-1]))
    return ax


@literal_text
def against(result: Any, axis: str, summary: Any, ax: Any) -> Any:
    checks.one_of(axis, "the grid axis", result.grid)
    name = summary if isinstance(summary, str) else ""
    if name in LABELS:
        summary = _shown(name, result.steady_state(name))
    elif name:
        checks.one_of(name, "the summary", [*result.curve_names, "diverged"])
        summary = result.diverged
    if np.shape(summary) != np.shape(result.diverged):
        raise ValueError(f"the summary must have the grid's shape, {np.shape(result.diverged)}")
    along, others = result.grid[axis], {k: v for k, v in result.grid.items() if k != axis}
    values = np.moveaxis(np.array(summary, float), list(result.grid).index(axis), -1)
    are_numbers = all(type(value) in (int, float) and math.isfinite(value) for value in along)
    places = np.array(along) if are_numbers else np.arange(len(along))
    order = np.argsort(places)
    ax = _lines(places[order], values.reshape(-1, len(along))[:, order], others, ax, marker="o")
    if not are_numbers:
        ax.set_xticks(places, list(map(text.short, along)))
    elif not axis.endswith("_db") and 0 < WIDE * places.min() <= places.max():
        ax.set_xscale("log")
    if name in RATES and values.any():
        ax.set_yscale("log", nonpositive="mask")
    ax.set(xlabel=axis, ylabel=f"steady {LABELS[name]}" if name in LABELS else name)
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
