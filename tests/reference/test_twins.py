"""C and the numpy reference give the same bits."""

import numpy as np
import pytest
from mishaps import mishaps
from support import (
    ADAPTIVE,
    DTYPES,
    F1,
    SAFE,
    assert_same_bits,
    assert_same_results,
    each,
    every_instruction_set,
    gentle,
    mild_mixture,
    mixed,
    random_mixtures,
    sources,
)

import cbss
from cbss.lab.job.sources import LAWS
from cbss.lab.report.totals import Total
from cbss.reference import arithmetic, score


def assert_stream_matches(separator, x, monkeypatch):
    expected = cbss.reference.process(separator, x)
    cuts = np.sort(np.random.default_rng(1).integers(0, len(x), 6))
    for _ in every_instruction_set(monkeypatch):
        for blocks in ([x], np.split(x, cuts), np.split(x, len(x))):
            separator.reset()
            assert_same_bits(np.vstack([separator.process(b) for b in blocks]), expected.outputs)
            assert_same_bits(separator.components_, expected.demixing)


def assert_sweep_matches(separator, monkeypatch, **study):
    expected = cbss.reference.sweep(separator, **study)
    for _ in every_instruction_set(monkeypatch):
        assert_same_results(cbss.sweep(separator, **study), expected)
    return expected


@each(ADAPTIVE)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [2, 3, 4, 5, 8, 17])
def test_stream(kind, dtype, n, monkeypatch):
    assert_stream_matches(gentle(kind, n), mixed(300 if n < 8 else 60, n, dtype), monkeypatch)


@each(ADAPTIVE)
def test_stream_of_64_channels(kind):
    x, separator = mixed(34, 64), gentle(kind, 64)
    assert_same_bits(separator.process(x), cbss.reference.process(separator, x).outputs)


@each(SAFE)
@pytest.mark.parametrize("dtype", DTYPES)
def test_stream_with_silence_spikes_and_memory(kind, dtype, monkeypatch):
    x = mixed(700, 3, dtype, "Laplace") + 5
    x[:40], x[100:130], x[200] = 0, np.finfo(dtype).smallest_subnormal, 1e20
    x[40:50, 1] = 0
    assert_stream_matches(kind(memory=100), x, monkeypatch)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("memory", "n", "samples"), [(24, 3, 400), (None, 3, 1200), (None, 5, 1500)]
)
def test_symbols_in_noise(dtype, memory, n, samples, monkeypatch):
    """Clean symbols make a short memory step briskly, and noisy ones have their cubic stressed."""
    x, noise = mixed(samples, n, dtype, "binary"), mixed(samples, n, dtype, "uniform", seed=1)
    recordings = {f"noise of {size}": x + size * noise for size in (0.01, 0.2, 0.7)}
    assert_trials_match(cbss.OnlineICA(memory=memory), recordings, monkeypatch)


@each([cbss.OnlineICA, cbss.NS.as_published])
@pytest.mark.parametrize("dtype", DTYPES)
def test_stream_with_more_sensors_than_sources(kind, dtype):
    x = mixed(300, 5, dtype) * np.array([0, 1, 0.1, 1, 1], dtype)
    x[150:190] = 0
    separator = kind(n_sources=3)
    assert_same_bits(separator.process(x), cbss.reference.process(separator, x).outputs)


def assert_trials_match(separator, recordings, monkeypatch):
    """The reference runs the recordings as one batch. C runs them as streams, as sweeps of one
    trial, and as one sweep in which they share vectors."""
    batch = np.array(list(recordings.values()))
    expected = cbss.reference.process(separator, batch)
    indices = score.separation_index(arithmetic.power(np.moveaxis(expected.demixing, 0, -1)))

    def summed_indices(x):
        study = {"mixing": np.eye(x.shape[2]), "sources": x, "trials": len(x), "dtype": x.dtype}
        return cbss.sweep(separator, **study)._tally.totals[0, :, Total.INDEX]

    for _ in every_instruction_set(monkeypatch):
        alone = []
        for (name, x), outputs, demixing, index in zip(recordings.items(), *expected, indices):
            separator.reset()
            np.testing.assert_array_equal(separator.process(x), outputs, err_msg=name)
            assert_same_bits(separator.components_, demixing)
            alone.append(summed_indices(x[None]))
            assert alone[-1][-1] == index, name
        assert_same_bits(summed_indices(batch), arithmetic.total(alone))


@each(SAFE)
@pytest.mark.parametrize("dtype", DTYPES)
def test_mishaps(kind, dtype, monkeypatch):
    assert_trials_match(kind(), mishaps(dtype), monkeypatch)


@each(SAFE)
def test_a_clock_that_goes_back(kind, monkeypatch):
    steady = sources("uniform", 5200, 6).view(complex).astype("complex64")
    ramp = np.linspace(0, 2, len(steady), dtype="float32")[:, None]
    x = {"steady": steady, "turning": steady + ramp * steady[:, [1, 2, 0]]}
    separator = kind()
    assert_trials_match(separator, x, monkeypatch)
    separator.reset()
    blocks = np.split(x["turning"], 52)
    ages = [float(separator.partial_fit(b)._stream.stages[-1].fields["guard.age"]) for b in blocks]
    assert np.diff(ages).min() < 0


@each(SAFE)
def test_mishaps_in_a_sweep_with_memory(kind, monkeypatch):
    """So short a memory takes the gain towards an absent source to its bound."""
    batch = np.array(list(mishaps("float32").values()))[:, :1200]
    study = {"mixing": np.eye(3), "sources": batch, "trials": len(batch), "dtype": "float32"}
    assert_sweep_matches(kind(memory=30), monkeypatch, **study)


@pytest.mark.parametrize("dtype", DTYPES)
def test_mishaps_with_more_sensors_than_sources(dtype, monkeypatch):
    recordings, separator = mishaps(dtype, sensors=4), cbss.EASI(n_sources=3)
    recordings["dead channel"] = recordings["light tails"] * np.array([1, 0, 1, 1], dtype)
    batch = np.array(list(recordings.values()))
    expected = cbss.reference.process(separator, batch).outputs
    for _ in every_instruction_set(monkeypatch):
        for name, outputs in zip(recordings, expected):
            separator.reset()
            np.testing.assert_array_equal(separator.process(recordings[name]), outputs, name)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_mishaps_in_a_sweep_with_more_sensors_than_sources(dtype, monkeypatch):
    batch = np.array(list(mishaps(dtype).values()))[:, :1200]
    mixing = np.vstack([np.eye(3), [0, 0, 0], [0.5, -1, 0.3]])
    study = {"mixing": mixing, "sources": batch, "trials": len(batch), "dtype": dtype}
    assert_sweep_matches(cbss.EASI(), monkeypatch, **study)


@each([cbss.NS, cbss.PWS, cbss.EASI])
@pytest.mark.parametrize("sign", [-1, 1])
def test_stream_with_a_given_sign(kind, sign, monkeypatch):
    assert_stream_matches(kind(kurtosis_sign=sign), mixed(100, 2, "float32"), monkeypatch)


def test_reference_takes_a_batch():
    batch = np.array([mixed(100, 3, seed=seed) for seed in range(4)])
    outputs = cbss.reference.process(cbss.NS(), batch).outputs
    assert_same_bits(outputs, [cbss.NS().process(x) for x in batch])


@each(ADAPTIVE)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [2, 3, 4, 6])
def test_sweep(kind, dtype, n, monkeypatch):
    study = {"mixing": mild_mixture(n, dtype), "trials": 75, "samples": 150, "every": 20}
    assert_sweep_matches(gentle(kind, n), monkeypatch, sources="4-PAM", dtype=dtype, **study)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_sweep_of_each_law(law, dtype, monkeypatch):
    study = {"mixing": random_mixtures(2, 37), "trials": 37, "samples": 100, "seed": 2**64 - 1}
    assert_sweep_matches(cbss.PWS(), monkeypatch, sources=law, dtype=dtype, **study)


def test_sweep_with_divergence_on_a_grid(monkeypatch):
    grid = {"step": [0.002, 0.1, 0.5], "gain_step": [0.02, 0.2]}
    study = {"mixing": F1, "trials": 21, "samples": 200, "grid": grid}
    result = assert_sweep_matches(cbss.NS.as_published(), monkeypatch, **study)
    assert result.diverged.min() == 0 < result.diverged.max()


@pytest.mark.parametrize(("trials", "cells"), [(9001, 1), (700, 7), (9, 700)])
def test_any_thread_count(trials, cells):
    grid = {"step": np.linspace(0.001, 0.003, cells)}
    study = {"mixing": F1, "trials": trials, "samples": 120, "every": 50, "grid": grid}
    first, *others = (
        cbss.sweep(cbss.NS.as_published(), threads=t, quantiles=True, **study) for t in (1, 2, 3, 7)
    )
    for other in others:
        assert_same_results(other, first)
    study["grid"] = {"step": [0.001]}
    assert_same_bits(first.mean[:1], cbss.reference.sweep(cbss.NS.as_published(), **study).mean)


SCENARIOS = {
    "random": {"mixing": cbss.RandomMixing(3), "sources": ["8-PAM", "Gaussian", "Laplace"]},
    "complex": {
        "mixing": cbss.RandomMixing(2, complex=True),
        "sources": ["8-PSK", "16-QAM"],
        "snr_db": 15,
        "symbol_errors": True,
    },
    "sensors": {
        "mixing": cbss.RandomMixing(2, 5),
        "sources": "4-PAM",
        "snr_db": 10,
        "symbol_errors": True,
    },
    "real mixture of QPSK": {
        "mixing": cbss.RandomMixing(2, 3),
        "sources": ["QPSK", "binary"],
        "symbol_errors": True,
    },
    "drift": {
        "mixing": cbss.Drift(F1, cbss.RandomMixing(2), 10, 75),
        "grid": {"snr_db": [5, np.inf]},
    },
    "jump": {
        "mixing": cbss.Jump(random_mixtures(2, 37), F1, 40),
        "sources": cbss.Modulated(period=7),
    },
    "given": {"mixing": F1, "sources": mixed(120, 2) * [1, 0.5], "snr_db": 20},
    "given per trial": {"mixing": F1, "sources": mixed(3700, 2, "complex128").reshape(37, 100, 2)},
}


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_scenarios(name, dtype, monkeypatch):
    study = {"trials": 37, "samples": 100, "every": 15, "quantiles": True, "dtype": dtype}
    separators = [cbss.NS(), cbss.EASI.as_published()]
    assert_sweep_matches(separators, monkeypatch, **study | SCENARIOS[name])


@each(ADAPTIVE)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_word_lengths(kind, dtype, monkeypatch):
    grid = {"adc_bits": [4, None], "coefficient_bits": [9, 30]}
    study = {"mixing": F1, "trials": 5, "samples": 70, "every": 35, "adc_full_scale": 1.3}
    assert_sweep_matches(kind(), monkeypatch, grid=grid, dtype=dtype, **study)
