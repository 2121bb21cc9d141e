"""cbss.ICA on each kind of source and fault."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.signal import butter, lfilter, resample_poly, sawtooth, sosfilt
from support import index_db, sources, with_noise

import cbss
from cbss._support.excerpt import excerpt
from cbss.ica.energy import fit_energy
from cbss.ica.estimator import MOST_SAMPLES
from cbss.papers.speech_like import speech_like

SAMPLES = 20_000
A = np.array([[1, 0.6, 0.3], [0.5, 1, -0.4], [0.2, 0.7, 1]])
T = np.arange(SAMPLES)[:, None]
NOISE = np.random.default_rng(9).normal(size=(SAMPLES, 3))
FIRST = np.array([True, False, False])


def standardised(s):
    return (s - s.mean(0)) / s.std(0)


def coloured(s, *poles):
    return np.column_stack([lfilter([1], [1, -p], c) for p, c in zip(poles, s.T, strict=True)])


SOURCES = {
    "Laplace": lambda: sources("Laplace", SAMPLES, 3),
    "uniform": lambda: sources("uniform", SAMPLES, 3),
    "held symbols": lambda: sources("binary", SAMPLES // 50, 3).repeat(50, 0),
    "waveforms": lambda: (
        np.hstack([np.sin(T / 20), np.sign(np.sin(T / 13)), sawtooth(T / 7)]) + 0.2 * NOISE
    ),
    "Gaussian spectra": lambda: coloured(NOISE, 0.9, 0.4, -0.3),
    "one spectrum": lambda: coloured(sources("Laplace", SAMPLES, 3), 0.97, 0.97, 0.97),
    "a slow wave": lambda: np.hstack([np.sin(T / 2000), sources("Laplace", SAMPLES, 2)]),
    "a trend": lambda: np.hstack([T, sources("uniform", SAMPLES, 2)]),
    "a tone": lambda: np.hstack([np.sin(T / 50), sources("Laplace", SAMPLES, 2)]),
    "bare waveforms": lambda: np.hstack(
        [np.sin(T / 125), np.sign(np.sin(T / 83)), sawtooth(T / 40)]
    )[:2000],
    "speech": lambda: speech_like(SAMPLES, 3),
    "one of each": lambda: np.hstack(
        [sources("uniform", SAMPLES, 1), coloured(NOISE[:, :1], 0.9), speech_like(SAMPLES, 1)]
    ),
}

FAULTS = {
    "loud start": lambda s: np.where(T < 200, 1000 * s, s) @ A.T,
    "missing cells": lambda s: np.where(NOISE > 3.3, -9999, s @ A.T),
    "dropout": lambda s: (s @ A.T + 5) * ~((T // 2000 == 4) & FIRST),
    "small spikes": lambda s: s @ A.T + 50 * FIRST * (NOISE > 3),
    "loose lead": lambda s: np.where((T // 2000 == 4) & FIRST, 0.01 * NOISE, s @ A.T),
    "loud lead": lambda s: np.where((T // 2000 == 4) & FIRST, 20 * NOISE, s @ A.T),
    "knocks": lambda s: s @ A.T + 30 * NOISE * (T % 701 == 0),
    "short packets": lambda s: (s * (T % 2500 < 600)) @ A.T + 3e-2 * NOISE,
    "silence": lambda s: (s @ A.T) * (T > 6000),
    "offset step": lambda s: s @ A.T + [20, -5, 2] * (T > 7000),
    "drift": lambda s: s @ A.T + [6, -4, 3] * T / SAMPLES,
    "packets": lambda s: (s * (T % 2500 < 1500)) @ A.T + 1e-2 * NOISE,
    "16 bits": lambda s: np.round(3000 * s @ A.T).astype(np.int16),
}


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_it_separates(kind, dtype):
    x = (standardised(SOURCES[kind]()) @ A.T + 3).astype(dtype)
    model = cbss.ICA().fit(x)
    y = model.transform(x)
    assert index_db(model, A) < -25
    assert y.dtype == dtype
    np.testing.assert_allclose(y.std(0), 1, 0.02)
    np.testing.assert_allclose(model.inverse_transform(y), x, atol=1e-4)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("law", ["uniform", "Laplace"])
def test_a_fault_does_not_rule_the_fit(fault, law):
    assert index_db(cbss.ICA().fit(FAULTS[fault](sources(law, SAMPLES, 3))), A) < -25


@pytest.mark.parametrize("seed", range(4))
def test_two_binary_sources_are_not_left_as_sum_and_difference(seed):
    mixing = np.random.default_rng(seed).normal(size=(2, 2))
    x = sources("binary", 1000, 2, seed).repeat(50, 0) @ mixing.T
    assert index_db(cbss.ICA().fit(x), mixing) < -25


@pytest.mark.parametrize("law", ["binary", "4-PAM", "Laplace"])
@pytest.mark.parametrize("circular", [0, 1])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_sources(law, circular, dtype):
    mixing = np.random.default_rng(0).normal(size=(3, 6)).view(complex)
    s = sources(law, SAMPLES, 3) + 1j * circular * sources(law, SAMPLES, 3, seed=1)
    assert index_db(cbss.ICA().fit((s @ mixing.T).astype(dtype)), mixing) < -25


def shaped(symbols, per_symbol, roll_off):
    """Root-raised-cosine pulses, with each source on its own clock phase."""
    pulses = np.zeros((len(symbols) * per_symbol, 3), complex)
    for k in range(3):
        pulses[k * per_symbol // 3 :: per_symbol, k] = symbols[:, k]
    edge = (abs(np.fft.fftfreq(len(pulses))) * per_symbol - 0.5) / roll_off + 0.5
    gains = np.cos(np.pi / 2 * np.clip(edge, 0, 1))
    return np.fft.ifft(np.fft.fft(pulses, axis=0) * gains[:, None], axis=0)


@pytest.mark.parametrize(("law", "quadrature"), [("4-PAM", 1j), ("binary", 1j), ("binary", 0)])
@pytest.mark.parametrize(("per_symbol", "roll_off"), [(2, 0.5), (4, 0.35), (16, 0.2)])
@pytest.mark.parametrize("snr_db", [np.inf, 25])
def test_pulse_shaped_symbols(law, quadrature, per_symbol, roll_off, snr_db):
    rng, count = np.random.default_rng(0), SAMPLES // per_symbol
    symbols = sources(law, count, 3) + quadrature * sources(law, count, 3, seed=1)
    mixing = A * np.exp(1j * rng.uniform(0, 7, (3, 3)))
    x = standardised(shaped(symbols, per_symbol, roll_off)) @ mixing.T
    x += rng.normal(size=(SAMPLES, 6)).view(complex) * 10 ** (-snr_db / 20)
    assert index_db(cbss.ICA().fit(x), mixing) < -25


@pytest.mark.parametrize("per_symbol", [2, 8])
def test_pulses_that_swell_at_each_symbol(per_symbol):
    count = SAMPLES // per_symbol
    symbols = sources("4-PAM", count, 3) + 1j * sources("4-PAM", count, 3, seed=1)
    x = standardised(shaped(symbols, per_symbol, 1)) @ A.T
    assert index_db(cbss.ICA().fit(x), A) < -25


BAND_LIMITED = {
    "slow waves": lambda: np.sin(T[:4000] / [140, 95, 70] + [0, 1, 2]),
    "held symbols": SOURCES["held symbols"],
    "oversampled": lambda: resample_poly(sources("uniform", SAMPLES // 4, 3), 4, 1),
}


@pytest.mark.parametrize("kind", BAND_LIMITED)
@pytest.mark.parametrize("snr_db", [30, 20])
def test_sensor_noise_in_an_empty_band_does_not_rule_the_fit(kind, snr_db):
    x = with_noise(standardised(BAND_LIMITED[kind]()) @ A.T, snr_db)
    assert index_db(cbss.ICA().fit(x), A) < -20


def test_sensor_noise_does_not_tell_gaussians_of_one_band_apart():
    s = sosfilt(butter(6, 0.2, output="sos"), NOISE, axis=0)
    with pytest.warns(cbss.SeparabilityWarning):
        assert cbss.ICA().fit(with_noise(s @ A.T, 30)).reliability_.max() < 0.75


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")
def test_frames_that_stand_still_but_for_rounding_are_silent(seed):
    rng = np.random.default_rng(seed)
    x = sources("binary", 400, 2, seed).repeat(50, 0) @ rng.normal(size=(2, 2))
    x *= 1 + np.finfo(float).eps * rng.integers(2, size=x.shape)
    assert cbss.CorrelationMatching().fit(x).rank_ == cbss.ICA().fit(x).rank_ == 2


def test_it_keeps_the_lead_of_correlation_matching_in_noise():
    x = with_noise(standardised(speech_like(60_000, 3)) @ A.T, 10)
    assert index_db(cbss.ICA().fit(x), A) < index_db(cbss.CorrelationMatching().fit(x), A) + 1


@pytest.mark.parametrize("n_sources", [None, 3])
def test_units_do_not_matter_and_the_rank_is_found(n_sources):
    mixing = np.random.default_rng(0).normal(size=(5, 3))
    x = sources("Laplace", SAMPLES, 3) @ mixing.T
    x = with_noise(x, 30) if n_sources else x
    scaled = x * [1e-9, 1, 3e7, 0.1, 500]
    first, second = (cbss.ICA(n_sources).fit(each) for each in (x, scaled))
    assert second.rank_ == (5 if n_sources else 3)
    shared = np.corrcoef(first.transform(x).T, second.transform(scaled).T)[:3, 3:]
    assert abs(shared).max(1).min() > 0.9999


def test_sources_that_cannot_be_told_apart_are_named():
    s = np.hstack([NOISE[:, :2], sources("Laplace", SAMPLES, 1)])
    with pytest.warns(cbss.SeparabilityWarning, match="cannot be told apart"):
        model = cbss.ICA().fit(s @ A.T)
    is_laplace = abs(np.corrcoef(model.transform(s @ A.T).T, s[:, 2])[-1, :3]) > 0.99
    np.testing.assert_array_equal(model.reliability_ > 0.95, is_laplace)


def test_gaussians_under_one_envelope_cannot_be_told_apart():
    envelope = np.random.default_rng(0).uniform(size=(20, 1)).repeat(SAMPLES // 20, 0)
    with pytest.warns(cbss.SeparabilityWarning):
        assert cbss.ICA().fit(envelope * NOISE @ A.T).reliability_.max() < 0.75


def test_a_trend_under_sensor_noise():
    s = standardised(np.hstack([T, sources("Laplace", SAMPLES, 2)]))
    assert index_db(cbss.ICA().fit(with_noise(s @ A.T, 40)), A) < -25


@pytest.mark.parametrize("law", ["uniform", "Laplace"])
def test_so_many_sources_that_their_mixtures_look_gaussian(law):
    mixing = np.random.default_rng(0).normal(size=(32, 32))
    assert index_db(cbss.ICA().fit(sources(law, 4000, 32) @ mixing.T), mixing) < -18


def test_reliability_tells_the_size_of_the_error():
    told, found = [], []
    for seed in range(12):
        s = sources("Laplace", 2000, 3, seed)
        model = cbss.ICA().fit(s @ A.T)
        powers = (model.components_ @ A) ** 2
        found.append(powers.sum(1) / powers.max(1) - 1)
        told.append(1 / model.reliability_**2 - 1)
    assert 0.5 < np.mean(told) / np.mean(found) < 2


def test_the_score_is_the_gradient_of_the_energy():
    y = standardised(SOURCES["one of each"]()[:4096]).T.astype(np.float32, order="C")
    energy = fit_energy(y)
    score = energy.scores(y, np.empty_like(y), None, 1).values
    change = 0.002 * (y + y[::-1])
    above, below = (energy.scores(v, v.copy(), None, 1).energy for v in (y + change, y - change))
    assert (above - below) / 2 == pytest.approx(np.sum(score * change) / y.shape[1], rel=0.02)


def test_the_same_result_from_threads_blocks_files_and_pickles(tmp_path):
    x = sources("uniform", 100_000, 3) @ A.T
    model = cbss.ICA(threads=1).fit(x)
    model.save(tmp_path / "model.npz")
    for other in cbss.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(other.transform(x), model.transform(x))
        np.testing.assert_array_equal(other.reliability_, model.reliability_)
    np.testing.assert_array_equal(cbss.ICA(threads=2).fit(x).components_, model.components_)
    in_blocks = cbss.ICA().fit_blocks(lambda: np.array_split(x, 7), len(x))
    np.testing.assert_allclose(in_blocks.components_, model.components_, atol=0.01)


def test_a_long_memory_map_is_not_copied(tmp_path):
    np.save(tmp_path / "x.npy", (sources("uniform", 8_000_000, 3) @ A.T))
    x = np.load(tmp_path / "x.npy", mmap_mode="r")
    tracemalloc.start()
    model = cbss.ICA().fit(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 2
    assert index_db(model, A) < -45
    whole, split = (
        excerpt(blocks, len(x), MOST_SAMPLES) for blocks in ([x], np.array_split(x, 999))
    )
    assert len(whole) == MOST_SAMPLES
    np.testing.assert_array_equal(whole, split)


def test_a_long_recording_of_many_channels_takes_little_memory():
    mixing = np.random.default_rng(0).normal(size=(64, 64))
    block = coloured(sources("Laplace", 10_000, 64), *np.linspace(-0.9, 0.9, 64)) @ mixing.T
    tracemalloc.start()
    model = cbss.ICA().fit_blocks(lambda: [block] * 20, 20 * len(block))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert index_db(model, mixing) < -15


def test_many_channels():
    mixing = np.random.default_rng(0).normal(size=(400, 3))
    x = with_noise(sources("Laplace", 5000, 3) @ mixing.T, 10)
    model = cbss.ICA(3).fit(x)
    assert index_db(model, mixing) < -25
    assert model.inverse_transform(model.transform(x)).shape == x.shape


@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")
@pytest.mark.parametrize("samples", [32, 70, 300])
def test_a_short_recording(samples):
    model = cbss.ICA().fit(sources("binary", samples, 3) @ A.T + 0.01 * NOISE[:samples])
    assert index_db(model, A) < -15 or model.reliability_.min() < 0.95


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.zeros((2, 5000)), "outside 2 to 1024.*transposed"),
        (np.ones((5000, 2)), "constant"),
        (NOISE[:10], "too few samples"),
        (np.where(T == 77, np.nan, NOISE), "NaN at sample 77"),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(x, cause):
    model = cbss.ICA().fit(sources("uniform", 3000, 3) @ A.T)
    with pytest.raises(ValueError, match=cause):
        model.fit(x)
    assert index_db(model, A) < -25


@pytest.mark.parametrize(("pole", "samples"), [(0.9, 500), (0.99, 2000)])
def test_slow_gaussians_of_one_spectrum_are_never_called_reliable(pole, samples):
    for seed in range(20):
        s = coloured(np.random.default_rng(seed).normal(size=(samples, 2)), pole, pole)
        with pytest.warns(cbss.SeparabilityWarning):
            cbss.ICA().fit(s @ A[:2, :2].T)


@pytest.mark.parametrize("units", [[1, 1, 1], [1e-3, 1, 1e4]])
def test_a_sensor_that_hears_mostly_noise_takes_no_source_s_place(units):
    s = np.random.default_rng(0).choice([-1.0, 1], (SAMPLES, 2))
    x = (s @ [[1, 0.4, 0.03], [0.6, 1, 0.02]] + 0.1 * NOISE) * units
    assert abs(cbss.ICA(2).fit_transform(x).T @ s / SAMPLES).max(0).min() > 0.97
