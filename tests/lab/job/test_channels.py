"""Channels and baselines, against closed forms."""

import numpy as np
import pytest
from scipy.special import erfc, j0
from support import assert_same_bits

import cbss

ZF, MMSE = cbss.Oracle("zero-forcing"), cbss.Oracle("mmse")
A = np.array([[1, 0.5j], [0.3, 1], [-0.4j, 0.6]])


def tail(x):
    return erfc(x / np.sqrt(2)) / 2


def replays(trials, **study):
    result = cbss.sweep(ZF, trials=trials, **study)
    return [result.replay(k) for k in range(trials)]


def test_the_oracles_meet_their_closed_forms():
    powers = np.array([1, 4])
    study = {"mixing": A, "powers": powers, "sources": "QPSK", "snr_db": 3, "symbol_errors": True}
    result, H = cbss.sweep([ZF, MMSE], **study), A * np.sqrt(powers)
    gram = H.conj().T @ H / ((abs(H) ** 2).sum() / 3 / 10**0.3)
    zf, mmse = (1 / np.linalg.inv(gram + k * np.eye(2)).diagonal().real - k for k in (0, 1))
    sinr = result.per_source("sinr_db", steady=True)
    np.testing.assert_allclose(sinr, 10 * np.log10([zf, mmse]), atol=0.03)
    bits = tail(np.sqrt(zf))
    np.testing.assert_allclose(result.per_source("bit_error_rate")[0].mean(1), bits, 0.05, 1e-5)
    for curve, theory in ("bit_error_rate", bits), ("symbol_error_rate", 1 - (1 - bits) ** 2):
        low, high = result.band(curve=curve)
        assert (low[0] < theory.mean()).all()
        assert (theory.mean() < high[0]).all()
    assert list(result.grid["separator"]) == ["Oracle zero-forcing", "Oracle mmse"]


@pytest.mark.parametrize("sensors", [2, 4])
@pytest.mark.parametrize("doppler", [0, 1e-4, 0.02])
def test_zero_forcing_in_rayleigh_fading_has_the_textbook_error_rate(sensors, doppler):
    study = {"sources": "QPSK", "trials": 20_000, "samples": 64, "every": 64, "symbol_errors": True}
    result = cbss.sweep(ZF, mixing=cbss.Fading(2, sensors, doppler), snr_db=8, **study)
    per_bit = 10**0.8 / 2 / 2
    p = (1 - np.sqrt(per_bit / (1 + per_bit))) / 2
    theory = p if sensors == 2 else p**3 * (1 + 3 * (1 - p) + 6 * (1 - p) ** 2)
    low, high = result.band(curve="bit_error_rate")
    assert low < theory < high < 1.3 * low


@pytest.mark.parametrize(("doppler", "k"), [(2e-3, 0), (0.05, 0), (5e-3, 3)])
def test_the_autocorrelation_of_fading_is_j0(doppler, k):
    samples = round(2 / doppler)
    runs = replays(300, mixing=cbss.Fading(4, 4, doppler, k), samples=samples)
    h = 2 * np.array([run.mixing[:: samples // 40] for run in runs]).reshape(300, 40, 16)
    found = [np.mean(h[:, lag:] * h[:, : 40 - lag].conj()) for lag in range(30)]
    theory = (k + j0(2 * np.pi * np.arange(30) / 20)) / (k + 1)
    np.testing.assert_allclose(found, theory, atol=0.04)
    assert abs(np.mean(h[..., 0] * h[..., 1].conj())) < 0.15
    assert np.mean(abs(h) ** 4) == pytest.approx((k * k + 4 * k + 2) / (k + 1) ** 2, rel=0.08)


@pytest.mark.parametrize(
    ("law", "snr_db", "theory"),
    [
        ("BPSK", 5, lambda snr: tail(np.sqrt(snr))),
        ("16-QAM", 12, lambda snr: 3 / 4 * tail(np.sqrt(snr / 5))),
        ("8-PSK", 12, lambda snr: 2 / 3 * tail(np.sqrt(2 * snr) * np.sin(np.pi / 8))),
    ],
)
def test_bits_have_gray_labels(law, snr_db, theory):
    result = cbss.sweep(ZF, mixing=np.eye(2), sources=law, snr_db=snr_db, symbol_errors=True)
    assert result.bit_error_rate.mean() == pytest.approx(theory(10 ** (snr_db / 10)), rel=0.02)


def test_carrier_offsets_turn_the_sources_and_cost_no_errors():
    study = {"mixing": A, "sources": "16-QAM", "samples": 500}
    (plain,), (turned,) = replays(1, **study), replays(1, carrier_offsets=[0.01, -0.2], **study)
    carriers = np.exp(2j * np.pi * np.arange(500)[:, None] * [0.01, -0.2])
    np.testing.assert_allclose(turned.sources, plain.sources * carriers, atol=1e-7)
    result = cbss.sweep(ZF, carrier_offsets=[0.01, -0.2], symbol_errors=True, **study)
    assert not result.symbol_error_rate.any()


def test_a_mixture_of_the_users_own():
    def turning(t):
        return np.array([[1, np.sin(t / 50)], [0.2, 1]])

    (whole,) = replays(1, mixing=turning, samples=100)
    np.testing.assert_array_equal(whole.mixing, list(map(turning, range(100))))
    (joined,) = replays(1, mixing=cbss.Varying(turning, every=7), samples=100)
    expected = np.interp(range(100), range(0, 107, 7), np.sin(np.arange(0, 107, 7) / 50))
    np.testing.assert_allclose(joined.mixing[:, 0, 1], expected)
    np.testing.assert_allclose(joined.outputs, joined.sources)
    with pytest.raises(ValueError, match="do not cover"):
        cbss.sweep(ZF, mixing=cbss.Varying(whole.mixing))


@pytest.mark.parametrize("is_complex", [False, True])
def test_an_exact_condition_number_which_the_oracle_inverts(is_complex):
    for run in replays(5, mixing=cbss.RandomMixing(3, 4, 1e8, is_complex, exact=True), samples=1):
        assert np.linalg.cond(run.mixing[0]) == pytest.approx(1e8, rel=1e-5)
        np.testing.assert_allclose(run.outputs, run.sources, atol=1e-6)


def test_error_rates_beside_a_jammer():
    study = {"sources": ["QPSK", "complex Gaussian"], "powers": [1, 100], "snr_db": 22}
    result = cbss.sweep(MMSE, mixing=A, symbol_errors=True, **study)
    user, jammer = result.per_source("symbol_error_rate")
    assert np.isnan(jammer).all()
    assert_same_bits(result.symbol_error_rate, user)
    sinr = 10 ** (result.per_source("sinr_db", steady=True)[0] / 10)
    assert user.mean() == pytest.approx(1 - (1 - tail(np.sqrt(sinr))) ** 2, rel=0.03)


def test_the_cramer_rao_bound_lies_just_under_the_best_methods():
    study = {"mixing": [[1, 0.6], [0.4, 1]], "samples": 8000, "every": 4000, "trials": 300}
    grid = {"sources": ["Laplace", ["Laplace", "Gaussian"], "Gaussian", "uniform"]}
    result = cbss.sweep(cbss.OnlineICA(), grid=grid, **study)
    np.testing.assert_allclose(result.cramer_rao_bound[:2, -1] * 8000, [4 / 3, 3])
    assert np.isnan(result.cramer_rao_bound[2:]).all()
    assert 1 < result.mean[0, -1] / result.cramer_rao_bound[0, -1] < 2.5


def test_mixing_and_sources_are_grid_axes(tmp_path):
    mixtures = [cbss.RandomMixing(3), A, cbss.Fading(2, 4)]
    grid = {"mixing": mixtures, "snr_db": [10, 20], "sources": ["BPSK", "QPSK"]}
    study = {"trials": 40, "samples": 100, "symbol_errors": True, "quantiles": True}
    cbss.sweep([cbss.EASI(), MMSE], grid=grid, **study).save(tmp_path / "result")
    result = cbss.load(tmp_path / "result")
    assert result.n_sources[0, :, 0, 0].tolist() == [3, 2, 2]
    for k, mixing in enumerate(mixtures):
        cell = {"mixing": mixing, "snr_db": 20, "sources": "QPSK"}
        alone = cbss.sweep(cbss.EASI(), **cell, **study)
        for curve in alone.curve_names:
            np.testing.assert_array_equal(result.curve(curve)[0, k, 1, 1], alone.curve(curve))
        assert_same_bits(
            result.replay(3, separator="EASI", **cell).outputs, alone.replay(3).outputs
        )
    assert len(result.to_pandas()) == result.mean.size
