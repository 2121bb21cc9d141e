import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import HARD, assert_same_bits, assert_same_results, mixed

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
        ({"ns": np.zeros(3)}, "does not fit"),
        ({"mean": np.zeros(9)}, "does not fit"),
        ({"ns": np.array([print], object)}, "damaged"),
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


@pytest.mark.parametrize("name", ["online-ica", "published-ns", "subspace", "matching"])
def test_separators_of_format_version_1(name):
    """Each was fitted to these 3000 samples, so it must equal a new fit, and go on like one."""
    loaded, x = cbss.load(VERSION_1 / f"{name}.npz"), speech_like(3000, 2) @ HARD.T
    x = np.column_stack([x, x.sum(1)])[:, : loaded.n_features_in_].astype("float32")
    fresh = type(loaded)(**loaded.get_params()).fit(x)
    np.testing.assert_allclose(loaded.transform(x), fresh.transform(x), atol=0.01)
    np.testing.assert_allclose(
        loaded.partial_fit(x).components_, fresh.partial_fit(x).components_, atol=0.01
    )


def test_result_and_checkpoint_of_format_version_1(tmp_path):
    result = cbss.load(VERSION_1 / "sweep.npz")
    again = {"grid": result.grid, **vars(result.scenario)}
    assert_same_results(cbss.sweep(cbss.PWS(), **again), result)
    checkpoint = shutil.copy(VERSION_1 / "checkpoint.npz", tmp_path)
    assert_same_results(cbss.sweep(cbss.PWS(), checkpoint=checkpoint, **again), result)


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
