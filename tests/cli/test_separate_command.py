from pathlib import Path

import edfio
import matplotlib.pyplot as plt
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from command import cbss, load
from scipy.io import savemat
from support import HARD, mixed, with_noise

from cbss.cli.app import app
from cbss.files.reading import read_file
from cbss.papers.speech_like import speech_like

VOICES = speech_like(40_000, 2)
X = VOICES @ HARD.T / 20


@pytest.fixture(autouse=True)
def mixture(folder):
    soundfile.write("x.wav", X, 8000, "FLOAT")


def assert_separated(y, least=0.999):
    assert abs(np.corrcoef(y.T, VOICES.T)[:2, 2:]).max(0).min() > least


def write_edf(name, file=edfio.Edf, signal=edfio.EdfSignal):
    trigger = signal(np.arange(50.0), 10, label="slow")
    file([*(signal(channel, 8000) for channel in X.T), trigger]).write(name)


WRITERS = {
    "x.FLAC": lambda name: soundfile.write(name, X, 8000),
    "x.npy": lambda name: np.save(name, X.T),
    "x.mat": lambda name: savemat(name, {"eeg": X.T, "fs": 8000}),
    "x.csv": lambda name: np.savetxt(name, X, delimiter=","),
    "x.edf": write_edf,
    "x.bdf": lambda name: write_edf(name, edfio.Bdf, edfio.BdfSignal),
}


@pytest.mark.parametrize("name", WRITERS)
def test_input_formats(name):
    WRITERS[name](name)
    assert "Rank 2" in cbss(f"separate {name} -o y.npy")
    assert_separated(np.load("y.npy"))

    whole = Path(name).read_bytes()
    for damaged in whole[:40], whole[: len(whole) // 2 + 7], b"":
        Path(name).write_bytes(damaged)
        result = CliRunner().invoke(app, f"separate {name} -o z.npy -f", catch_exceptions=False)
        assert result.exit_code == 0 or name in result.output


@pytest.mark.parametrize("name", ["y.wav", "y.flac", "y.csv"])
@pytest.mark.parametrize("method", ["correlation", "ica", "online-ica"])
def test_output_formats(name, method):
    assert "well separated" in cbss(f"separate x.wav -o {name} -m {method}")
    assert_separated(load(name))
    if name != "y.csv":
        np.testing.assert_allclose(abs(load(name)).max(0), 0.95, atol=1e-4)


def test_mix_then_separate_mono_files():
    for k, voice in enumerate(VOICES.T):
        soundfile.write(f"voice{k}.wav", np.append(voice, np.zeros(k)) / (20 + 100 * k), 8000)
    cbss("mix voice0.wav voice1.wav -o mixed.wav")
    for k, channel in enumerate(load("mixed.wav").T):
        assert abs(np.corrcoef(channel, VOICES.T)[0, 1:]).min() > 0.4
        soundfile.write(f"mic{k}.wav", channel, 8000)
    cbss("separate mic0.wav mic1.wav -o y.wav --split")
    assert_separated(np.hstack([load("y-0.wav"), load("y-1.wav")]))
    assert "lengths differ" in cbss("separate voice0.wav voice1.wav -o z.wav", 1)


def test_a_saved_model_removes_a_source_from_another_file():
    cbss("separate x.wav -o y.npy --save-model model.npz")
    first = abs(np.corrcoef(np.load("y.npy")[:, 0], VOICES.T)[0, 1:]).argmax()
    Path("other.csv").write_text("=cmd(),b\n" + "\n".join(f"{a},{b}" for a, b in X[:500]))
    cbss("separate other.csv -o clean.csv --model model.npz --remove 0")
    expected = np.outer(VOICES[:500, 1 - first], HARD[:, 1 - first]) / 20
    np.testing.assert_allclose(load("clean.csv"), expected, atol=2e-3)
    assert Path("clean.csv").read_text().startswith("'=cmd(),b\n")


def test_one_source_by_choice_is_not_called_a_copy():
    np.save("twins.npy", X[:, [0, 0]])
    assert "copies" in cbss("separate twins.npy -o y.npy")
    assert "copies" not in cbss("separate x.wav -o z.npy -n 1")


def test_complex_signals_and_the_plot():
    np.save("iq.npy", mixed(5000, 2, "complex64", "binary"))
    cbss("separate iq.npy -o y.csv -m online-ica --plot")
    np.testing.assert_allclose(abs(load("y.csv")), 1, atol=0.1)
    assert plt.imread("y.png").std() > 0
    assert "complex" in cbss("separate iq.npy -o y.wav --rate 8000", 1)


def test_delays_are_reported_and_noise_is_not():
    delayed = VOICES + 0.8 * np.column_stack([np.roll(VOICES[:, 1], 9), np.roll(VOICES[:, 0], 14)])
    soundfile.write("room.wav", delayed / 20, 8000)
    soundfile.write("noisy.wav", with_noise(X, 10), 8000)
    np.save("eeg.npy", delayed)
    said = [cbss(f"separate {name} -o y.npy -f") for name in ("room.wav", "noisy.wav", "eeg.npy")]
    assert ["not an instantaneous" in each for each in said] == [True, False, False]
    assert ["Warning" in each for each in said] == [True, False, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("x.wav -o x.wav", "--force"),
        ("x.wav -o y.wav --plot y.xyz", "extension"),
        ("x.wav -o y.mp3", "extension"),
        ("x.wav -o nowhere/y.wav", "no folder"),
        ("x.wav -o y.wav -n 3", "rank 2"),
        ("x.wav -o y.wav --remove 2", "at most 1"),
        ("x.wav -o y.wav --model x.wav", "not a cbss"),
        ("x.wav -o y.npy --save-model y.npy", "same name"),
        ("x.npy -o y.wav", "--rate"),
        ("inf.npy -o y.npy", "inf at sample 39000, channel 1"),
        ("x.wav -o x.wav -f", "is an input"),
        ("x.wav -o y.wav --save-model x.wav -f", "is an input"),
        ("x.wav -o y.wav --save-model nowhere/m.npz", "no folder"),
        ("x.wav -o y.edf --split", "--split"),
        ("x.wav -o y.cf32", "complex"),
        ("x.wav -o y.wav --channels 0", "one channel"),
        ("x.wav -o y.wav --channels 0,2", "no channel 2"),
        ("x.wav -o y.wav --remove-like Fpz", "no channel 'Fpz'"),
        ("x.wav -o y.wav --highpass 4000", "half the rate"),
        ("x.npy -o y.npy --highpass 1", "--rate"),
        ("x.npy -o y.npy --iq", "for audio"),
        ("twins.npy -o y.npy -m ns", "duplicate"),
    ],
)
def test_mistakes_are_named_and_change_nothing(arguments, cause):
    holed = X.copy()
    holed[39_000, 1] = np.inf
    for name, x in {"x": X, "inf": holed, "twins": X[:, [0, 0]]}.items():
        np.save(name, x)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in cbss(f"separate {arguments}", 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_real_recordings(data):
    for path in data.glob("flac/*.flac"):
        assert "not an instantaneous" in cbss(["separate", str(path), "-o", "y.npy", "-f"])
    for path in data.glob("wav-formats/*.wav"):
        said = CliRunner().invoke(app, ["separate", str(path), "-o", "y.npy", "-f"]).output
        assert any(outcome in said for outcome in ("Wrote", "mono", "too few", "cannot be decoded"))
    assert read_file(data / "eeg" / "S003R01.edf").head(10**5).shape == (9760, 64)


def test_it_tells_when_the_method_cannot_separate():
    np.save("noise.npy", np.random.default_rng(0).normal(size=(20_000, 2)) @ HARD.T)
    said = " ".join(cbss("separate noise.npy -o y.npy -m online-ica").split())
    assert "Gaussian" in said
    assert "well separated" not in said


def test_no_input_is_replaced_by_a_split():
    for k in range(2):
        soundfile.write(f"mic-{k}.wav", X[:, k], 8000)
    assert "is an input" in cbss("separate mic-0.wav mic-1.wav -o mic.wav --split -f", 1)


def test_the_limits_of_a_format_are_checked_before_the_fit():
    soundfile.write("nine.wav", np.tile(X, 5)[:, :9], 8000)
    assert cbss("separate nine.wav -o y.flac", 1).startswith("Error: y.flac: FLAC holds at most 8")


def test_one_spike_does_not_silence_the_audio():
    soundfile.write("x.wav", np.where(np.arange(len(X))[:, None] == 900, 1e4, X), 8000, "FLOAT")
    assert "Clipped" in cbss("separate x.wav -o y.flac")
    assert load("y.flac").std(0).min() > 0.03


def test_a_write_that_fails_at_the_end_leaves_the_old_file():
    resource = pytest.importorskip("resource")
    cbss("separate x.wav -o y.flac")
    before, limits = Path("y.flac").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) - 100, limits[1]))
    try:
        said = cbss("separate x.wav -o y.flac -f", 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "disk full" in said
    assert Path("y.flac").read_bytes() == before


@pytest.mark.parametrize("name", ["x.ogg", "x.aiff", "x.mp3", "x.w64"])
def test_whatever_libsndfile_reads(name):
    soundfile.write(name, VOICES @ [[1, 0.5], [-0.4, 1]] / 20, 8000)
    cbss(f"separate {name} -o y.npy")
    assert_separated(np.load("y.npy")[: len(X)], 0.9)
