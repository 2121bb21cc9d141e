"""Recordings that between them take every branch of the safe recursions."""

import numpy as np
from scipy.signal import lfilter
from support import mild_mixture, sources

SAMPLES = 2600  # a sudden offset is believed only after 2048


def mishaps(dtype, sensors=3):
    """Three sources in (samples, sensors) arrays, by name. The mishaps come at different times, so
    trials that share a vector take different branches."""
    rng, t = np.random.default_rng(0), np.arange(SAMPLES)[:, None]
    mixing, real, x = mild_mixture(sensors, dtype)[:, :3], np.finfo(dtype), {}
    first, second = np.eye(sensors)[:2]

    def drawn(*laws):
        def part():
            return np.hstack([sources(law, SAMPLES, 1, rng.integers(2**32)) for law in laws])

        return (part() + 1j * part()) / np.sqrt(2) if "complex" in dtype else part()

    def heard(s):
        noise = 0.01 * rng.normal(size=(SAMPLES, sensors))
        return s @ mixing.T + (sensors > 3) * noise

    def usual():
        return drawn("uniform", "Laplace", "4-PAM")

    def coloured(pole):
        return lfilter([np.sqrt(1 - pole**2)], [1, -pole], drawn(*["Laplace"] * 3), axis=0)

    def during(start, stop, inside, outside=1):
        return np.where((start <= t) & (t < stop), inside, outside)

    x["light tails"] = heard(drawn("uniform", "binary", "4-PAM"))
    x["heavy tails"] = heard(drawn(*["Laplace"] * 3) * rng.exponential(size=(SAMPLES, 3)))
    x["tiny first sample"] = heard(usual()) * during(0, 1, 1e-12)
    x["late start"] = (heard(usual()) + 5) * during(0, 43, 0) * during(43, 58, 1 - second)
    x["fade-in"] = heard(usual()) * 10.0 ** np.minimum(t / 50 - 12, 0)
    x["spikes"] = (
        heard(usual()) * during(7, 8, 1e6) * during(700, 703, 1e3) * during(901, 902, 1e15)
    )
    x["absent, then loud"] = heard(usual() * during(0, 1100, [1, 1, 0], [1, 1, 1e6]))
    x["source leaves"] = heard(usual() * during(60, 2300, [0, 1, 1]))
    x["jump of level"] = heard(usual()) * during(530, 1700, 1e4)
    x["swell"] = heard(usual()) * during(1300, 1800, 3)
    x["quiet gaps"] = heard(usual()) * during(410, 800, 1e-3) * during(1500, 1570, 1e-2)
    x["noisy pause"] = heard(usual() * during(900, 2300, 0)) + 0.02 * rng.normal(
        size=(SAMPLES, sensors)
    )
    x["silence"] = heard(usual()) * during(100, 170, real.smallest_subnormal) * during(990, 1200, 0)
    x["channel dies and returns"] = heard(usual()) * during(330, 1000, 1 - first)
    x["channel begins late"] = heard(usual()) * during(0, 1400, 1 - first)
    x["channel beyond reach"] = heard(usual()) * during(0, 610, 1 - second + 1e-14 * second)
    x["small offset step"] = heard(usual()) + during(1000, SAMPLES, 0.7, 0)
    x["offset steps"] = heard(usual()) + during(2250, 2450, 4, 0) + during(2520, SAMPLES, 300, 0)
    x["sudden offset"] = heard(usual()) + during(2240, SAMPLES, 30 * first, 0)
    x["drift"] = heard(usual()) + 20 + t / 200 * (first - second)
    x["coloured"] = heard(coloured(0.7))
    x["smooth"] = heard(coloured(0.98))
    x["turns smooth"] = heard(during(0, 300, usual(), coloured(0.99)))
    x["coloured, then loud"] = heard(coloured(0.75) * during(1900, SAMPLES, [1e3, 1, 1]))
    x["sparse"] = heard(usual() * np.where(rng.random((SAMPLES, 3)) < 0.01, 1, 0.01))
    x["recurring runs"] = heard(usual() * np.where(t % 200 > 190, 100, 1))
    noise = rng.normal(size=(SAMPLES, sensors, 2)) @ [1, 1j if "complex" in dtype else 0]
    x["noise first"] = heard(usual()) * during(0, 2300, 0) + 0.2 * noise
    x["artefact leaves"] = heard(usual()) + during(150, 500, 1e3, 0) * noise * first
    return {name: signal.astype(dtype) for name, signal in x.items()}
