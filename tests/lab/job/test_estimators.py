"""Batch methods in a sweep."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from sklearn.decomposition import FastICA
from support import assert_same_bits

import cbss

STUDY = {"mixing": [[1, 0.9], [0.7, 1]], "sources": cbss.Modulated("Gaussian", 100), "trials": 5}


class Whitening:
    """It has only fit and components_."""

    def __init__(self, gain=1):
        self.gain = gain

    def fit(self, x):
        self.components_ = self.gain * np.linalg.inv(np.linalg.cholesky(np.cov(x.T)))


def by_the_paper(x):
    return cbss.match_correlations(cbss.frame_correlations(x, len(x) // 8, mean=x.mean(0))).demixing


@pytest.mark.parametrize(
    ("estimator", "fit"),
    [
        (cbss.CorrelationMatching(), lambda x: cbss.CorrelationMatching().fit(x).components_),
        (cbss.ICA(), lambda x: cbss.ICA().fit(x).components_),
        (cbss.match_correlations, by_the_paper),
        (Whitening(), lambda x: np.linalg.inv(np.linalg.cholesky(np.cov(x.T)))),
    ],
)
@pytest.mark.filterwarnings("ignore::cbss.SeparabilityWarning")
def test_each_point_is_a_fit_to_the_trials_first_samples(estimator, fit):
    result = cbss.sweep(estimator, samples=1600, **STUDY)
    drawn = cbss.sweep(cbss.NS(), samples=1600, **STUDY)
    indices = [
        [cbss.separation_index(fit(drawn.replay(k).inputs[:t]) @ STUDY["mixing"]) for k in range(5)]
        for t in (400, 800, 1200, 1600)
    ]
    np.testing.assert_allclose(result.mean, np.mean(indices, 1), rtol=1e-6)
    assert result.replay(2).separation_index[-1] == pytest.approx(indices[-1][2], rel=1e-6)


def test_their_settings_are_grid_axes_and_a_fit_may_fail():
    grid = {"n_frames": [4, 16], "gain": [1, 2]}
    study = STUDY | {"samples": 320, "every": 32}
    result = cbss.sweep([cbss.CorrelationMatching(), Whitening()], grid=grid, **study)
    alone = cbss.sweep(cbss.CorrelationMatching(n_frames=16), **study)
    assert_same_bits(result.mean[0, 1, 0], alone.mean)
    assert (alone.mean[0], alone.diverged) == (2, 0)  # frames of two samples are too short
    with pytest.raises(ValueError, match=r"CorrelationMatching cannot be fitted.*criterion"):
        cbss.sweep(cbss.CorrelationMatching(criterion="best"), **study)


def test_fastica_repeats_anywhere_and_its_result_is_saved(tmp_path):
    study = {"mixing": cbss.RandomMixing(2, 3), "trials": 40, "snr_db": 20, "symbol_errors": True}
    result = cbss.sweep(FastICA(), every=2000, **study)
    assert result.separated[-1] > 0.9
    assert result.symbol_error_rate[-1] < 0.02
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same_bits(
            cbss.sweep(FastICA(), every=2000, executor=pool, **study).mean, result.mean
        )
    result.save(tmp_path / "result")
    loaded = cbss.load(tmp_path / "result")
    assert loaded.table() == result.table()
    with pytest.raises(NotImplementedError, match="FastICA"):
        loaded.replay(0)


def test_the_published_form_is_a_separator(tmp_path):
    x = cbss.sweep(cbss.NS(), **STUDY | {"mixing": [[1, 0.5], [0.2, 1], [1, 1]]}).replay(0)
    cbss.CorrelationMatching.as_published(n_sources=2).fit(x.inputs).save(tmp_path / "model")
    assert cbss.separation_index(cbss.load(tmp_path / "model").components_ @ x.mixing[0]) < 0.03


class Fixed:
    """Fails on trials that start with a negative sample, if it has an error to fail with."""

    def __init__(self, matrix=((1, 0), (0, 1)), error=None):
        self.matrix, self.error = matrix, error

    def fit(self, x):
        if self.error and x[0, 0] < 0:
            raise self.error("no convergence")
        if self.matrix:
            self.components_ = np.array(self.matrix)


@pytest.mark.parametrize("error", [ValueError, RuntimeError])
def test_a_failure_costs_only_its_trial(error, monkeypatch):
    monkeypatch.setattr("cbss.lab.run.kernel.MOST_DRAWN", 1)  # as for long trials
    sources = np.ones((3, 8, 2)) * np.reshape([-1, 1, 1], (3, 1, 1))
    assert cbss.sweep(Fixed(error=error), mixing=np.eye(2), sources=sources, trials=3).diverged == 1


def test_unusable_components():
    assert cbss.sweep(Fixed([[0, 0], [0, 0]]), **STUDY).diverged == 5
    with pytest.raises(ValueError, match="complex dtype"):
        cbss.sweep(Fixed([[1j, 0], [0, 1j]]), **STUDY)
    with pytest.raises(TypeError, match="components_"):
        cbss.sweep(Fixed(None), **STUDY)


def test_fits_do_not_share_a_generator():
    estimator = FastICA(random_state=np.random.RandomState(0))
    result = cbss.sweep(estimator, samples=400, **STUDY)
    assert_same_bits(cbss.sweep(estimator, samples=400, **STUDY).mean, result.mean)
