"""Tells what a separation found, in words and in a picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import plot
from .._support.figures import new_figure
from .._support.mne_objects import is_mne
from ..adaptive.stream import Trajectory
from ..files.recording import Recording
from ..measures.indices import separation_index
from .fitting import Fit
from .samples import GoodSamples
from .selection import Applied

LISTED_SOURCES = 12
NOT_INSTANTANEOUS = (
    "This input is not an instantaneous mixture: it has delays or echoes, as a recording made in\n"
    "a room does. No instantaneous method separates it, so the outputs are still mixed."
)
SHELL_TERMS = {
    "x has": "it has",
    "x holds": "it holds",
    " (see reliability_)": "",
    "set n_sources": "give --sources",
    "n_sources": "--sources",
}


def describe_input(recording: Recording) -> str:
    rate = f" at {recording.rate:g} Hz" if recording.rate else ""
    return "\n".join(
        [
            f"Read {recording.channels} channels of {recording.samples:,} samples{rate}.",
            *recording.notes,
        ]
    )


def _convergence(model: Any, trajectory: Trajectory | None) -> str:
    if trajectory is not None:
        late = trajectory.demixing[len(trajectory.demixing) * 9 // 10 - 1] @ model.mixing_
        settled = separation_index(late) < 0.01 * len(late)
        return (
            "Settled by the end."
            if settled
            else "Still adapting at the end; the recording may be too short."
        )
    if hasattr(model, "converged_"):
        outcome = "Converged" if model.converged_ else "Not converged"
        return f"{outcome} after {model.n_iter_} iterations."
    return ""


def describe_sources(fit: Fit) -> str:
    model = fit.model
    powers = (abs(model.mixing_.astype(complex)) ** 2).sum(0)
    shares = [f"{k}: {share:.1%}" for k, share in enumerate(powers / powers.sum())]
    more = f", and {len(shares) - LISTED_SOURCES} more" * (len(shares) > LISTED_SOURCES)
    rank = f"Rank {model.rank_}; " if hasattr(model, "rank_") else ""
    count = "1 source" if len(shares) == 1 else f"{len(shares)} sources"
    lines = [f"{rank}{count}. {_convergence(model, fit.trajectory)}".rstrip()]
    lines.append(f"Share of the power, by source: {', '.join(shares[:LISTED_SOURCES])}{more}.")
    if getattr(model, "rank_", None) == 1:
        lines.append("The channels are copies of one signal: there is nothing to separate.")
    return "\n".join(lines)


def in_shell_terms(message: str) -> str:
    for python, shell in SHELL_TERMS.items():
        message = message.replace(python, shell)
    return message


def overview(
    fit: Fit,
    applied: Applied,
    samples: GoodSamples,
    reliability: NDArray | None,
    removed: list[int],
) -> Any:
    model, recording, names = fit.model, samples.recording, samples.names
    first, x = samples.opening()
    y = applied.transform(x)
    shown = list(dict.fromkeys([*removed, *plot.leading(model)]))[: 2 * plot.LEADING]
    heights = [0.8 + 1.25 * len(shown), min(9, 2 + 0.4 * len(names)), 3.2]
    heights += [3] * np.iscomplexobj(y)
    figure = new_figure(11, sum(heights))
    top, upper, lower, *bottom = figure.subfigures(len(heights), height_ratios=heights)
    if first:
        figure.suptitle(f"from sample {first:,}")
    info = recording.original.info if is_mne(recording.original) else None
    plot.sources(model, y, recording.rate, names, shown, reliability, info, top)
    plot.signals(x, y, recording.rate, names, upper)
    history = model if hasattr(model, "costs_") else fit.trajectory
    axes = lower.subplots(1, 1 + (history is not None), squeeze=False)[0]
    plot.mixing(model, names, axes[0])
    if history is not None:
        plot.convergence(history, ax=axes[1])
    for panel in bottom:
        plot.constellations(y[:, :4], panel)
    return figure
