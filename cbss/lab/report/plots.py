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
    "cramer_rao_bound": "Cramer-Rao bound of the index (dB)",
    "saturated": "share of samples saturated",
}
RATES = "symbol_error_rate", "bit_error_rate"
INDICES = "mean", "median", "standard_error", "cramer_rao_bound"
EXACT_DB = -150  # an index under this is rounding, as that of zero-forcing
FEW_POINTS = 8  # so many are marked
LINE_STYLES = ["-", "--", ":", "-."]
COLOURS = 10
WIDE = 20  # the ratio of a grid axis's ends from which it is drawn logarithmically


def _shown(curve: str, values: NDArray) -> NDArray:
    return text.decibels(values) if curve in INDICES else values


def _exact(curve: str, rows: NDArray) -> NDArray:
    """The rows that would squeeze all the others into a corner of the plot."""
    exact = np.asarray((rows <= EXACT_DB).all(1) & (curve in INDICES))
    return exact & ~exact.all()


def _style(k: int, axes: dict[str, list[Any]]) -> dict[str, str]:
    """The first of several axes sets the dashes, and the others the colour, if those suffice."""
    first, *others = [len(values) for values in axes.values() if len(values) > 1] or [1]
    is_paired = others and first <= len(LINE_STYLES) and math.prod(others) <= COLOURS
    dashes, colour = divmod(k, math.prod(others) if is_paired else COLOURS)
    return {"color": f"C{colour}", "linestyle": LINE_STYLES[dashes]}


def _label(name: str, value: Any) -> str:
    return value if name == "separator" else f"{name} = {text.short(value)}"


def _lines(
    curve: str, x: NDArray, rows: NDArray, axes: dict[str, list[Any]], ax: Any, marked: bool
) -> Any:
    """One for each cell of those grid axes."""
    if len(rows) > MOST_CURVES:
        raise ValueError(f"{len(rows)} curves are too many to read; use plot_heatmap")
    ax, lines, exact = axes_or_new(ax), [], _exact(curve, rows)
    for k, row in enumerate(np.where(exact[:, None], np.nan, rows)):
        lines += ax.plot(x, row, marker="o" * marked, markersize=4, **_style(k, axes))
    if axes:
        labels = [", ".join(map(_label, axes, cell)) for cell in itertools.product(*axes.values())]
        labels = [label + " (exact)" * bool(out) for label, out in zip(labels, exact)]
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(lines) > 5 else {}
        ax.legend(lines, labels, fontsize="small", handlelength=3, **beside)
    ax.grid(alpha=0.3)
    return ax


@literal_text
def curves(result: Any, curve: str, ax: Any) -> Any:
    """The mean has its 95% confidence band, and the median its quartiles."""
    points = len(result.samples)
    values = _shown(curve, result.curve(curve)).reshape(-1, points)
    limits = {"mean": result.band, "median": lambda: [result.quantile(q) for q in (0.25, 0.75)]}
    ax = _lines(curve, result.samples, values, result.grid, ax, points <= FEW_POINTS)
    if curve in limits:
        low, high = (text.decibels(limit).reshape(-1, points) for limit in limits[curve]())
        for k in np.flatnonzero(~_exact(curve, values)).tolist():
            ax.fill_between(
                result.samples,
                np.maximum(low[k], values[k] - 20),
                high[k],
                color=_style(k, result.grid)["color"],
                alpha=min(0.2, 0.6 / len(values)),
                linewidth=0,
            )
    if curve in RATES and values.any():
        ax.set_yscale("log", nonpositive="mask")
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
    ax = _lines(name, places[order], values.reshape(-1, len(along))[:, order], others, ax, True)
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
    shown = _shown(curve, values).reshape(len(rows), -1)
    image = ax.imshow(
        np.where(_exact(curve, shown)[:, None], np.nan, shown),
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
