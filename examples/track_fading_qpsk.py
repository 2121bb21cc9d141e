"""Tracks two QPSK users through a slowly fading channel with four antennas."""

import numpy as np

import cbss

rng, samples = np.random.default_rng(0), 40_000
symbols = np.exp(1j * np.pi * (rng.integers(4, size=(samples, 2)) / 2 + 0.25))
# Each gain is a sum of eight paths, with Doppler shifts of up to 1e-4 radians a sample.
shifts, phases = 1e-4 * np.cos(rng.uniform(0, np.pi, (4, 2, 8))), rng.uniform(0, 7, (4, 2, 8))
channel = np.exp(1j * (np.multiply.outer(np.arange(samples), shifts) + phases)).sum(-1) / 8**0.5
noise = 0.05 * rng.normal(size=(samples, 8)).view(complex)
x = np.einsum("tik,tk->ti", channel, symbols) + noise

run = cbss.OnlineICA(memory=200, n_sources=2).process_with_trajectory(x, every=100)
indices = cbss.separation_index(run.demixing @ channel[run.samples - 1])
print(f"Median index while tracking: {10 * np.log10(np.median(indices)):.0f} dB")
cbss.plot.constellations(run.outputs[-500:]).savefig("constellations.png")
