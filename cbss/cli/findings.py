"""Tells what a separation found, in words and in a picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import plot
from .._support.figures import new_figure
from ..adaptive.stream import Trajectory
from ..files.recording import Recording
from ..measures.dependence import coherence
from ..measures.indices import separation_index

LISTED_SOURCES = 12
NOT_INSTANTANEOUS = (
    "This input is not an instantaneous mixture: it has delays or echoes, as a recording made in\n"
    "a room does. No instantaneous method separates it, so the outputs are still mixed."
)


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


def describe_sources(model: Any, trajectory: Trajectory | None, y: NDArray, is_audio: bool) -> str:
    powers = (abs(model.mixing_.astype(complex)) ** 2).sum(0)
    shares = [f"{k}: {share:.1%}" for k, share in enumerate(powers / powers.sum())]
    more = f", and {len(shares) - LISTED_SOURCES} more" * (len(shares) > LISTED_SOURCES)
    rank = f"Rank {model.rank_}; " if hasattr(model, "rank_") else ""
    count = "1 source" if len(shares) == 1 else f"{len(shares)} sources"
    lines = [f"{rank}{count}. {_convergence(model, trajectory)}".rstrip()]
    lines.append(f"Share of the power, by source: {', '.join(shares[:LISTED_SOURCES])}{more}.")
    if len(shares) == 1:
        copies = "The channels are copies of one signal: there is nothing to separate."
        return "\n".join(lines + [copies] * (model.rank_ == 1))
    left = coherence(y)
    if problem := getattr(model, "problem_", None):
        verdict = f"but {problem.removesuffix('.')}"
    elif left.is_low:
        verdict = "they look well separated"
    else:
        verdict = (
            "they are not independent"
            if is_audio
            else "biosignals keep some even when well separated"
        )
    lines.append(f"Coherence left between the outputs: {left.total:.3f} of 1; {verdict}.")
    return "\n".join(lines + [NOT_INSTANTANEOUS] * (is_audio and left.shows_delays))


def overview(
    model: Any, trajectory: Trajectory | None, recording: Recording, x: NDArray, y: NDArray
) -> Any:
    heights = [min(9, 2 + 0.4 * recording.channels), 3.2] + [3] * np.iscomplexobj(y)
    figure = new_figure(11, sum(heights))
    top, middle, *bottom = figure.subfigures(len(heights), height_ratios=heights)
    plot.signals(x, y, recording.rate, recording.names, top)
    history = model if hasattr(model, "costs_") else trajectory
    axes = middle.subplots(1, 1 + (history is not None), squeeze=False)[0]
    plot.mixing(model, recording.names, axes[0])
    if history is not None:
        plot.convergence(history, ax=axes[1])
    for panel in bottom:
        plot.constellations(y[:, :4], panel)
    return figure
