"""The figures of a result mean what they say."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import cbss
from cbss.lab.report import bands

F = np.array([[1, 0.6], [0.4, 1]])


@pytest.mark.parametrize(
    "study",
    [
        {"mixing": F, "sources": "4-PAM", "snr_db": 35, "adc_bits": 5},
        {"mixing": F, "sources": "Laplace", "snr_db": 15},
        {"mixing": cbss.Fading(2, 4, 1e-4), "sources": "QPSK", "snr_db": 25},
    ],
)
def test_sinr_is_that_of_the_outputs(study):
    result = cbss.sweep(cbss.OnlineICA(memory=300), samples=8000, trials=1, **study)
    run = result.replay(0)
    overall = (run.demixing[:-1] @ run.mixing[1:])[5999:]
    outputs, found = abs(overall[0]).argmax(0), []
    for k, i in enumerate(outputs):
        wanted = overall[:, i, k] * run.sources[6000:, k]
        found.append(np.mean(abs(wanted) ** 2) / np.mean(abs(run.outputs[6000:, i] - wanted) ** 2))
    sinr = result.per_source("sinr_db", steady=True)
    np.testing.assert_allclose(sinr, 10 * np.log10(found), atol=0.4)


@pytest.mark.parametrize(
    "mixing",
    [
        lambda t: F * np.exp(0.06j * t),
        cbss.Jump(F, -F, 1610),
        cbss.Jump(F, F[:, ::-1], 1610),
        cbss.Fading(2, 4, 4e-3),
    ],
)
def test_sinr_follows_a_mixture_that_changes_quickly(mixing):
    result = cbss.sweep(cbss.EASI(step=0.002), mixing=mixing, sources="QPSK", snr_db=80, trials=1)
    run = result.replay(0)
    overall = run.demixing[1499:-1] @ run.mixing[1500:]
    shares = abs(overall) ** 2 / (abs(overall) ** 2).sum(2, keepdims=True)
    signal = shares.max(1).mean()
    expected = 10 * np.log10(signal / (1 - signal))
    assert result.steady_state("sinr_db") == pytest.approx(expected, abs=0.3)


def test_the_measures_of_the_outputs_do_not_depend_on_every():
    study = {"mixing": F, "sources": "16-QAM", "snr_db": 18, "trials": 50, "symbol_errors": True}
    results = [cbss.sweep(cbss.EASI(), every=every, **study) for every in (1, 20, 500, 2000)]
    for curve in "symbol_error_rate", "bit_error_rate":
        np.testing.assert_allclose(
            *np.broadcast_arrays(
                [result.curve(curve).mean() for result in results], results[0].curve(curve).mean()
            )
        )
    assert np.ptp([result.steady_state("sinr_db") for result in results[:3]]) < 1e-9


def test_bands_cover_while_a_few_slow_trials_carry_the_mean():
    study = {"mixing": cbss.RandomMixing(2, complex=True), "sources": "16-QAM", "every": 100}
    study |= {"samples": 1000, "quantiles": True, "symbol_errors": True, "snr_db": 25}
    truth = cbss.sweep(cbss.EASI(), trials=20_000, **study)
    runs = [cbss.sweep(cbss.EASI(), trials=100, seed=seed, **study) for seed in range(1, 101)]
    for curve in "mean", "median", "separated", "symbol_error_rate", "bit_error_rate":
        low, high = np.swapaxes([run.band(0.95, curve) for run in runs], 0, 1)
        assert ((low <= truth.curve(curve)) & (truth.curve(curve) <= high)).mean(0).min() >= 0.92
    low, high = truth.band()
    assert high[0] < 1.15 * low[0]


@pytest.mark.parametrize("share", [0.001, 0.02, 0.5])
@pytest.mark.parametrize("trials", [1, 30, 1000])
def test_the_band_of_a_mean_holds_for_the_worst_laws(share, trials):
    seen = np.random.default_rng(0).binomial(trials, share, 4000) / trials
    low, high = bands.of_mean(2 * seen, 4 * seen, 2, trials, 0.9)
    assert max(np.mean(low > 2 * share), np.mean(high < 2 * share)) <= 0.05


def test_saturation_is_counted_and_the_default_scale_fits():
    study = {"mixing": [[1, 0.9], [0.8, 1]], "sources": "uniform", "trials": 50, "samples": 4000}
    plain, fitting = (cbss.sweep(cbss.OnlineICA(), coefficient_bits=b, **study) for b in (None, 24))
    assert fitting.steady_state() == pytest.approx(plain.steady_state(), rel=0.05)
    assert (fitting.steady_state("saturated"), fitting.coefficient_full_scale) == (0, 8)
    with pytest.warns(cbss.SaturationWarning, match="coefficient_full_scale"):
        held = cbss.sweep(cbss.OnlineICA(), coefficient_bits=24, coefficient_full_scale=2, **study)
    assert held.steady_state("saturated") > 0.05
    assert "saturated" in held.table()


def test_a_summary_against_an_axis():
    grid = {"snr_db": [10, 0, 5], "sources": ["BPSK", "4-PAM"]}
    result = cbss.sweep(cbss.Oracle(), mixing=F, grid=grid, trials=20, symbol_errors=True)
    ax = result.plot_against("snr_db", "bit_error_rate")
    assert (ax.get_yscale(), list(ax.lines[1].get_xdata())) == ("log", [0, 5, 10])
    np.testing.assert_array_equal(
        ax.lines[1].get_ydata(), result.steady_state("bit_error_rate")[[1, 2, 0], 1]
    )
    assert len(result.plot_against("sources", result.samples_to(-3)).lines) == 3
    plt.close("all")


def test_the_steady_state_keeps_to_the_last_quarter_or_says_so():
    study = {"mixing": F, "sources": "16-QAM", "samples": 801, "trials": 50, "symbol_errors": True}
    fine, coarse, whole = (
        cbss.sweep(cbss.EASI(), every=every, snr_db=20, **study) for every in (1, 201, 801)
    )
    rate = fine.steady_state("symbol_error_rate")
    assert coarse.steady_state("symbol_error_rate") == coarse.symbol_error_rate[-1]
    assert coarse.symbol_error_rate[-1] == pytest.approx(rate, rel=0.02)
    with pytest.warns(UserWarning, match="100% of the samples"):
        whole.steady_state("symbol_error_rate")


def test_a_jammer_that_clips_the_converters_is_noticed():
    study = {"mixing": F, "sources": "QPSK", "adc_bits": 12, "trials": 2, "samples": 100}
    with pytest.warns(cbss.SaturationWarning, match="adc_full_scale"):
        cbss.sweep(cbss.EASI(), grid={"powers": [[1, 1], [1, 100]]}, **study)
    cbss.sweep(cbss.EASI(), powers=[1, 100], adc_full_scale=4, **study)
    cbss.sweep(cbss.EASI(), **study)


def test_plots_pair_their_lines_and_leave_out_exact_ones():
    methods, grid = [cbss.ICA(), cbss.Oracle("zero-forcing")], {"snr_db": [10, 20]}
    result = cbss.sweep(methods, mixing=F, sources="Laplace", grid=grid, trials=2, every=2000)
    ax = result.plot()
    assert ax.get_ylim()[0] > -100
    assert ax.get_legend().texts[-1].get_text().endswith("(exact)")
    styles = [(line.get_color(), line.get_linestyle(), line.get_marker()) for line in ax.lines]
    assert styles == [(colour, dashes, "o") for dashes in ("-", "--") for colour in ("C0", "C1")]
    bound = result.plot("cramer_rao_bound").lines[0].get_ydata()
    assert bound == pytest.approx(10 * np.log10(4 / 3 / 2000))
    plt.close("all")
