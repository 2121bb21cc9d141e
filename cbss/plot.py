"""Small plots of a separation. Each returns what it drew on, and needs the `plot` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._support import checks, scalp, text
from ._support.figures import axes_or_new, literal_text, new_figure
from .adaptive.stream import Trajectory
from .measures.indices import separation_index

__all__ = ["constellations", "convergence", "leading", "mixing", "signals", "sources"]

MOST_POINTS = 4000
MOST_CONSTELLATIONS = 16
LEADING = 8
SPECTRUM_SEGMENT = 1024


def _envelope(x: NDArray) -> tuple[NDArray, NDArray]:
    """Sample numbers and values that look the same as all of x, and draw quickly."""
    if len(x) <= MOST_POINTS:
        return np.arange(len(x)), x
    starts = np.linspace(0, len(x), MOST_POINTS // 2, endpoint=False).astype(int)
    extremes = np.stack([np.minimum.reduceat(x, starts), np.maximum.reduceat(x, starts)], 1)
    return starts.repeat(2), extremes.reshape(-1, x.shape[1])


def _label_rows(ax: Any, names: Sequence[Any], most: int = 32) -> None:
    stride = -(-len(names) // most)
    ax.set_yticks(range(0, len(names), stride), names[::stride], fontsize="small")


@literal_text
def signals(
    x: ArrayLike,
    y: ArrayLike,
    rate: float | None = None,
    names: Sequence[str] | None = None,
    figure: Any = None,
) -> Any:
    """The channels x beside the sources y, each to its own scale; real parts if complex."""
    both = {"channels": checks.signals(x, least=1), "sources": checks.signals(y, least=1)}
    figure = figure or new_figure(11, min(10, 2 + 0.5 * both["channels"].shape[1]))
    for ax, (title, values) in zip(figure.subplots(1, 2), both.items()):
        times, traces = _envelope(values.real)
        traces, rows = traces - traces.mean(0), range(values.shape[1])
        traces = traces / np.maximum(2.1 * abs(traces).max(0), np.finfo(traces.dtype).tiny)
        ax.plot(times / (rate or 1), np.array(rows) - traces, linewidth=0.5)
        _label_rows(ax, names if names and title == "channels" else rows)
        ax.set(title=title, xlabel="seconds" if rate else "samples", ylim=(len(rows) - 0.5, -0.5))
        ax.margins(x=0)
    return figure


def leading(separator: Any) -> list[int]:
    """The sources that `sources` draws by default.

    Parameters
    ----------
    separator : Separator
        A fitted one.

    Returns
    -------
    list of int
        Up to eight, the one with the most power in the channels first.
    """
    sizes = np.linalg.norm(separator.mixing_.astype(complex), axis=0)
    return np.argsort(-sizes, kind="stable")[:LEADING].tolist()


def _spectrum(ax: Any, signal: NDArray, rate: float | None) -> None:
    from scipy.signal import welch

    length = min(SPECTRUM_SEGMENT, max(len(signal) // 8, 2))
    frequencies, power = welch(
        signal, rate or 1, nperseg=length, return_onesided=np.isrealobj(signal)
    )
    order = np.argsort(frequencies)
    ax.plot(frequencies[order], text.decibels(power[order]), linewidth=0.8)
    ax.set_ylabel("dB", fontsize="small")
    ax.grid(alpha=0.3)


@literal_text
def sources(
    separator: Any,
    y: ArrayLike,
    rate: float | None = None,
    names: Sequence[str] | None = None,
    shown: Sequence[int] | None = None,
    reliability: ArrayLike | None = None,
    info: Any = None,
    figure: Any = None,
) -> Any:
    """A row for each leading source: its trace, reliability, spectrum and weight in each channel.

    Parameters
    ----------
    separator : Separator
        A fitted one.
    y : array_like
        Its outputs, (samples, sources).
    rate : float, optional
        Samples per second.
    names : sequence of str, optional
        Of the channels. With standard EEG labels, and MNE installed, weights are scalp maps.
    shown : sequence of int, optional
        The sources to draw; by default the `leading` ones.
    reliability : array_like, optional
        By default the separator's `reliability_`, if it has one.
    info : mne.Info, optional
        Gives the positions of channels whose labels are not standard.
    figure : matplotlib.figure.Figure, optional
        To draw on.

    Returns
    -------
    matplotlib.figure.Figure
    """
    A = separator.mixing_
    outputs, shown = checks.signals(y, A.shape[1], least=1), shown or leading(separator)
    names = names or separator._columns or list(map(str, range(len(A))))
    reliability = getattr(separator, "reliability_", None) if reliability is None else reliability
    layout = scalp.layout(names, info) if np.isrealobj(A) else None
    figure = figure or new_figure(11, 0.8 + 1.25 * len(shown))
    rows = figure.subplots(len(shown), 3, squeeze=False, width_ratios=[5, 2, 1.4])
    times, traces = _envelope(outputs[:, shown].real)
    for k, trace, (left, middle, right) in zip(shown, traces.T, rows):
        left.plot(times / (rate or 1), trace, linewidth=0.5)
        trust = "" if reliability is None else f", reliability {np.asarray(reliability)[k]:.2f}"
        left.set_title(f"source {k}{trust}", fontsize="medium", loc="left")
        _spectrum(middle, outputs[:, k], rate)
        if layout:
            layout.draw(A[:, k], right)
        else:
            right.barh(range(len(A)), A[:, k] if np.isrealobj(A) else abs(A[:, k]))
            _label_rows(right, names, most=6)
            right.invert_yaxis()
        for ax in left, middle:
            ax.margins(x=0)
            ax.tick_params(labelbottom=k == shown[-1], labelsize="small")
    rows[-1, 0].set_xlabel("seconds" if rate else "samples")
    rows[-1, 1].set_xlabel("Hz" if rate else "cycles per sample")
    return figure


@literal_text
def mixing(separator: Any, names: Sequence[str] | None = None, ax: Any = None) -> Any:
    """The estimated mixing matrix; magnitudes if complex."""
    A, ax = separator.mixing_, axes_or_new(ax)
    top = abs(A).max()
    if np.iscomplexobj(A):
        image = ax.imshow(abs(A), vmin=0, aspect="auto")
    else:
        image = ax.imshow(A, "RdBu_r", vmin=-top, vmax=top, aspect="auto")
    ax.figure.colorbar(image, ax=ax)
    _label_rows(ax, names or range(len(A)), most=16)
    ax.locator_params(axis="x", integer=True)
    ax.set(title="mixing matrix", xlabel="source")
    return ax


def constellations(y: ArrayLike, figure: Any = None) -> Any:
    """The latest samples of the first 16 complex sources."""
    points = checks.signals(y, least=1)[-MOST_POINTS:, :MOST_CONSTELLATIONS].T
    columns, rows = min(len(points), 4), -(-len(points) // 4)
    figure = figure or new_figure(2.8 * columns, 2.8 * rows)
    for k, source in enumerate(points):
        ax = figure.add_subplot(rows, columns, k + 1, title=f"source {k}", aspect="equal")
        ax.plot(source.real, source.imag, ".", markersize=2, color=f"C{k}")
    return figure


def convergence(history: Any, mixing: ArrayLike | None = None, ax: Any = None) -> Any:
    """Draws a Trajectory's index against the true `mixing`, or else against where it ended; or
    the costs of a solver's result or a fitted CorrelationMatching."""
    ax = axes_or_new(ax)
    if isinstance(history, Trajectory):
        known = mixing is not None
        kept = slice(None if known else -1)
        A = np.asarray(mixing) if known else np.linalg.pinv(history.demixing[-1])
        ax.plot(history.samples[kept], text.decibels(separation_index(history.demixing[kept] @ A)))
        ax.set(xlabel="samples", ylabel=f"separation index{' against the end' * (not known)} (dB)")
    else:
        ax.plot(text.decibels(history.costs if hasattr(history, "costs") else history.costs_), ".-")
        ax.locator_params(axis="x", integer=True)
        ax.set(xlabel="iterations", ylabel="cost (dB)")
    ax.set_title("convergence")
    ax.grid(alpha=0.3)
    return ax
