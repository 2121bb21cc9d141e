"""Whole commands, start-up included."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import edfio
import numpy as np
import soundfile
from harness import mild_mixture, race, report, section
from scipy.signal import lfilter

from cbss.papers.speech_like import speech_like

FASTICA = """
import soundfile
from sklearn.decomposition import FastICA
x, rate = soundfile.read("short.wav")
y = FastICA(whiten_solver="eigh").fit_transform(x)
soundfile.write("y.wav", y / abs(y).max(0), rate)"""

READ_TWICE_WRITE_ONCE = """
import soundfile
for block in soundfile.blocks("long.wav", 2**17, dtype="float32"):
    pass
with soundfile.SoundFile("y.wav", "w", 48000, 8, "PCM_16") as out:
    for block in soundfile.blocks("long.wav", 2**17, dtype="float32"):
        out.write(block)"""

SEPARATE = """
from cbss.cli.app import app
app("separate {} --force".split(), standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def write_an_hour_of_eeg(path):
    """64 channels at 500 Hz: coloured sources, and blinks that are largest in channel 0."""
    rng, samples = np.random.default_rng(0), 3600 * 500
    sources = np.empty((64, samples), "float32")
    for source, pole in zip(sources, np.linspace(0.5, 0.98, 64)):
        source[:] = lfilter([np.sqrt(1 - pole**2)], [1, -pole], rng.laplace(size=samples))
    sources[0] = 100 * np.convolve(rng.random(samples) < 1 / 2000, np.hanning(150), "same")
    mixing = rng.normal(size=(64, 64)).astype("float32")
    mixing[:, 0] = np.geomspace(2, 0.01, 64)
    signals = [
        edfio.EdfSignal((row @ sources).astype(float), 500, label=f"E{k}", physical_dimension="uV")
        for k, row in enumerate(mixing)
    ]
    edfio.Edf(signals).write(path)


def main():
    section("The command line")
    with tempfile.TemporaryDirectory() as folder:

        def python(program):
            return subprocess.check_output([sys.executable, "-c", program], cwd=folder)

        ours, numpy = race(partial(python, "import cbss"), partial(python, "import numpy"))
        report("import cbss, against import numpy", ours / numpy, at_most=2)

        soundfile.write(
            f"{folder}/short.wav", speech_like(441_000, 2) @ mild_mixture(2).T / 20, 44_100
        )
        ours, peer = race(
            partial(python, SEPARATE.format("short.wav -o y.wav")), partial(python, FASTICA)
        )
        report(
            "10 s of stereo, time against a FastICA script",
            ours / peer,
            at_most=0.5,
            note=f"{ours:.2f} s",
        )

        minute = speech_like(60 * 48_000, 8) @ mild_mixture(8).T / 20
        with soundfile.SoundFile(f"{folder}/long.wav", "w", 48_000, 8, "PCM_16") as file:
            for _ in range(60):
                file.write(minute)
        start = time.perf_counter()
        python(READ_TWICE_WRITE_ONCE)
        middle = time.perf_counter()
        kilobytes = int(python(SEPARATE.format("long.wav -o y.wav")).split()[-1])
        seconds = time.perf_counter() - middle
        what = "an hour of 8 channels, time against two reads and a write"
        report(what, seconds / (middle - start), at_most=2, note=f"{seconds:.0f} s")
        report("an hour of 8 channels, peak memory", kilobytes / 1e3, at_most=300, unit=" MB")

        Path(folder, "long.wav").unlink()
        write_an_hour_of_eeg(f"{folder}/long.edf")
        for output in "y.edf", "y_raw.fif":
            start = time.perf_counter()
            said = python(SEPARATE.format(f"long.edf -o {output} --highpass 1 --remove-like E0"))
            what, seconds = f"an hour of EEG cleaned into {output}", time.perf_counter() - start
            peak = int(said.split()[-1]) / 1e3
            report(f"{what}, peak memory", peak, at_most=500, unit=" MB", note=f"{seconds:.0f} s")
