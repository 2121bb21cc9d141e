"""Whole commands, start-up included."""

import subprocess
import sys
import tempfile
import time
from functools import partial

import soundfile
from harness import mild_mixture, race, report, section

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
app(["separate", "{}.wav", "-o", "y.wav", "--force"], standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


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
        ours, peer = race(partial(python, SEPARATE.format("short")), partial(python, FASTICA))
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
        kilobytes = int(python(SEPARATE.format("long")).split()[-1])
        seconds = time.perf_counter() - middle
        what = "an hour of 8 channels, time against two reads and a write"
        report(what, seconds / (middle - start), at_most=2, note=f"{seconds:.0f} s")
        report("an hour of 8 channels, peak memory", kilobytes / 1e3, at_most=300, unit=" MB")
