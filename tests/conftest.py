import os
from pathlib import Path

import matplotlib
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from cbss import _core

matplotlib.use("agg")


@pytest.fixture(params=_core.INSTRUCTION_SETS)
def instruction_set(request, monkeypatch):
    monkeypatch.setenv("CBSS_ISA", request.param)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("CBSS_DATA", "")) / "speech"
    if not folder.is_dir():
        pytest.skip("CBSS_DATA does not name the folder of real recordings")
    return folder.resolve().parent


@pytest.fixture(scope="session")
def readers(data):
    """12 s of each reader at 8 kHz."""
    files = sorted(data.glob("speech/*.wav"))
    return [resample_poly(wavfile.read(file)[1].astype(float), 1, 2)[:96_000] for file in files]


@pytest.fixture(scope="session", autouse=True)
def builds_of_rules(tmp_path_factory):
    """They stay out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CBSS_CACHE", str(tmp_path_factory.mktemp("builds")))
        yield
