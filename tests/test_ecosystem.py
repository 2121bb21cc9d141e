"""cbss among scikit-learn, pandas and matplotlib."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import HARD, SAFE, mixed

import cbss
from cbss.papers.speech_like import speech_like

VOICES = speech_like(20_000, 2)
X = VOICES @ HARD.T
ESTIMATORS = pytest.mark.parametrize("kind", [*SAFE, cbss.CorrelationMatching])


@ESTIMATORS
def test_pipeline_and_clone(kind):
    pipeline = make_pipeline(StandardScaler(), kind(n_sources=2), LinearRegression())
    assert pipeline.fit(X, VOICES[:, 0]).score(X, VOICES[:, 0]) > 0.999
    fresh = clone(pipeline)[1]
    assert (fresh.n_sources, hasattr(fresh, "components_")) == (2, False)
    np.testing.assert_allclose(
        pipeline[:2].inverse_transform(pipeline[:2].transform(X)), X, atol=1e-9
    )


def test_grid_search_finds_the_sign_of_kurtosis():
    for x, sign in (X, 1), (mixed(20_000, 2), -1):
        search = GridSearchCV(cbss.PWS(), {"kurtosis_sign": [-1, 1]}, cv=2, error_score="raise")
        assert search.fit(x).best_params_ == {"kurtosis_sign": sign}


@ESTIMATORS
def test_data_frames(kind, tmp_path):
    frame = pd.DataFrame(X, columns=["left", "right"]).convert_dtypes()
    kind().fit(frame).save(tmp_path / "model")
    model = cbss.load(tmp_path / "model")
    np.testing.assert_allclose(model.transform(frame), kind().fit_transform(X), atol=1e-9)
    for verb in model.transform, model.partial_fit:
        with pytest.raises(ValueError, match="columns"):
            verb(frame[["right", "left"]])


def test_importing_loads_nothing_heavy():
    program = (
        "import cbss, sys; [getattr(cbss, name) for name in cbss.__all__]; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"sklearn", "matplotlib", "scipy", "pandas"} & set(loaded)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ModuleNotFoundError, match="'plot' extra"):
        cbss.plot.signals(X, X)


def test_plots():
    model = cbss.CorrelationMatching().fit(X)
    figure = cbss.plot.signals(X, model.transform(X), 8000, ["$a^{$", "b"])
    figure.canvas.draw()
    assert [len(ax.lines) for ax in figure.axes] == [2, 2]
    np.testing.assert_array_equal(cbss.plot.mixing(model).images[0].get_array(), model.mixing_)
    assert len(cbss.plot.convergence(model).lines[0].get_ydata()) == model.n_iter_ + 1
    run = cbss.OnlineICA().process_with_trajectory(X, 100)
    assert cbss.plot.convergence(run, HARD).lines[0].get_ydata()[-1] < -20
    plt.close("all")
