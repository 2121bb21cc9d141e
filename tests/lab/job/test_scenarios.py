"""Scenarios do what they say, and measures agree with theory."""

import numpy as np
import pytest
from scipy import stats
from support import F1, assert_same_bits, sources

import cbss

FROZEN = cbss.EASI.as_published(step=0)


def one_trial(samples=50_000, **scenario):
    return cbss.sweep(FROZEN, trials=1, samples=samples, **scenario).replay(0)


@pytest.mark.parametrize(("law", "m4", "m6"), [("uniform", 9 / 5, 27 / 7), ("4-PAM", 1.64, 2.92)])
def test_easi_settles_where_small_step_theory_says(law, m4, m6):
    mu, n = 5e-4, 3
    result = cbss.sweep(
        cbss.EASI.as_published(mu), sources=law, mixing=np.eye(n), trials=500, samples=20_000
    )
    predicted = n * (n - 1) * mu * (1 / 4 + (m6 - m4**2) / (2 * (3 - m4)))
    assert result.steady_state() == pytest.approx(predicted, rel=0.03)


@pytest.mark.parametrize("is_complex", [False, True])
def test_random_mixtures_keep_their_bounds(is_complex):
    result = cbss.sweep(
        FROZEN, mixing=cbss.RandomMixing(3, 5, 4, is_complex), trials=100, samples=1
    )
    drawn = np.array([result.replay(trial).mixing[0] for trial in range(100)])
    assert np.iscomplexobj(drawn) == is_complex
    assert 3 < np.linalg.cond(drawn).max() <= 4
    np.testing.assert_allclose((abs(drawn) ** 2).sum((1, 2)), 5)
    assert abs(drawn.mean(0)).max() < 0.25


def test_drift_and_jump():
    drifting = one_trial(100, mixing=cbss.Drift(F1, np.eye(2), 20, 60))
    np.testing.assert_allclose(drifting.mixing[[20, 40, 60]], [F1, (F1 + np.eye(2)) / 2, np.eye(2)])
    np.testing.assert_allclose(
        drifting.inputs, np.einsum("tik,tk->ti", drifting.mixing, drifting.sources)
    )
    jumping = one_trial(100, mixing=cbss.Jump(F1, np.eye(2), 30))
    assert_same_bits(jumping.mixing[29:31], [F1, np.eye(2)])
    assert list(jumping.separation_index[29:31] > 0) == [True, False]


@pytest.mark.parametrize(
    "law", ["binary", "QPSK", 3 * sources("uniform", 50_000, 2)], ids=["real", "complex", "given"]
)
def test_noise_has_the_stated_power_and_leaves_the_sources_alone(law):
    noisy, clean = (one_trial(mixing=5 * F1, sources=law, snr_db=snr) for snr in (10, None))
    assert_same_bits(noisy.sources, clean.sources)
    assert np.var(noisy.inputs - clean.inputs) == pytest.approx(np.var(clean.inputs) / 10, rel=0.02)


def test_modulated_power_is_exponential_and_held():
    s = one_trial(mixing=F1, sources=[cbss.Modulated("binary", 10), "binary"]).sources
    powers = s[:, 0].reshape(-1, 10) ** 2
    assert np.ptp(powers, 1).max() == 0
    assert stats.kstest(powers[:, 0], "expon").pvalue > 0.001
    assert set(s[:, 1]) == {-1, 1}


@pytest.mark.parametrize(
    ("law", "theory"),
    [
        ("binary", lambda snr: stats.norm.sf(snr**0.5)),
        ("4-PAM", lambda snr: 1.5 * stats.norm.sf((snr / 5) ** 0.5)),
        ("16-QAM", lambda snr: 1 - (1 - 1.5 * stats.norm.sf((snr / 5) ** 0.5)) ** 2),
        ("8-PSK", lambda snr: 2 * stats.norm.sf((2 * snr) ** 0.5 * np.sin(np.pi / 8))),
    ],
)
def test_symbol_errors_and_sinr_of_a_perfect_separator(law, theory):
    mixing = np.array([[0, -2], [2 if law in ("binary", "4-PAM") else 2j, 0]])
    result = cbss.sweep(FROZEN, sources=law, mixing=mixing, snr_db=8, symbol_errors=True)
    assert result.symbol_error_rate.mean() == pytest.approx(theory(10**0.8), rel=0.03)
    assert result.steady_state("sinr_db") == pytest.approx(8, abs=0.03)


def test_the_converter_rounds_and_saturates():
    exact, rounded = (
        one_trial(2000, mixing=F1, sources="Laplace", adc_bits=bits, adc_full_scale=2)
        for bits in (None, 4)
    )
    assert_same_bits(rounded.inputs, np.clip(np.round(exact.inputs * 4), -8, 7) / 4)


def test_short_coefficients_stall_the_recursion():
    easi = cbss.EASI.as_published(step=0.002)
    result = cbss.sweep(
        easi, mixing=F1, trials=20, samples=4000, grid={"coefficient_bits": [6, 16]}
    )
    assert list(result.separated[:, -1]) == [0, 1]
    words = result.replay(0, coefficient_bits=16).demixing * 2**13
    assert_same_bits(words, np.round(words))
