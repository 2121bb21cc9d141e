"""EDF and BDF."""

import statistics
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from .recording import Recording


def read(path: Path) -> Recording:
    reader = edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf
    signals: list[Any] = list(reader(path, header_encoding="latin-1").signals)
    if not signals:
        raise ValueError("it holds no signals")
    rate = statistics.mode(signal.sampling_frequency for signal in signals)
    kept = [s for s in signals if s.sampling_frequency == rate and s.label.lower() != "status"]
    others = ", ".join(s.label for s in signals if not any(s is k for k in kept))
    notes = [f"Left out {others}: triggers, or not sampled at {rate:g} Hz."] if others else []
    x = np.empty((len(kept[0].digital), len(kept)), order="F")
    for column, signal in zip(x.T, kept):
        column[:] = signal.data
    return Recording.of(x, [signal.label for signal in kept], rate, notes)
