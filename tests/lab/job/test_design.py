"""Grids, their labels, and what is refused."""

import numpy as np
import pytest
from click.testing import CliRunner

import cbss
from cbss.cli.app import app

F = np.array([[1, 0.6], [0.4, 1]])
SMALL = {"trials": 2, "samples": 400}


def test_replay_tells_large_scenes_apart():
    steady, swelling = np.tile(F, (2, 400, 1, 1))
    swelling[100:300] *= 2
    mixtures = [cbss.Varying(steady), cbss.Varying(swelling), cbss.RandomMixing(2), F]
    grid = {"mixing": mixtures, "powers": np.array([[1, 1], [1, 10]])}
    result = cbss.sweep(cbss.Oracle(), grid=grid, **SMALL)
    assert result.grid == {
        "mixing": ["mixing 1", "mixing 2", "RandomMixing(2)", "mixing 4"],
        "powers": ["1, 1", "1, 10"],
    }
    run = result.replay(0, mixing=cbss.Varying(swelling), powers=[1, 1])
    np.testing.assert_array_equal(run.mixing, swelling)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs `mixing`"),
        ({"mixing": F, "snr": 10}, "'snr_db'.*not 'snr'"),
        ({"mixing": F, "snr_db": np.arange(3)}, "goes in `grid`"),
        ({"mixing": F, "grid": [1, 2]}, "must map names"),
        ({"mixing": F, "grid": {"n_sources": [{}]}}, "dict of separators"),
        ({"mixing": F, "coefficient_bits": 8}, "only the matrices of adaptive"),
        ({"mixing": F, "samples": 10**12}, "for each fit"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cbss.sweep(cbss.ICA(), **options)


def test_what_tune_takes():
    assert cbss.tune(cbss.EASI(), settings="step", mixing=F, **SMALL).separator.halving == 150
    with pytest.raises(ValueError, match="its own grid"):
        cbss.tune(cbss.EASI(), mixing=F, grid={"snr_db": [10]})
    with pytest.raises(ValueError, match="one number for each cell"):
        cbss.tune(cbss.EASI(), lambda result: result.mean, mixing=F, **SMALL)


def test_channels_words_and_error_rates_from_a_shell(tmp_path):
    def run(line):
        return CliRunner().invoke(app, [*f"sweep --trials 2 {line} -fo".split(), str(tmp_path)])

    line = "-m published-correlation:max_iterations=2 --grid estimate=mixing,demixing"
    ran = run(f"{line} --mixing random:2,3 --powers 1,10 --grid snr_db=0,9 --symbol-errors")
    assert ran.exit_code == 0, ran.output
    scenario = cbss.load(tmp_path / "result.npz").scenario
    assert (scenario.mixing.sensors, list(scenario.powers)) == (3, [1, 10])
    assert (tmp_path / "errors.png").exists()
    assert "given twice" in run("--grid snr_db=1 --grid snr_db=2").output
    assert "K_FACTOR" in run("--mixing fading:2,2,0,0,0").output


def test_an_oracle_refuses_a_silent_source():
    with pytest.raises(ValueError, match="source 1 is all zeros"):
        cbss.sweep(cbss.Oracle(), sources=[[1.0, 0], [-1, 0]] * 50, mixing=[[1, 0.6], [0.4, 1]])
