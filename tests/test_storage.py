import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import HARD, assert_same_bits, assert_same_results, index_db, mild_mixture, mixed

import cbss
from cbss.papers.speech_like import speech_like


@pytest.fixture
def saved(tmp_path):
    cbss.NS().fit(mixed(100, 2)).save(tmp_path / "ns.npz")
    return tmp_path / "ns.npz"


def rewrite(path, header=None, **changes):
    arrays = dict(np.load(path))
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    np.savez(path, **arrays | {"header": np.frombuffer(text.encode(), np.uint8)} | changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"header": {"version": 99}}, "upgrade cbss"),
        ({"header": {"class": "os.system"}}, "damaged"),
        ({"header": {"settings": {"step": -1}}}, "step"),
        ({"ns.B": np.zeros(4)}, "does not fit"),
        ({"mean": np.zeros(9)}, "does not fit"),
        ({"ns.B": np.array([print], object)}, "damaged"),
    ],
)
def test_altered_files_are_refused(saved, changes, cause):
    rewrite(saved, **changes)
    with pytest.raises(ValueError, match=cause):
        cbss.load(saved)


def test_damage_is_refused_or_harmless(saved):
    whole, expected = saved.read_bytes(), cbss.load(saved).components_
    for at in np.random.default_rng(0).integers(0, len(whole), 200):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]:
            saved.write_bytes(damaged)
            try:
                loaded = cbss.load(saved)
            except ValueError as error:
                assert "damaged" in str(error)
            else:
                assert_same_bits(loaded.components_, expected)


def test_a_full_disk_leaves_the_old_file(saved, monkeypatch):
    def fill_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", fill_disk)
    with pytest.raises(OSError, match="No space"):
        cbss.PWS().save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_the_wrong_class_is_named(saved):
    with pytest.raises(ValueError, match="holds a NS"):
        cbss.PWS.load(saved)


VERSION_1 = Path(__file__).parent / "version-1"


# What the release that wrote each file read from it.
STORED = {
    "online-ica": ([[2.5428247, -2.5488396], [-2.8842294, 4.2246442]], [-0.01572164, 0.01227001]),
    "published-ns": ([[0.37033728, 0.47412199], [0.60389775, 0.20517066]], [0, 0]),
    "subspace": (
        [[-4.148357, 4.684269, 0.536278], [-2.1067886, 2.0838785, -0.0227382]],
        [-0.06093157, -0.03580157, -0.09673298],
    ),
}


def recording_of_version_1(channels):
    x = speech_like(3000, 2) @ HARD.T
    return np.column_stack([x, x.sum(1)])[:, :channels].astype("float32")


@pytest.mark.parametrize("name", STORED)
def test_adaptive_files_of_format_version_1(name, tmp_path):
    loaded = cbss.load(VERSION_1 / f"{name}.npz")
    np.testing.assert_allclose(loaded.components_, STORED[name][0], atol=2e-6)
    np.testing.assert_allclose(loaded.mean_, STORED[name][1], atol=1e-7)
    assert loaded.n_samples_seen_ == 3000
    loaded.save(tmp_path / "again")
    x = recording_of_version_1(loaded.n_features_in_)
    assert_same_bits(cbss.load(tmp_path / "again").process(x), loaded.process(x))


def test_correlation_matching_of_format_version_1():
    """It was fitted to these samples, so it must equal a new fit, and go on like one."""
    loaded, x = cbss.load(VERSION_1 / "matching.npz"), recording_of_version_1(2)
    fresh = type(loaded)(**loaded.get_params()).fit(x)
    np.testing.assert_allclose(loaded.transform(x), fresh.transform(x), atol=0.01)
    np.testing.assert_allclose(
        loaded.partial_fit(x).components_, fresh.partial_fit(x).components_, atol=0.01
    )


@pytest.mark.parametrize("name", ["power", "lags", "stream"])
def test_correlation_matching_pickles_of_format_version_1(name):
    """Each had seen the first half of x."""
    stored = pickle.loads((VERSION_1 / "matching.pickle").read_bytes())[name]
    loaded, x = pickle.loads(stored["pickle"]), stored["x"]
    assert_same_bits(loaded.components_, stored["components"])
    assert_same_bits(loaded.mean_, stored["mean"])
    assert loaded.reliability_.min() > 0.95
    assert index_db(loaded.partial_fit(x[len(x) // 2 :]), HARD) < -25


PICKLED = pickle.loads((VERSION_1 / "separators.pickle").read_bytes())


@pytest.mark.parametrize("method", PICKLED)
def test_pickles_of_format_version_1_go_on_learning(method):
    """Each had seen the first 2000 samples of x."""
    stored = PICKLED[method]
    loaded = pickle.loads(stored["pickle"])
    assert loaded.get_params() == stored["settings"]
    np.testing.assert_allclose(loaded.components_, stored["components"], atol=1e-6)
    np.testing.assert_allclose(loaded.mean_, stored["mean"], atol=1e-6)

    (n, channels), dtype = loaded.components_.shape, loaded.components_.dtype.name

    def widened(x):
        return np.hstack([x, x[:, ::-1] + x[:, :1]])[:, :channels]

    outputs = loaded.process(widened(mixed(4000, n, dtype))[2000:2020])
    if method.endswith("published"):
        assert_same_bits(outputs, stored["next outputs"])
        return
    np.testing.assert_allclose(outputs, stored["next outputs"], atol=0.1)
    mixing = widened(mild_mixture(n, dtype).T).T
    before = loaded.components_ @ mixing
    loaded.partial_fit(widened(mixed(100_000, n, dtype, seed=1)))
    np.testing.assert_allclose(loaded.components_ @ mixing, before, atol=0.15)
    assert index_db(loaded, mixing) < -42


def run_again(result, **options):
    return cbss.sweep(
        *result.separators.values(), grid=result.grid, **vars(result.scenario) | options
    )


def test_published_trials_of_format_version_1_resume_and_replay(tmp_path):
    result = cbss.load(VERSION_1 / "published-sweep.npz")
    assert_same_results(run_again(result), result)
    checkpoint = shutil.copy(VERSION_1 / "published-checkpoint.npz", tmp_path)
    assert_same_results(run_again(result, checkpoint=checkpoint), result)
    worst = result.replay(result.worst_trial).separation_index[-1]
    assert worst == result._tally.worst_index[0]


def test_trials_of_an_earlier_recursion_are_kept_but_never_mixed(tmp_path):
    result = cbss.load(VERSION_1 / "sweep.npz")
    totals = np.load(VERSION_1 / "sweep.npz")["totals"]
    assert_same_bits(result._tally.totals[..., :4], totals[..., :4])
    errors, wrong = (totals[..., k].reshape(result.mean.shape) / result.trials for k in (4, 5))
    spans = np.diff(result.samples, prepend=0)
    if "sinr_db" in result.curve_names:
        np.testing.assert_allclose(result.sinr_db, 10 * np.log10(1 / errors - 1))
    if "symbol_error_rate" in result.curve_names:
        np.testing.assert_allclose(result.symbol_error_rate * spans * result.n_sources, wrong)
    result.save(tmp_path / "again")
    cell = {name: values[0] for name, values in result.grid.items()}
    for old in result, cbss.load(tmp_path / "again"):
        with pytest.raises(ValueError, match="earlier version"):
            old.replay(0, **cell)
    checkpoint = Path(shutil.copy(VERSION_1 / "checkpoint.npz", tmp_path))
    with pytest.raises(ValueError, match="earlier version"):
        run_again(result, checkpoint=checkpoint)
    assert checkpoint.read_bytes() == (VERSION_1 / "checkpoint.npz").read_bytes()


@pytest.mark.parametrize("name", ["matching", "subspace", "sweep"])
def test_any_array_of_the_wrong_size_is_refused_or_harmless(name, tmp_path):
    path, refused = tmp_path / "file.npz", 0
    for key, array in list(np.load(VERSION_1 / f"{name}.npz").items())[1:]:  # not the header
        for wrong in np.ravel(array)[:-1], np.stack([array, array]):
            shutil.copy(VERSION_1 / f"{name}.npz", path)
            rewrite(path, **{key: wrong})
            try:
                repr(cbss.load(path))
            except ValueError as error:
                refused += "damaged" in str(error)
    assert refused >= 6
