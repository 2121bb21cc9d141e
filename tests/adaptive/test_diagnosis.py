"""A method that cannot separate by its nature says so, and names one that can."""

import pickle

import numpy as np
import pytest
from scipy.signal import lfilter, resample_poly
from support import HARD, SAFE, each, index_db, mild_mixture, sources

import cbss

CLASSIC = [cbss.NS, cbss.PWS, cbss.EASI]


def gaussian(samples, n, seed=0):
    return np.random.default_rng(seed).normal(size=(samples, n))


def assert_both_tell(kind, x, cause):
    with pytest.warns(cbss.SeparabilityWarning, match=cause) as said:
        kind().fit(x)
    stream = kind()
    for block in np.array_split(x, 77):
        stream.process(block)
    assert stream.problem_ == str(said[0].message)
    assert pickle.loads(pickle.dumps(stream)).problem_ == stream.problem_


@each(SAFE)
@pytest.mark.parametrize(("samples", "pole"), [(3000, 0), (50_000, 0), (50_000, 0.9)])
def test_gaussian_sources(kind, samples, pole):
    x = lfilter([1], [1, -pole], gaussian(samples, 2), axis=0) @ HARD.T
    assert_both_tell(kind, x, "Gaussian.*CorrelationMatching")


@each(SAFE)
def test_one_gaussian_source_is_no_problem(kind):
    s = np.column_stack([gaussian(30_000, 1), sources("uniform", 30_000, 1, seed=1)])
    separator = kind().fit(s @ HARD.T)
    assert separator.problem_ is None
    assert index_db(separator, HARD) < -20


def test_mixed_signs():
    s = np.hstack([sources("uniform", 30_000, 2), sources("Laplace", 30_000, 2, seed=1)])
    x = s @ np.linalg.qr(gaussian(4, 4))[0]
    assert_both_tell(cbss.NS, x, "one sign.*OnlineICA")
    assert cbss.EASI().fit(x).problem_ is None


@each(CLASSIC)
def test_bpsk_in_a_complex_mixture(kind):
    x = sources("binary", 10_000, 3) @ gaussian(3, 6).view(complex)
    assert_both_tell(kind, x, "not circular.*OnlineICA")
    assert cbss.OnlineICA().fit(x).problem_ is None


@each(CLASSIC)
def test_sources_that_a_filter_made_nearly_gaussian(kind):
    x = lfilter([1], [1, -0.97], sources("Laplace", 60_000, 2), axis=0) @ HARD.T
    assert_both_tell(kind, x, "OnlineICA can")


@each(CLASSIC)
def test_slow_waves(kind):
    t = np.linspace(0, 8, 5000)
    x = np.column_stack([np.sin(2 * t), np.sign(np.sin(3 * t)), t % 1]) @ mild_mixture(3).T
    assert_both_tell(kind, x, "too slowly.*OnlineICA")


@each(SAFE)
def test_symbols_that_share_short_packets(kind):
    s = sources("uniform", 60_000, 3) * (np.arange(60_000)[:, None] % 1200 < 200)
    assert_both_tell(kind, s @ mild_mixture(3).T + 0.1 * gaussian(60_000, 3), "share a source")


def oversampled_qam(levels):
    """Three 16-QAM sources at four samples a symbol, under the levels that they share."""
    symbols = sources("4-PAM", len(levels) // 4, 6).view(complex)
    return resample_poly(symbols, 4, 1) * levels[:, None] + 0.01 * gaussian(len(levels), 3)


SHARED_LEVELS = {
    "jumps": 10 ** np.random.default_rng(0).uniform(-0.6, 0.6, 200).repeat(300),
    "packets": np.random.default_rng(0).integers(2, size=1200).repeat(50),
}


@each(SAFE)
@pytest.mark.parametrize("levels", SHARED_LEVELS)
def test_a_shared_level_that_hides_light_tails(kind, levels):
    x = oversampled_qam(SHARED_LEVELS[levels]) @ mild_mixture(3).T
    assert_both_tell(kind, x, "share a source.*kurtosis_sign=-1")


@pytest.mark.parametrize("levels", SHARED_LEVELS)
def test_the_remedy_for_a_shared_level(levels):
    x = oversampled_qam(SHARED_LEVELS[levels]) @ mild_mixture(3).T
    separator = cbss.EASI(kurtosis_sign=-1).partial_fit(x)
    assert index_db(separator, mild_mixture(3)) < -15


@each(SAFE)
def test_a_source_that_has_stopped(kind):
    s = sources("Laplace", 40_000, 2)
    s[20_000:, 0] = 0
    assert_both_tell(kind, s @ HARD.T, "nearly silent|share a source")


@each(SAFE)
@pytest.mark.parametrize("law", ["uniform", "Laplace"])
def test_fit_tells_of_sources_that_take_turns(kind, law):
    s = sources(law, 60_000, 3) * (np.arange(60_000)[:, None] // 20_000 == np.arange(3))
    x = s @ mild_mixture(3).T + 1e-3 * gaussian(60_000, 3)
    with pytest.warns(cbss.SeparabilityWarning, match="take turns|Gaussian") as said:
        separator = kind().fit(x)
    assert separator.problem_ == str(said[0].message)
    assert law == "uniform" or "take turns" in separator.problem_
    assert pickle.loads(pickle.dumps(separator)).problem_ == separator.problem_
    assert separator.partial_fit(sources(law, 200_000, 3, 1) @ mild_mixture(3).T).problem_ is None


def test_a_wrong_sign_and_a_dead_channel_show_in_the_attribute():
    x = sources("4-PAM", 10_000, 2) @ HARD.T
    assert "Set it to -1" in cbss.PWS(kurtosis_sign=1).fit(x).problem_
    separator = cbss.PWS().fit(x)
    assert "stopped changing" in separator.partial_fit(x * [1, 0]).problem_
    assert separator.partial_fit(x).problem_ is None


@each(SAFE)
@pytest.mark.parametrize("law", ["uniform", "Laplace"])
def test_no_false_alarm_at_any_length(kind, law):
    for seed, samples in enumerate([100, 1100, 2000, 5000, 20_000] * 4):
        assert kind().fit(sources(law, samples, 2, seed) @ HARD.T).problem_ is None


@each(SAFE)
def test_tones_are_not_called_gaussian(kind):
    s = np.sin(np.arange(40_000)[:, None] * [0.011, 0.37])
    assert kind().fit(s @ HARD.T).problem_ is None


def test_bpsk_with_a_carrier_offset():
    s = sources("binary", 20_000, 3) * np.exp(2e-4j * np.arange(20_000))[:, None]
    assert_both_tell(cbss.EASI, s @ gaussian(3, 6).view(complex), "not circular")
