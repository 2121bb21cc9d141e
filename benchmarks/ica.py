"""ICA against FastICA, Picard, SOBI and correlation matching, and on the EEG against Infomax."""

import os
import warnings
from functools import partial
from pathlib import Path

import mne
import numpy as np
from harness import race, report, section
from matching import fastica
from matching import ours as matching
from picard import picard
from recordings import random_mixtures, readers
from scipy.signal import lfilter, sawtooth
from scipy.stats import differential_entropy
from sklearn.datasets import load_sample_images

import cbss

SAMPLES, TRIALS = 30_000, 7
T = np.arange(SAMPLES)[:, None]


def ours(x):
    return cbss.ICA().fit(x).components_


def by_picard(x):
    whiten, W, _ = picard(x.T, ortho=False, extended=True, random_state=0)
    return W @ whiten


def sobi(x):
    model = cbss.CorrelationMatching(n_frames=1, lags=range(1, 13), criterion="orthogonal")
    return model.fit(x).components_


def infomax(x):
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov(x.T)))
    z = (x - x.mean(0)) @ whiten.T
    return mne.preprocessing.infomax(z, extended=True, rng=0, verbose=False) @ whiten


def signals(voices):
    china, flower = (image.mean(2) for image in load_sample_images().images)
    pictures = np.column_stack([p.ravel() for p in (china, flower, china[::-1, ::-1])])
    drawn = {
        "Laplace": lambda r: r.laplace(size=(SAMPLES, 3)),
        "uniform": lambda r: r.uniform(size=(SAMPLES, 3)),
        "waveforms": lambda r: (
            np.hstack([np.sin(T / 125), np.sign(np.sin(T / 83)), sawtooth(T / 40)])
            + 0.2 * r.normal(size=(SAMPLES, 3))
        ),
        "one spectrum": lambda r: lfilter([1], [1, -0.97], r.laplace(size=(SAMPLES, 3)), axis=0),
        "Gaussian spectra": lambda r: np.column_stack(
            [lfilter([1], [1, -pole], r.normal(size=SAMPLES)) for pole in (0.9, 0.3, -0.3)]
        ),
        "photographs": lambda r: pictures,
    }
    return drawn if voices is None else drawn | {"speech": lambda r: r.permutation(voices.T)[:3].T}


def accuracy(voices):
    section("Three sources: the median index per source, and ICA's lead on the best peer")
    methods = ours, matching, fastica, by_picard, sobi
    for name, draw in signals(voices).items():
        indices = []
        for seed, A in enumerate(random_mixtures(3, TRIALS)):
            s = draw(np.random.default_rng(seed))
            x = s / s.std(0) @ A.T
            indices.append([cbss.separation_index(fit(x) @ A) / 3 for fit in methods])
        ica, second_order, *peers = 10 * np.log10(np.median(indices, 0))
        note = f"ICA {ica:.0f}, matching {second_order:.0f}, best peer {min(peers):.0f}"
        report(name, min(peers) - ica, -1, unit=" dB", note=note)


def information_removed(W, x):
    before, after = (differential_entropy(each).sum() for each in (x, x @ W.T))
    return before - after + np.linalg.slogdet(W)[1]


def eeg(file):
    section("EEG above 1 Hz: nats removed from each half by a fit to the other, and speed")
    raw = mne.io.read_raw_edf(file, preload=True, verbose=False)
    silent_end = int((~raw.get_data().any(0)).sum())
    x = raw.filter(1, None, verbose=False).get_data().T
    halves = np.array_split(x[: len(x) - silent_end], 2)
    peers = {"FastICA": fastica, "Picard": by_picard, "extended Infomax": infomax}
    for name, fit in ({"ICA": ours, "correlation matching": matching} | peers).items():
        removed = [information_removed(fit(a), b) for a, b in (halves, halves[::-1])]
        report(name, np.mean(removed), unit="")
    fits = ours, matching, fastica, by_picard
    ica, second_order, fast, slow = race(*(partial(fit, x) for fit in fits))
    report("ICA against FastICA", fast / ica, 2, note=f"{ica:.2f} s")
    report("ICA against Picard", slow / ica, 5)
    report("correlation matching against FastICA", fast / second_order, 5)


def main():
    warnings.simplefilter("ignore")
    accuracy(voices := readers())
    if voices is not None:
        x = voices[:, :4] @ random_mixtures(4, 1)[0].T
        ica, fast = race(partial(ours, x), partial(fastica, x))
        report("four readers, speed against FastICA", fast / ica, 10)
    for file in Path(os.environ.get("CBSS_DATA", "")).glob("eeg/S003R01.edf"):
        eeg(file)
