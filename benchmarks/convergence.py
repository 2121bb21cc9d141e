"""How soon, how surely and how well the adaptive separators separate random mixtures."""

import warnings

import numpy as np
from harness import report, section
from recordings import random_mixtures
from sklearn.decomposition import FastICA

import cbss

LAWS = ["binary", "4-PAM", "uniform", "Laplace"]
STEPS, SIDE_STEPS = np.geomspace(2e-4, 0.1, 10), [0.001, 0.003, 0.01, 0.03]
PUBLISHED = {
    cbss.EASI.as_published: {"step": np.geomspace(2e-4, 0.2, 25)},
    cbss.NS.as_published: {"step": STEPS / 4, "gain_step": SIDE_STEPS, "moment_step": SIDE_STEPS},
    cbss.PWS.as_published: {"step": STEPS, "gain_step": SIDE_STEPS, "whitening_step": SIDE_STEPS},
}
SAFE_GRID = {"step": [0.01, 0.03, 0.1, 0.3, 1], "halving": [3, 10, 30, 100, 300]}
SAFE = dict.fromkeys([cbss.EASI, cbss.NS, cbss.PWS], SAFE_GRID)


def samples_needed(separator, law, n, grid=None):
    """Until the median index per pair stays under -20 dB, in the best cell of the grid."""
    scenario = {"sources": law, "mixing": random_mixtures(n, 128), "trials": 128, "grid": grid}
    level = -20 + 10 * np.log10(n - 1)
    result = cbss.sweep(separator, samples=1000 + 250 * n, every=2, separated_db=level, **scenario)
    last_above = np.where(result.separated < 0.5, result.samples, 0).max(-1)
    return np.where(result.separated[..., -1] < 0.5, np.inf, last_above + 2).min()


def how_soon():
    section("Samples to a median of -20 dB per pair: the best tuned rival over OnlineICA")
    ratios = {"published": [], "safe": []}
    for n in 2, 4, 8:
        for law in LAWS:
            ours, sign = samples_needed(cbss.OnlineICA(), law, n), 1 if law == "Laplace" else -1
            for form, rivals in zip(ratios, (PUBLISHED, SAFE)):
                best = min(
                    samples_needed(kind(kurtosis_sign=sign), law, n, grid)
                    for kind, grid in rivals.items()
                )
                ratios[form].append(best / ours)
                report(
                    f"{n} x {law}, {form} forms",
                    best / ours,
                    3,
                    note=f"{best:.0f} against {ours:.0f}",
                )
    for form, values in ratios.items():
        report(f"the median case, {form} forms", np.median(values), 5)


def how_surely():
    section("Trials that end under -15 dB per source")
    for kind in cbss.NS, cbss.PWS, cbss.EASI:
        for n, share in (2, 99), (4, 95):
            scenario = {"mixing": random_mixtures(n, 2000), "trials": 2000, "samples": 40_000}
            worst = min(
                cbss.sweep(kind(), sources=law, **scenario).separated[-1] for law in LAWS[1::2]
            )
            report(
                f"{kind.__name__}, N = {n}, the worse of 4-PAM and Laplace",
                100 * worst,
                share,
                unit=" %",
            )
    for n, share in (2, 99.9), (4, 99), (8, 99):
        laws = [[law] * n for law in LAWS] + [["binary", "Laplace"] * (n // 2)]
        results = [
            cbss.sweep(
                cbss.OnlineICA(),
                sources=law,
                mixing=mixing,
                trials=len(mixing),
                samples=3000,
                seed=seed,
            )
            for seed, (law, mixing) in enumerate(
                zip(laws, np.split(random_mixtures(n, 100_000), 5))
            )
        ]
        found = 100 * np.mean([result.separated[-1] for result in results])
        note = f"{sum(result.diverged for result in results)} diverged"
        report(
            f"OnlineICA, N = {n}, 100,000 mixtures, 3,000 samples",
            found,
            share,
            unit=" %",
            note=note,
        )


def how_well():
    section("Median index after 10,000 samples: OnlineICA's lead over FastICA")
    rng = np.random.default_rng(0)
    draws = {
        "binary": lambda size: rng.choice([-1.0, 1.0], size),
        "4-PAM": lambda size: rng.choice([-3.0, -1, 1, 3], size),
        "uniform": lambda size: rng.uniform(-1, 1, size),
        "Laplace": lambda size: rng.laplace(size=size),
    }
    for n in 2, 4, 8:
        for law, draw in draws.items():
            indices = []
            for A in random_mixtures(n, 800 // n**2 + 20):
                x = draw((10_000, n)) @ A.T
                fits = cbss.OnlineICA().fit(x), FastICA(random_state=0).fit(x)
                indices.append([cbss.separation_index(fit.components_ @ A) for fit in fits])
            ours, peer = 10 * np.log10(np.median(indices, 0) / n)
            report(f"{n} x {law}", peer - ours, 0, unit=" dB", note=f"{ours:.0f} dB per source")
    mixing = rng.normal(size=(1000, 3, 6)).view(complex)
    result = cbss.sweep(cbss.OnlineICA(), sources="QPSK", mixing=mixing, trials=1000, samples=5000)
    report(
        "3 x QPSK, mean index after 5,000 samples",
        10 * np.log10(result.mean[-1]),
        at_most=-30,
        unit=" dB",
    )


def main():
    warnings.simplefilter("ignore")
    how_soon()
    how_surely()
    how_well()
