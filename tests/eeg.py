"""A small simulated EEG, with blinks."""

import mne
import numpy as np
from scipy.signal import lfilter

NAMES = ["Fpz", "F3", "F4", "Cz", "P3", "P4", "Oz", "T7"]
BLINK_CHANNEL, RATE, SECONDS = "Fpz", 100, 60


def simulated():
    """A Raw with an EOG and a trigger channel, and its EEG without the blinks."""
    rng, time = np.random.default_rng(0), np.arange(SECONDS * RATE) / RATE
    blinks = sum(150e-6 * np.exp(-(((time - at) / 0.1) ** 2)) for at in rng.uniform(0, SECONDS, 20))
    poles = np.linspace(0.9, 0, len(NAMES) - 1)
    rhythms = np.array([lfilter([2e-6], [1, -p], rng.laplace(size=len(time))) for p in poles])
    brain = rng.normal(size=(len(NAMES), len(rhythms))) @ rhythms
    eeg = brain + np.outer([1, 0.5, 0.5, 0.2, 0.1, 0.1, 0.02, 0.1], blinks)
    eog, trigger = 2 * blinks + 5e-6 * rng.normal(size=len(time)), 7.0 * (time % 10 < 0.1)
    info = mne.create_info([*NAMES, "EOG", "STI"], RATE, ["eeg"] * len(NAMES) + ["eog", "stim"])
    raw = mne.io.RawArray(np.vstack([eeg, eog, trigger]), info, verbose=False)
    return raw.set_montage("easycap-M1"), brain
