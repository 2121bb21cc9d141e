import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from command import cbss

RNG = np.random.default_rng(0)
SYMBOLS = RNG.choice([1, -1, 1j, -1j], (20_000, 2))
X = (SYMBOLS @ [[1, 0.5j], [0.3 - 0.4j, 1]] / 3).astype("complex64")


def integers(x):
    return (np.ascontiguousarray(x).view("float32") * 2**15).round().astype("<i2")


def sigmf():
    integers(X).tofile("x.sigmf-data")
    fields = {"datatype": "ci16_le", "num_channels": 2, "sample_rate": 2e6, "version": "1.0.0"}
    meta = {"global": {f"core:{name}": value for name, value in fields.items()}}
    Path("x.sigmf-meta").write_text(
        json.dumps(meta | {"captures": [{"core:sample_start": 0}], "annotations": []})
    )


CAPTURES = {
    "x.cf32 --antennas 2": lambda: X.tofile("x.cf32"),
    "x.ci16 --antennas 2": lambda: integers(X).tofile("x.ci16"),
    "0.cf32 1.cf32": lambda: [X[:, k].tofile(f"{k}.cf32") for k in range(2)],
    "x.wav --iq": lambda: soundfile.write("x.wav", integers(X), 48_000),
    "x.sigmf-meta": sigmf,
    "x.sigmf-data": sigmf,
}


@pytest.mark.parametrize("capture", CAPTURES)
def test_captures_are_separated(capture):
    CAPTURES[capture]()
    assert "well separated" in cbss(f"separate {capture} -o y.cf32")
    y = np.fromfile("y.cf32", "complex64").reshape(-1, 2)
    assert abs(y.conj().T @ SYMBOLS / len(y)).max(0).min() > 0.999


def test_the_mistakes_of_raw_files_are_named():
    X.tofile("x.cf32")
    assert "--antennas" in cbss("separate x.cf32 -o y.npy", 1)
    assert "--antennas is wrong" in cbss("separate x.cf32 -o y.npy --antennas 3", 1)


def test_the_data_that_sigmf_points_at_are_an_input():
    sigmf()
    meta = json.loads(Path("x.sigmf-meta").read_text())
    meta["global"]["core:dataset"] = "capture.cf32"
    Path("x.sigmf-meta").write_text(json.dumps(meta))
    Path("x.sigmf-data").rename("capture.cf32")
    assert "is an input" in cbss("separate x.sigmf-meta -o capture.cf32 -f", 1)
