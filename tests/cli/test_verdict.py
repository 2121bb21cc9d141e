import numpy as np
import pytest
import soundfile
from command import cbss
from scipy.signal import lfilter
from support import HARD, sources

from cbss.papers.speech_like import speech_like

SAMPLES = 20_000
METHODS = ["ica", "correlation", "online-ica", "ns", "pws", "easi"]
NOISE = np.random.default_rng(0).normal(size=(SAMPLES, 2))
LAPLACE = sources("Laplace", SAMPLES, 3)


def said_of(x, options=""):
    soundfile.write("x.wav", x / abs(x).max(), 8000, "FLOAT")
    said = cbss(f"separate x.wav -o y.npy -f {options}")
    assert ("well separated" in said) != ("Warning" in said)
    return said


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("pole", [0, 0.9])
def test_gaussians_of_one_spectrum_are_never_praised(method, pole):
    assert "Warning" in said_of(lfilter([1], [1, -pole], NOISE, 0) @ HARD.T, f"-m {method}")


@pytest.mark.parametrize("method", METHODS)
def test_uniform_sources_are_praised_only_if_they_came_apart(method):
    said = said_of(sources("uniform", SAMPLES, 2) @ HARD.T, f"-m {method}")
    assert ("well separated" in said) == (method != "correlation")


def test_a_model_of_another_mixture_is_found_out():
    said_of(LAPLACE[:, :2] @ HARD.T, "--save-model model.npz")
    assert "well separated" in said_of(LAPLACE[:, 1:] @ HARD.T, "--model model.npz")
    assert "other sources" in said_of(LAPLACE[:, :2] @ [[1, 0.2], [-0.5, 1]], "--model model.npz")
    assert "too few" in said_of(LAPLACE[:9, :2], "--model model.npz")


@pytest.mark.parametrize("delays", [(9, 9), (9, 10), (3, 3), (400, 400)])
@pytest.mark.parametrize("s", [speech_like(SAMPLES, 2), LAPLACE[:, :2]], ids=["speech", "white"])
def test_crossed_delays_are_noticed_however_symmetric(s, delays):
    crossed = np.column_stack([np.roll(s[:, 1], delays[0]), np.roll(s[:, 0], delays[1])])
    assert "delays" in said_of(s + 0.6 * crossed)


@pytest.mark.parametrize("law", ["Laplace", "uniform", "binary"])
def test_more_sources_than_channels_are_noticed(law):
    x = sources(law, SAMPLES, 3) @ [[1, 0.2], [0.1, 1], [0.4, -0.4]]
    assert "more sources than outputs" in said_of(x)


def test_a_shared_envelope_is_no_dependence():
    envelope = np.random.default_rng(1).uniform(0.2, 1, (20, 1)).repeat(SAMPLES // 20, 0)
    assert "well separated" in said_of(envelope * sources("uniform", SAMPLES, 2) @ HARD.T)
