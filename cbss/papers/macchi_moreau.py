"""Section 4 of Macchi and Moreau, "Source separation without explicit decorrelation"."""

import itertools
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from .._support import text
from ..adaptive.base import Adaptive
from ..adaptive.ns import PublishedNS
from ..adaptive.pws import PublishedPWS
from ..lab.report.result import SweepResult
from ..lab.run.sweep import sweep
from ..lab.run.tune import tune

MIXTURES = {"F1": [[1, 0.6], [0.4, 1]], "F2": [[1, -0.6], [0.4, 1]]}
METHODS = {"NS": PublishedNS(), "PWS": PublishedPWS()}
SAMPLES, EVERY, PAPER_TRIALS, TUNING_TRIALS = 3000, 20, 50, 256
RULE = (
    "Each method's three steps come from cbss.tune: they give the lowest mean index in dB,\n"
    f"averaged over {SAMPLES} samples, on {TUNING_TRIALS} other trials."
)


class Curves(NamedTuple):
    steps: dict[str, float]
    few: SweepResult
    many: SweepResult


class Case(NamedTuple):
    figure: int
    sources: str
    mixture: str
    methods: dict[str, Curves]


def _curves(separator: Adaptive, trials: int, seed: int, **scenario: Any) -> Curves:
    tuned = tune(separator, "area", trials=TUNING_TRIALS, seed=seed + 1, **scenario).separator
    steps = {name: value for name, value in tuned.get_params().items() if name.endswith("step")}
    few, many = (sweep(tuned, trials=t, seed=seed, **scenario) for t in (PAPER_TRIALS, trials))
    return Curves(steps, few, many)


def run(trials: int, seed: int) -> list[Case]:
    cases = []
    for figure, (sources, mixture) in enumerate(
        itertools.product(["binary", "4-PAM"], MIXTURES), 1
    ):
        scenario = {
            "sources": sources,
            "mixing": MIXTURES[mixture],
            "samples": SAMPLES,
            "every": EVERY,
        }
        methods = {name: _curves(m, trials, seed, **scenario) for name, m in METHODS.items()}
        cases.append(Case(figure, sources, mixture, methods))
    return cases


def table(cases: list[Case]) -> str:
    marks = [200, 500, 1000, SAMPLES]
    rows = [
        [
            case.figure, case.sources, case.mixture, name,
            " ".join(f"{step:.2g}" for step in steps.values()),
            *(f"{text.decibels(many.mean[mark // EVERY - 1]):.1f}" for mark in marks),
            many.diverged,
        ]
        for case in cases
        for name, (steps, _, many) in case.methods.items()
    ]  # fmt: skip
    header = ["figure", "sources", "mixture", "method", "steps", *map(str, marks), "diverged"]
    trials = cases[0].methods["NS"].many.trials
    title = f"Macchi and Moreau: mean index in dB after so many samples, over {trials:,} trials"
    steps = "The steps are those of the separation, the gains, and the moments or the whitening."
    return f"{title}\n\n{text.table(header, rows)}\n\n{steps}\n{RULE}"


def draw(case: Case) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for name, (_, few, many) in case.methods.items():
        left.plot(few.samples, text.decibels(few.mean), label=name)
        right.plot(many.samples, text.decibels(many.mean), linewidth=1)
        right.fill_between(many.samples, *text.decibels(many.band()), alpha=0.3)
    left.set(title=f"{few.trials} trials, as in the paper", ylabel="mean separation index (dB)")
    right.set(title=f"{many.trials:,} trials, with 95% confidence bands")
    for axes in left, right:
        axes.set(xlabel="samples", xlim=(0, SAMPLES))
        axes.grid(alpha=0.3)
    left.legend()
    figure.suptitle(f"Figure {case.figure}: {case.sources} sources, mixture {case.mixture}")
    return figure
