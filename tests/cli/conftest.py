import pytest

from cbss.files import recording


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recording, "BLOCK_VALUES", 30_001)  # several blocks, of an odd size
