"""Test signals for the benchmarks."""

import os
from pathlib import Path

import numpy as np
from scipy.io import wavfile
from scipy.signal import resample_poly


def readers():
    """12 s of each reader in $CBSS_DATA/speech at 8 kHz, as columns; None without them."""
    files = sorted(Path(os.environ.get("CBSS_DATA", "")).glob("speech/*.wav"))
    voices = [resample_poly(wavfile.read(file)[1].astype(float), 1, 2)[:96_000] for file in files]
    if not voices:
        print("skipped: CBSS_DATA does not name a folder with speech/*.wav")
        return None
    return np.column_stack(voices) / np.std(voices, 1)


def random_mixtures(n, count, seed=0):
    """Gaussian rows of unit norm, redrawn until the condition number is under 10."""
    rng, kept = np.random.default_rng(seed), []
    while sum(map(len, kept)) < count:
        drawn = rng.normal(size=(min(4 * count, 50_000), n, n))
        drawn /= np.linalg.norm(drawn, axis=2, keepdims=True)
        kept.append(drawn[np.linalg.cond(drawn) < 10])
    return np.concatenate(kept)[:count]
