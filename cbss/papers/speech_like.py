"""Signals that behave like speech, for when there are no recordings at hand."""

import numpy as np
from numpy.typing import NDArray

RATE = 8000


def speech_like(samples: int, count: int, seed: int = 0) -> NDArray:
    """(samples, count) at 8 kHz with unit power: noise through a formant, in syllables."""
    rng = np.random.default_rng(seed)
    hertz, time = np.fft.rfftfreq(samples, 1 / RATE), np.arange(samples) / RATE
    knots = np.arange(0, time[-1] + 0.2, 0.1)
    voices = np.empty((samples, count))
    for voice in voices.T:
        formant = 1 / np.hypot(1, (hertz - rng.uniform(300, 900)) / 300)
        voice[:] = np.fft.irfft(np.fft.rfft(rng.normal(size=samples)) * formant, samples)
        voice *= 0.02 + np.interp(time, knots, np.maximum(rng.normal(0.3, 1, len(knots)), 0))
    return voices / voices.std(0)
