"""The package installs into a new environment outside the checkout, and its commands run there."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from support import HARD

from cbss.papers.speech_like import speech_like

ROOT = Path(__file__).parents[2]


def run(*command, folder):
    # No optimisation, since this is about packaging.
    environment = os.environ | {"CBSS_CFLAGS": "-O0", "PYTHONPATH": ""}
    subprocess.run(list(map(str, command)), cwd=folder, env=environment, check=True)


def wheel_from_sdist(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, folder=folder)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        assert any(name.endswith("csrc/cbss.h") for name in sdist.getnames())
    return next(folder.glob("*.whl")).as_uri()


def source_archive(folder):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT, folder=folder)
    return next(folder.glob("*.tar.gz")).as_uri()


def git_url(folder):
    return f"git+file://localhost{ROOT}"  # older pip refuses a URL with no host


@pytest.mark.parametrize("source", [wheel_from_sdist, source_archive, git_url])
def test_install(source, tmp_path):
    bin_folder = tmp_path / "env" / "bin"
    run(sys.executable, "-m", "venv", "env", folder=tmp_path)
    run(
        bin_folder / "pip",
        "install",
        "-q",
        "--no-compile",
        f"cbss[cli] @ {source(tmp_path)}",
        folder=tmp_path,
    )
    (package,) = tmp_path.glob("env/lib/*/site-packages/cbss")
    assert (package / "py.typed").exists()
    assert (package / "_core.pyi").exists()

    np.save(tmp_path / "x.npy", speech_like(20_000, 2) @ HARD.T)
    run(bin_folder / "cbss", "separate", "x.npy", "-o", "y.wav", "--rate", 8000, folder=tmp_path)
    run(bin_folder / "cbss", "paper", "--trials", 100, folder=tmp_path)
    rule = "import cbss; cbss.sweep(cbss.rules.Infomax(), mixing=[[1, 0.5], [0.3, 1]])"
    run(bin_folder / "python", "-c", rule, folder=tmp_path)
    assert (tmp_path / "y.wav").stat().st_size > 100_000
    assert len(list(tmp_path.glob("paper-figures/*.png"))) == 8
