"""Removes blinks from an MNE Raw. Give an EDF file with an Fpz channel, or none to simulate."""

import sys

import mne
import numpy as np

import cbss


def simulated():
    rng, time = np.random.default_rng(0), np.arange(60 * 160) / 160
    blinks = sum(200 * np.exp(-(((time - at) / 0.1) ** 2)) for at in rng.uniform(0, 60, 20))
    rhythms = [5 * np.sin(2 * np.pi * f * time) + rng.normal(size=len(time)) for f in (6, 10, 21)]
    scalp = np.column_stack([[1, 0.4, 0.1, 0], rng.normal(size=(4, 3))])
    info = mne.create_info(["Fpz", "Fz", "Cz", "Oz"], 160, "eeg")
    return mne.io.RawArray(1e-6 * scalp @ [blinks, *rhythms], info)


mne.set_log_level("error")
raw = mne.io.read_raw_edf(sys.argv[1], preload=True) if sys.argv[1:] else simulated()
front = next(name for name in raw.ch_names if name.startswith("Fpz"))

model = cbss.ICA().fit(raw.copy().filter(1, None))
blinks = model.sources_like(raw, front)
cleaned = model.clean(raw, blinks)

blink = model.transform(raw)[:, blinks[0]]
correlation = abs(np.corrcoef(blink, raw.get_data(front)[0])[0, 1])
before, after = (1e6 * each.get_data(front).std() for each in (raw, cleaned))
print(f"Source {blinks[0]} has a correlation of {correlation:.2f} with Fpz")
print(f"Fpz went from {before:.0f} to {after:.0f} uV")
