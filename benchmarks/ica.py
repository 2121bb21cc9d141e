"""ICA against FastICA, Picard, SOBI, coroICA and correlation matching, and on the EEG against
Infomax and AMICA too."""

import os
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import jamica
import mne
import numpy as np
from coroica import CoroICA
from harness import race, report, section
from matching import fastica
from matching import ours as matching
from picard import picard
from recordings import random_mixtures, readers
from scipy.signal import lfilter, sawtooth, square, windows
from scipy.stats import differential_entropy
from sklearn.datasets import load_sample_images

import cbss
from cbss.papers.speech_like import speech_like

SAMPLES, TRIALS = 60_000, 21


def ours(x):
    return cbss.ICA().fit(x).components_


def by_picard(x):
    whiten, W, _ = picard(x.T, ortho=False, extended=True, random_state=0)
    return W @ whiten


def sobi(x):
    model = cbss.CorrelationMatching(n_frames=1, lags=range(1, 13), criterion="orthogonal")
    return model.fit(x).components_


def coro(x):
    return CoroICA(partitionsize=128, groupsize=len(x), pairing="complement").fit(x).V_


def whitened(x):
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov(x.T)))
    return (x - x.mean(0)) @ whiten.T, whiten


def infomax(x):
    z, whiten = whitened(x)
    return mne.preprocessing.infomax(z, extended=True, rng=0, verbose=False) @ whiten


def amica(x):
    z, whiten = whitened(x)
    return np.asarray(jamica.amica(z.T, random_state=0)[1]) @ whiten


def coloured(e, pole):
    return lfilter([1], [1, -pole], e, axis=0)


def bursts(r, n=3):
    return r.normal(size=(SAMPLES, n)) * r.uniform(size=(30, n)).repeat(SAMPLES // 30, 0)


def waveforms(r):
    t = np.linspace(0, 8, 2000)[:, None] * [2, 3, 6.3] + r.uniform(0, 7, 3)
    waves = np.column_stack([np.sin(t[:, 0]), square(t[:, 1]), sawtooth(t[:, 2])])
    return waves + 0.2 * r.normal(size=t.shape)


def heartbeats(r):
    s = np.zeros((2500, 3))
    for k in range(3):
        at = np.cumsum(r.normal(190 / 1.3**k, 4, 80)).astype(int)
        s[at[at < len(s)], k] = 1
    beat = np.diff(windows.gaussian(17, 2), 2)
    return lfilter(beat, 1, s, axis=0) + 0.004 * r.normal(size=s.shape)


def signals(voices):
    china, flower = (image.mean(2) for image in load_sample_images().images)
    pictures = np.column_stack([p.ravel() for p in (china, flower, china[::-1, ::-1])])
    shape = SAMPLES, 3
    drawn = {
        "Laplace": lambda r: r.laplace(size=shape),
        "uniform": lambda r: r.uniform(size=shape),
        "both kurtoses": lambda r: np.c_[r.uniform(size=SAMPLES), r.laplace(size=(SAMPLES, 2))],
        "sparse": lambda r: r.normal(size=shape) * (0.05 + (r.random(shape) < 0.02)),
        "bursts": bursts,
        "waveforms": waveforms,
        "heartbeats": heartbeats,
        "held symbols": lambda r: r.choice([-1.0, 1], (SAMPLES // 50, 3)).repeat(50, 0),
        "one spectrum": lambda r: coloured(r.laplace(size=shape), 0.95),
        "Gaussian spectra": lambda r: np.column_stack(
            [coloured(r.normal(size=SAMPLES), pole) for pole in (0.9, 0.3, -0.3)]
        ),
        "one of each": lambda r: np.column_stack(
            [r.uniform(size=SAMPLES), coloured(r.normal(size=SAMPLES), 0.9), bursts(r, 1)]
        ),
        "photographs": lambda r: pictures,
    }
    if voices is not None:
        drawn["speech"] = lambda r: r.permutation(voices[:SAMPLES].T)[:3].T
        drawn["speech, 1/4 s"] = lambda r: drawn["speech"](r)[r.integers(8000, 50_000) :][:2000]
    return drawn


def median_indices(draw, methods, snr_db=np.inf):
    indices = []
    for seed, A in enumerate(random_mixtures(3, TRIALS)):
        s = draw(rng := np.random.default_rng(seed))
        x = s / s.std(0) @ A.T
        x = x + x.std() * 10 ** (-snr_db / 20) * rng.normal(size=x.shape)
        indices.append([cbss.separation_index(fit(x) @ A) / 3 for fit in methods])
    return 10 * np.log10(np.median(indices, 0))


def accuracy(voices):
    section("Three sources: the median index per source, and ICA's lead on the best of the rest")
    drawn, leads = signals(voices), []
    for name, draw in drawn.items():
        ica, second_order, *peers = median_indices(draw, (ours, matching, fastica, by_picard, sobi))
        note = f"ICA {ica:.0f}, matching {second_order:.0f}, best peer {min(peers):.0f}"
        report(name, min(second_order, *peers) - ica, -1, unit=" dB", note=note)
        leads.append(min(peers) - ica)
    report("median lead on the best peer", np.median(leads), 6, unit=" dB")
    for snr_db in (20, 10) if voices is not None else ():
        methods = ours, matching, coro, fastica, by_picard, sobi
        ica, second_order, by_coro, *peers = median_indices(drawn["speech"], methods, snr_db)
        note = f"ICA {ica:.0f}, matching {second_order:.0f}, coroICA {by_coro:.0f}"
        lead = min(second_order, by_coro, *peers) - ica
        report(
            f"speech at {snr_db} dB", lead, -1, unit=" dB", note=f"{note}, peer {min(peers):.0f}"
        )


def many_channels():
    section("1,024 channels of speech-like sources, 60,000 samples in single precision")
    rng = np.random.default_rng(0)
    A = np.linalg.qr(rng.normal(size=(1024, 1024)))[0] * np.geomspace(1, 3, 1024)
    x = (speech_like(SAMPLES, 1024) @ A.T).astype("float32")
    tracemalloc.start()
    began, W = time.perf_counter(), ours(x)
    report("time", time.perf_counter() - began, unit=" s")
    report("memory, over that of the recording", tracemalloc.get_traced_memory()[1] / x.nbytes)
    tracemalloc.stop()
    report("index per source", 10 * np.log10(cbss.separation_index(W @ A) / 1024), unit=" dB")


def information_removed(W, x):
    before, after = (differential_entropy(each).sum() for each in (x, x @ W.T))
    return before - after + np.linalg.slogdet(W)[1]


def eeg(file):
    section("EEG above 1 Hz: nats removed from each half by a fit to the other")
    raw = mne.io.read_raw_edf(file, preload=True, verbose=False)
    silent_end = int((~raw.get_data().any(0)).sum())
    x = raw.filter(1, None, verbose=False).get_data().T
    halves = np.array_split(x[: len(x) - silent_end], 2)
    peers = {"FastICA": fastica, "Picard": by_picard, "extended Infomax": infomax, "AMICA": amica}
    for name, fit in ({"ICA": ours, "correlation matching": matching} | peers).items():
        removed = [information_removed(fit(a), b) for a, b in (halves, halves[::-1])]
        report(name, np.mean(removed), unit="")
    model = cbss.ICA().fit(x)
    reliable = model.transform(x)[:, model.reliability_ > 0.95].T
    again = (cbss.ICA().fit(x[cut:]).transform(x).T for cut in (40, 80, 120, 160))
    back = [abs(np.corrcoef(reliable, y)[: len(reliable), len(reliable) :]).max(1) for y in again]
    share = 100 * np.mean(np.array(back) > 0.9)
    report(f"of {len(reliable)} reliable sources, back after a trim", share, 90, unit=" %")


def records():
    return Path(os.environ.get("CBSS_DATA", "")).glob("eeg/S003R01.edf")


def speed():
    section("Speed of a whole fit")
    if (voices := readers()) is not None:
        x = voices[:, :4] @ random_mixtures(4, 1)[0].T
        ica, fast = race(partial(ours, x), partial(fastica, x))
        report("four readers, ICA against FastICA", fast / ica, 10)
    for file in records():
        raw = mne.io.read_raw_edf(file, preload=True, verbose=False)
        x = raw.get_data().T
        second_order, fast = race(partial(matching, x), partial(fastica, x))
        report("unfiltered EEG, correlation matching against FastICA", fast / second_order, 5)
        x = raw.filter(1, None, verbose=False).get_data().T
        fits = ours, matching, fastica, by_picard
        ica, second_order, fast, slow = race(*(partial(fit, x) for fit in fits))
        report("EEG, correlation matching against FastICA", fast / second_order, 5)
        report("EEG, ICA against FastICA", fast / ica, 2, note=f"{ica:.2f} s")
        report("EEG, ICA against Picard", slow / ica, 5)


def main():
    warnings.simplefilter("ignore")
    accuracy(readers())
    speed()
    for file in records():
        eeg(file)
    many_channels()
