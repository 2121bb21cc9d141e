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
x = raw.filter(1, None).get_data("eeg").T
front = next(k for k, name in enumerate(raw.copy().pick("eeg").ch_names) if name.startswith("Fpz"))

model = cbss.CorrelationMatching()
sources = model.fit_transform(x)
correlations = abs(np.corrcoef(x[:, front], sources.T)[0, 1:])
cleaned = model.inverse_transform(sources, exclude=[correlations.argmax()])
raw.apply_function(lambda _: cleaned.T, picks="eeg", channel_wise=False)

print(f"Source {correlations.argmax()} has a correlation of {correlations.max():.2f} with Fpz")
print(f"Fpz went from {1e6 * x[:, front].std():.0f} to {1e6 * cleaned[:, front].std():.0f} uV")
