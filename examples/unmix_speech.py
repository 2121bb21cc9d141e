"""Mixes two voices and separates them. Give two mono WAV files, or none for generated voices."""

import sys

import numpy as np
import soundfile

import cbss
from cbss.papers.speech_like import RATE, speech_like

if len(sys.argv) == 3:
    (first, rate), (second, _) = map(soundfile.read, sys.argv[1:])
    voices = np.column_stack([first[: len(second)], second[: len(first)]])
else:
    voices, rate = speech_like(10 * RATE, 2), RATE

mixing = np.array([[1, 0.9], [0.7, 1]])
x = voices @ mixing.T
for separator in cbss.NS(), cbss.OnlineICA(), cbss.CorrelationMatching():
    y = separator.fit_transform(x)
    index = cbss.separation_index(separator.components_ @ mixing)
    print(f"{type(separator).__name__}: {10 * np.log10(index):.0f} dB")
soundfile.write("unmixed.wav", 0.95 * y / abs(y).max(0), rate)
