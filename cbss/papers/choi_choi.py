"""Section 4 of Choi and Choi, "Orthogonal least square approach to nonstationary source
separation"."""

import itertools
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._support import text
from ..errors import DivergenceError
from ..lab.job.sources import Modulated
from ..lab.report.result import SweepResult
from ..lab.run.sweep import sweep
from ..matching.descent import match_correlations, match_two_frames
from ..matching.estimator import CorrelationMatching
from ..matching.frames import frame_correlations
from ..measures.indices import separation_index
from .speech_like import RATE

MIXING = np.array([[1, 0.9], [0.7, 1]])
FRAMES, FRAME_LENGTH, PAPER_RATE = 8, 1500, 0.1
SAMPLES = FRAMES * FRAME_LENGTH
STUDY_FRAMES, STUDY_SNRS = [2, 4, 8, 24], [10, 20, 40]


class Experiment(NamedTuple):
    waveforms: dict[str, NDArray]
    indices: dict[str, str]


def excerpt(voice: NDArray, rate: int, name: str) -> NDArray:
    """The paper's 1.5 s at 8 kHz, from where the voice first speaks up."""
    from scipy.signal import resample_poly

    voice = resample_poly(voice - voice.mean(), RATE, rate)
    if len(voice) < SAMPLES or not voice.any():
        raise ValueError(f"{name} must hold at least {SAMPLES / RATE} s of sound")
    start = min(int(np.argmax(abs(voice) > voice.std())), len(voice) - SAMPLES)
    return voice[start : start + SAMPLES] / voice[start : start + SAMPLES].std()


def _index(demixing: NDArray) -> str:
    return f"{text.decibels(separation_index(demixing @ MIXING)):.1f} dB"


def run(sources: NDArray) -> Experiment:
    x = sources @ MIXING.T
    R = frame_correlations(x, FRAME_LENGTH, mean=x.mean(0))
    indices = {
        f"{estimate} matrix, {constraint}": _index(
            match_correlations(R, estimate, constraint).demixing
        )
        for estimate, constraint in itertools.product(
            ["mixing", "demixing"], ["orthogonal", "unit-diagonal"]
        )
    }
    at_paper_rate = f"mixing matrix, orthogonal, rate {PAPER_RATE}"
    try:
        indices[at_paper_rate] = _index(match_correlations(R, rate=PAPER_RATE).demixing)
    except DivergenceError:
        indices[at_paper_rate] = "diverged"
    indices["closed form, first two frames"] = _index(match_two_frames(R[0], R[1]).demixing)
    indices["CorrelationMatching()"] = _index(CorrelationMatching().fit(x).components_)
    recovered = x @ match_correlations(R).demixing.T
    return Experiment({"original": sources, "mixed": x, "recovered": recovered}, indices)


def study(trials: int, seed: int) -> SweepResult:
    """The same mixture over many draws. The sources are Gaussian, and change their powers."""
    methods = {"the paper": CorrelationMatching.as_published(), "cbss": CorrelationMatching()}
    return sweep(
        methods,
        grid={"n_frames": STUDY_FRAMES, "snr_db": STUDY_SNRS},
        mixing=MIXING,
        sources=Modulated("Gaussian", SAMPLES // max(STUDY_FRAMES)),
        trials=trials,
        samples=SAMPLES,
        every=SAMPLES,
        seed=seed,
        quantiles=True,
    )


def draw_study(result: SweepResult) -> Figure:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = result.plot_against("n_frames", "median", figure.subplots())
    axes.set(xlabel=f"frames in {SAMPLES:,} samples", ylabel="median separation index (dB)")
    axes.set_xticks(STUDY_FRAMES)
    figure.suptitle(f"Choi and Choi's mixture over {result.trials} draws of the sources")
    return figure


def study_table(result: SweepResult) -> str:
    medians = text.decibels(result.median[..., -1])
    rows = [
        [name, snr, *(f"{value:.1f}" for value in medians[i, :, j])]
        for j, snr in enumerate(STUDY_SNRS)
        for i, name in enumerate(result.separators)
    ]
    header = ["method", "SNR dB", *(f"{frames} frames" for frames in STUDY_FRAMES)]
    title = f"Choi and Choi's mixture: median index in dB over {result.trials} draws"
    return f"{title}\n\n{text.table(header, rows)}"


def table(experiment: Experiment) -> str:
    rows = text.table(["method", "index"], list(experiment.indices.items()))
    return f"Choi and Choi: {FRAMES} frames of {FRAME_LENGTH} samples\n\n{rows}"


def draw(experiment: Experiment) -> list[Figure]:
    figures = []
    for number, (name, signals) in enumerate(experiment.waveforms.items(), 1):
        figure = Figure(figsize=(9, 3.6), layout="constrained")
        for k, axes in enumerate(figure.subplots(2, sharex=True)):
            axes.plot(np.arange(SAMPLES) / RATE, signals[:, k], linewidth=0.5)
            axes.set(ylabel=f"signal {k + 1}", xlim=(0, SAMPLES / RATE))
        axes.set_xlabel("seconds")
        figure.suptitle(f"Figure {number}: {name} signals")
        figures.append(figure)
    return figures
