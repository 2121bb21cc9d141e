"""Fading, batch methods in a sweep, and OnlineICA as a receiver."""

import warnings

import numpy as np
from harness import mild_mixture, race, report, section

import cbss

FADING = {"mixing": cbss.Fading(2, 4, doppler=1e-4), "sources": "QPSK", "snr_db": 25}
MEMORIES = [16, 24, 32, 48, 64, 100, 150, 220, 330, 500, 1000]


def speed():
    section("A noisy 2 x 4 QPSK sweep in fading")
    static = {"mixing": cbss.RandomMixing(2, 4, complex=True)}
    for separator in cbss.EASI.as_published(), cbss.OnlineICA(memory=100):
        ours, steady, numpy = race(
            lambda s=separator: cbss.sweep(s, trials=4096, **FADING),
            lambda s=separator: cbss.sweep(s, trials=4096, **FADING | static),
            lambda s=separator: cbss.reference.sweep(s, trials=1024, **FADING),
        )
        name, note = type(separator).__name__, f"{4096 * 2000 / ours / 1e6:.0f} M/s"
        report(f"{name}, against batched numpy", 4 * numpy / ours, at_least=20, note=note)
        report(f"{name}, against a steady mixture", steady / ours, at_least=0.5)


def batch():
    section("CorrelationMatching in a sweep, against a loop of draws and fits")
    F, trials, samples = mild_mixture(2), 256, 4000

    def loop():
        rng = np.random.default_rng(0)
        for _ in range(trials):
            levels = np.sqrt(rng.exponential(size=(samples // 500, 2))).repeat(500, 0)
            x = levels * rng.normal(size=(samples, 2)) @ F.T
            cbss.separation_index(cbss.CorrelationMatching().fit(x).components_ @ F)

    study = {"sources": cbss.Modulated("Gaussian", 500), "samples": samples, "every": samples}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ours, peer = race(
            lambda: cbss.sweep(cbss.CorrelationMatching(), mixing=F, trials=trials, **study), loop
        )
    report("2 x 2, 4,000 samples", peer / ours, at_least=5)


def _best_sinr(separator, grid, **study):
    return (
        cbss.sweep(separator, grid=grid, trials=128, samples=8000, **study)
        .steady_state("sinr_db")
        .max()
    )


def accuracy():
    section("OnlineICA as a receiver: steady output SINR")
    safe = {"step": [0.02, 0.05, 0.1, 0.2], "memory": [16, 64, 300, 1500]}
    published = {"step": list(np.geomspace(0.004, 0.128, 11))}
    for sources, sensors in (2, 4), (2, 2), (4, 6):
        for doppler in 2e-5, 1e-4, 5e-4:
            study = FADING | {"mixing": cbss.Fading(sources, sensors, doppler)}
            ours = _best_sinr(cbss.OnlineICA(), {"memory": MEMORIES}, **study)
            easi = max(
                _best_sinr(cbss.EASI(), safe, **study),
                _best_sinr(cbss.EASI.as_published(), published, **study),
            )
            what = f"{sources} x {sensors}, Doppler {doppler:g}, over tuned EASI"
            report(what, ours - easi, at_least=0, unit=" dB", note=f"{ours:.1f} dB")
    study = {"mixing": cbss.RandomMixing(4, complex=True), "sources": "QPSK", "snr_db": 5}
    ours, best = (_best_sinr(each, {}, **study) for each in (cbss.OnlineICA(), cbss.Oracle("mmse")))
    report("4 x 4 QPSK at 5 dB, behind the MMSE oracle", best - ours, at_most=1, unit=" dB")


def main():
    speed()
    batch()
    accuracy()
