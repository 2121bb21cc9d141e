import matplotlib.pyplot as plt
import numpy as np
import pytest
from click.testing import CliRunner
from support import F1, assert_same_bits, assert_same_results

import cbss
from cbss.cli.app import app

SCENARIO = {
    "mixing": cbss.Jump(cbss.RandomMixing(2), F1, 100),
    "sources": ["4-PAM", "binary"],
    "trials": 201,
    "samples": 1200,
    "every": 100,
    "seed": 5,
}


@pytest.fixture(scope="module")
def result():
    separators = {"_$ours^{$": cbss.OnlineICA(), "easi": cbss.EASI(step=0.03)}
    grid = {"memory": np.array([100, 400]), "snr_db": [15, np.inf]}
    return cbss.sweep(separators, grid=grid, quantiles=True, symbol_errors=True, **SCENARIO)


def test_a_cell_equals_its_own_sweep(result):
    alone = cbss.sweep(cbss.EASI(step=0.03, memory=400), **SCENARIO)
    assert_same_bits(result.mean[1, 1, 1], alone.mean)


def test_replays_make_up_the_statistics(result):
    cell = {"separator": "easi", "memory": 100, "snr_db": 15}
    replays = [result.replay(trial, **cell) for trial in range(201)]
    indices = np.array([replay.separation_index[99::100] for replay in replays])
    np.testing.assert_allclose(result.mean[1, 0, 0], indices.mean(0))
    for q in 0, 0.1, 0.5, 1:
        np.testing.assert_allclose(
            result.quantile(q)[1, 0, 0], np.quantile(indices, q, 0), rtol=0.13
        )
    assert result.worst_trial[1, 0, 0] == indices[:, -1].argmax()
    last = replays[-1]
    assert_same_bits(cbss.EASI(step=0.03, memory=100).process(last.inputs), last.outputs)
    np.testing.assert_allclose(
        cbss.separation_index(last.demixing @ last.mixing), last.separation_index
    )


def test_summaries(result):
    curve, reached = result.mean[0, 0, 1], result.samples_to(-20)[0, 0, 1]
    assert curve[result.samples >= reached].max() < 0.01 <= curve[result.samples < reached][-1]
    assert np.isinf(result.samples_to(-200)).all()
    assert result.steady_state()[0, 0, 1] == pytest.approx(curve[-3:].mean())
    assert len(repr(result).splitlines()) == 10


def test_what_was_not_measured_says_how_to_get_it():
    with pytest.raises(ValueError, match="quantiles=True"):
        cbss.sweep(cbss.NS(), mixing=F1, trials=1).quantile(0.5)


def test_tables(result):
    dataset = result.to_xarray()
    assert_same_bits(
        dataset["median"].sel(separator="easi", memory=400, snr_db=15), result.median[1, 1, 0]
    )
    rows = result.to_pandas().query("separator == 'easi' and memory == 400 and snr_db == 15")
    assert_same_bits(rows["sinr_db"], result.sinr_db[1, 1, 0])


@pytest.mark.parametrize("curve", ["mean", "median", "symbol_error_rate"])
def test_plots_keep_names_as_text(result, curve):
    ax, heat = result.plot(curve), result.plot_heatmap(curve)
    for axes in ax, heat:
        axes.figure.canvas.draw()
    assert len(ax.lines) == 8
    assert ax.get_legend().get_texts()[0].get_text().startswith("_$ours^{$")
    assert heat.images[0].get_array().shape == (4, 2)
    plt.close("all")


def test_a_file_holds_the_result_and_its_settings(result, tmp_path):
    result.save(tmp_path / "result")
    loaded = cbss.load(tmp_path / "result")
    assert_same_results(loaded, result)
    assert (loaded.grid, loaded.scenario.seed, repr(loaded)) == (result.grid, 5, repr(result))
    cell = {"separator": "easi", "memory": 100, "snr_db": 15}
    assert_same_bits(loaded.replay(7, **cell).outputs, result.replay(7, **cell).outputs)


@pytest.mark.parametrize("objective", ["area", "steady_state", "time"])
def test_tune_matches_a_fine_search(objective):
    scenario = {"sources": "4-PAM", "mixing": F1, "samples": 1000, "trials": 200}
    tuned = cbss.tune(cbss.EASI.as_published(step=1e-4), objective, **scenario)
    fine = cbss.sweep(
        cbss.EASI.as_published(), grid={"step": np.geomspace(1e-4, 0.3, 100)}, seed=1, **scenario
    )
    best = cbss.lab.run.tune.OBJECTIVES[objective](fine).min()
    assert tuned.score <= best + 0.15 * abs(best)
    assert tuned.result.scenario.seed == 1


def test_the_command(tmp_path):
    command = (
        f"sweep -m ns -m published-easi:step=0.01 --grid snr_db=10,inf --trials 40 -o {tmp_path}"
    )
    assert CliRunner().invoke(app, command).exit_code == 0
    expected = cbss.sweep(
        [cbss.NS(), cbss.EASI.as_published(0.01)],
        mixing=F1,
        trials=40,
        grid={"snr_db": [10, np.inf]},
    )
    assert_same_results(cbss.load(tmp_path / "result.npz"), expected)
    assert "published-easi" in (tmp_path / "table.txt").read_text()
    assert plt.imread(tmp_path / "plot.png").std() > 0
    again = CliRunner().invoke(app, command)
    assert (again.exit_code, "--force" in again.output) == (1, True)
