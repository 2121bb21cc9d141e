import json

import numpy as np
import pytest
from support import assert_same_bits, mixed

import cbss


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
