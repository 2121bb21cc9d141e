"""Ordinary signals and mishaps, on which the default settings must work."""

import numpy as np
import pytest
from scipy import signal
from support import index_db, mild_mixture, with_noise

import cbss
from cbss import CorrelationMatching
from cbss.papers.speech_like import speech_like

SAMPLES = 30_000
SEEDS = pytest.mark.parametrize("seed", range(3))


def mixture(rng, n, condition=3):
    left, right = np.linalg.qr(rng.normal(size=(2, n, n)))[0]
    return left * np.geomspace(1, 1 / condition, n) @ right


def bursts(rng, n, samples=SAMPLES):
    return rng.normal(size=(samples, n)) * rng.uniform(size=(30, n)).repeat(samples // 30, 0)


def coloured(rng, poles, samples=SAMPLES):
    s = np.column_stack([signal.lfilter([1], [1, -p], rng.normal(size=samples)) for p in poles])
    return s / s.std(0)


def heartbeats(rng, periods, samples):
    s = np.zeros((samples, len(periods)))
    for k, period in enumerate(periods):
        at = np.cumsum(rng.normal(period, 3, samples)).astype(int)
        s[at[at < samples], k] = 1
    beats = signal.lfilter(np.diff(signal.windows.gaussian(15, 2)), 1, s, axis=0)
    return with_noise(beats / beats.std(0), 20)


def fitted_db(x, A, **settings):
    return index_db(CorrelationMatching(**settings).fit(x), A)


@SEEDS
@pytest.mark.parametrize("samples", [2500, 60_000])
def test_quick_heartbeats_of_one_shape(seed, samples):
    rng = np.random.default_rng(seed)
    s, A = heartbeats(rng, [180, 130, 100, 70, 55], samples), mixture(rng, 5)
    assert fitted_db(s @ A.T, A) < -30
    stream = CorrelationMatching()
    for chunk in np.array_split(s @ A.T, 9):
        stream.partial_fit(chunk)
    assert index_db(stream, A) < -30


@SEEDS
def test_a_few_periods_of_slow_waves(seed):
    rng, t = np.random.default_rng(seed), np.linspace(0, 8, 2000)
    s = np.column_stack([np.sin(2 * t), signal.square(3 * t), signal.sawtooth(2 * np.pi * t)])
    A = mixture(rng, 3)
    assert fitted_db((s + 0.2 * rng.normal(size=s.shape)) @ A.T, A) < -20


@SEEDS
@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")
def test_drift_and_steps_are_not_taken_for_slow_waves(seed):
    rng, ramp = np.random.default_rng(seed), np.linspace(0, 1, SAMPLES)[:, None]
    s, A = coloured(rng, [0.9, 0.5, -0.3]), mixture(rng, 3)
    baseline = 5 * rng.normal(size=3) * ramp + 10 * rng.normal(size=3) * (ramp > 0.4)
    assert fitted_db(s @ A.T + baseline, A) < -18


@SEEDS
def test_lags_that_hold_only_noise_have_no_vote(seed):
    rng = np.random.default_rng(seed)
    A = mixture(rng, 2)
    x = with_noise(bursts(rng, 2, 3000) @ A.T, 10)
    assert fitted_db(x, A) < max(-25, fitted_db(x, A, lags=[0]) + 3)


@SEEDS
def test_an_ill_conditioned_mixture_of_spectra(seed):
    rng = np.random.default_rng(seed)
    A = mixture(rng, 4, condition=1e4)
    assert fitted_db(coloured(rng, [0.9, 0.5, 0.1, -0.3]) @ A.T, A) < -28


def cells(count, value):
    def spoil(rng, x):
        x[rng.integers(len(x), size=count), rng.integers(x.shape[1], size=count)] = value

    return spoil


def knocks(rng, x):
    x[rng.integers(len(x), size=40)] = 300 * rng.normal(size=(40, x.shape[1]))


def dropout(rng, x):
    x[5000:14_000, 0] = 0


def unplugged(rng, x):
    x[5000:9000, 0] = 0.05 * rng.normal(size=4000)


def loud_lead(rng, x):
    x[5000:9000, 0] = 20 * rng.normal(size=4000)


def loud_start(rng, x):
    x[:1000] *= 1e4


def rounded_quiet_passage(rng, x):
    x[5000:12_000] *= 1e-3
    x[:] = np.round(500 * x)


FAULTS = {
    "20 cells": cells(20, -9999),
    "300 cells": cells(300, -9999),
    "huge cells": cells(20, 1e30),
    "mild cells": cells(20, 50),
    **{
        f.__name__: f
        for f in (knocks, dropout, unplugged, loud_lead, loud_start, rounded_quiet_passage)
    },
}


@SEEDS
@pytest.mark.parametrize("kind", ["bursts", "spectra"])
@pytest.mark.parametrize("fault", FAULTS)
def test_faults_do_not_rule_the_fit(seed, kind, fault):
    rng = np.random.default_rng(seed)
    s = bursts(rng, 3) if kind == "bursts" else coloured(rng, [0.9, 0.4, -0.3])
    A = mixture(rng, 3)
    x = s @ A.T
    FAULTS[fault](rng, x)
    assert fitted_db(x, A) < (-35 if kind == "bursts" else -22)


def test_spikes_are_left_out_of_the_mean_and_the_scale():
    rng = np.random.default_rng(0)
    clean = bursts(rng, 3) @ mixture(rng, 3).T
    x = clean.copy()
    cells(20, -9999)(rng, x)
    y = CorrelationMatching().fit(x).transform(clean)
    np.testing.assert_allclose([y.mean(0), y.std(0)], [[0] * 3, [1] * 3], atol=0.05)


@SEEDS
def test_sources_that_take_turns_in_16_bits(seed):
    rng = np.random.default_rng(seed)
    A, turns = mixture(rng, 6), np.eye(6).repeat(SAMPLES // 6, 0)
    assert fitted_db(np.round(5000 * (bursts(rng, 6) * turns) @ A.T).astype("int16"), A) < -50


@pytest.mark.parametrize("kind", ["bursts", "spectra"])
@pytest.mark.parametrize(("channels", "n_sources"), [(3, None), (7, 3)])
def test_no_channel_s_unit_matters(kind, channels, n_sources):
    rng = np.random.default_rng(0)
    s = bursts(rng, 3) if kind == "bursts" else coloured(rng, [0.9, 0.4, -0.3])
    x = with_noise(s @ rng.normal(size=(3, channels)), 25)
    y, other = (
        CorrelationMatching(n_sources).fit_transform(x * units)
        for units in (1, np.geomspace(1e-9, 1e6, channels))
    )
    np.testing.assert_allclose(abs(y.T @ other / len(y)).max(1), 1, atol=1e-8)


@pytest.mark.parametrize("n", [2, 5, 30])
@pytest.mark.parametrize("pole", [0, 0.9])
def test_steady_gaussians_of_one_spectrum_warn(n, pole):
    x = coloured(np.random.default_rng(0), [pole] * n, 10_000) @ mild_mixture(n).T
    with pytest.warns(cbss.SeparabilityWarning, match="cannot be told apart"):
        assert CorrelationMatching().fit(x).reliability_.max() < 0.72


def test_a_background_of_alike_sources_is_marked_without_a_warning():
    rng = np.random.default_rng(0)
    s = np.column_stack([6 * bursts(rng, 2), rng.normal(size=(SAMPLES, 10))])
    reliability = CorrelationMatching().fit(s @ mixture(rng, 12).T).reliability_
    assert reliability[:2].min() > 0.99
    assert reliability[2:].max() < 0.5


@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")
@pytest.mark.parametrize("kind", ["bursts", "spectra"])
def test_reliability_foretells_the_error(kind):
    foretold, found = [], []
    for rng in map(np.random.default_rng, range(20)):
        s = bursts(rng, 4, 1500) if kind == "bursts" else coloured(rng, [0.8, 0.5, 0.1, -0.3], 5000)
        model = CorrelationMatching().fit(s / s.std(0))
        powers = model.components_**2
        foretold += list(1 / model.reliability_**2 - 1)
        found += list(powers.sum(1) / powers.max(1) - 1)
    assert 1 / 3 < np.median(foretold) / np.median(found) < 20  # lags are judged warily


def test_many_steady_sources_of_different_spectra():
    rng = np.random.default_rng(0)
    tones = np.linspace(0.4, 2.7, 24)
    s = [signal.lfilter([1], [1, -1.8 * np.cos(f), 0.81], rng.normal(size=SAMPLES)) for f in tones]
    A = mixture(rng, 24)
    model = CorrelationMatching().fit(np.transpose(s) @ A.T)
    shares = (model.components_ @ A * np.std(s, 1)) ** 2
    reliable = model.reliability_ > 0.95
    assert reliable.sum() >= 12
    assert (shares.max(1) / shares.sum(1))[reliable].min() > 0.9


@pytest.mark.parametrize("share", [0.5, 0.35, 0.1])
def test_sources_that_are_heard_only_now_and_then_over_noise(share):
    mixing = np.array([[1, 0.6, 0.3], [0.5, 1, 0.4], [0.2, 0.7, 1]])
    s = np.zeros((int(40_000 / share), 3))
    s[:40_000] = speech_like(40_000, 3)
    x = s / s[:40_000].std(0) @ mixing.T + 0.03 * np.random.default_rng(0).normal(size=s.shape)
    assert index_db(CorrelationMatching().fit(x), mixing) < -35


T = np.arange(SAMPLES)[:, None]


@pytest.mark.parametrize("method", [CorrelationMatching, cbss.ICA])
@pytest.mark.parametrize(
    "frequencies",
    [[0.01, 0.13, 0.4], [0.008, 0.012, 0.028], np.array([110, 250, 62.5]) / 1000 * np.pi],
)
@pytest.mark.parametrize(("snr_db", "limit"), [(np.inf, -60), (40, -30)])
def test_tones(method, frequencies, snr_db, limit):
    A = mixture(np.random.default_rng(0), 3)
    assert index_db(method().fit(with_noise(np.sin(T * frequencies) @ A.T, snr_db)), A) < limit


@SEEDS
def test_noisy_tones_beside_a_source_that_is_not_steady(seed):
    rng, time = np.random.default_rng(seed), T[:9600] / 160
    blinks = np.exp(-(((time - rng.uniform(0, 60, 20)) / 0.1) ** 2)).sum(1, keepdims=True)
    rhythms = np.sin(2 * np.pi * time * [6, 10, 21]) + 0.2 * rng.normal(size=(len(time), 3))
    A = mixture(rng, 4)
    assert fitted_db(np.hstack([4 * blinks, rhythms]) @ A.T, A) < -25


@SEEDS
def test_a_trend_is_a_source_if_nothing_else_is_in_its_direction(seed):
    rng = np.random.default_rng(seed)
    A = mixture(rng, 3)
    assert fitted_db(np.hstack([3 * T / SAMPLES, coloured(rng, [0.9, -0.3])]) @ A.T, A) < -30


@SEEDS
@pytest.mark.parametrize("on", [600, 1500])
def test_packets_over_noise_are_told_apart_by_spectrum_or_not_at_all(seed, on):
    rng = np.random.default_rng(seed)
    A, noise, gate = mixture(rng, 3), 0.01 * rng.normal(size=(SAMPLES, 3)), on > T % 2500
    assert fitted_db(gate * coloured(rng, [0.9, 0.3, -0.3]) @ A.T + noise, A) < -25
    with pytest.warns(cbss.SeparabilityWarning):
        CorrelationMatching().fit(gate * rng.uniform(-1, 1, (SAMPLES, 3)) @ A.T + noise)


@SEEDS
@pytest.mark.parametrize("held", [7, 50])
@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")
def test_held_symbols_are_separated_or_marked(seed, held):
    rng = np.random.default_rng(seed)
    A = mixture(rng, 3)
    model = CorrelationMatching().fit(rng.choice([-1.0, 1], (600, 3)).repeat(held, 0) @ A.T)
    assert index_db(model, A) < -20 or model.reliability_.min() < 0.75


@SEEDS
def test_a_loose_lead_lends_alike_sources_no_reliability(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (SAMPLES, 2)) @ mixture(rng, 2).T
    loud_lead(rng, x)
    with pytest.warns(cbss.SeparabilityWarning):
        CorrelationMatching().fit(x)


@pytest.mark.parametrize("kind", ["bursts", "spectra"])
def test_a_sensor_that_hears_mostly_noise_takes_no_source_s_place(kind):
    rng = np.random.default_rng(0)
    s = bursts(rng, 2) if kind == "bursts" else coloured(rng, [0.9, -0.3])
    s /= s.std(0)
    x = s @ [[1, 0.4, 0.01], [0.6, 1, 0.01]] + 0.05 * rng.normal(size=(len(s), 3))
    assert abs(CorrelationMatching(2).fit_transform(x).T @ s / len(s)).max(0).min() > 0.98
