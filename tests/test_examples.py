"""Every example runs, and so does every block of Python or `cbss` commands in the docs."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import soundfile
from click.testing import CliRunner

from cbss.cli.app import app
from cbss.papers.speech_like import speech_like

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if re.search("```python|^cbss ", page.read_text(), re.M)
]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize(
    ("example", "outcome"),
    [
        ("unmix_speech", r"CorrelationMatching: -[5-9]\d dB"),
        ("remove_blinks", r"correlation of 0\.9"),
        ("track_fading_qpsk", r"-[23]\d dB"),
        ("step_size_study", r"step=0\.0"),
        ("word_length", "stalls at 9 bits"),
        ("fixed_point", r"1?\d bits, with \d+ for the state"),
        ("learning_curves", r"learning-curves\.png"),
    ],
)
def test_example(example, outcome, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(str(ROOT / "examples" / f"{example}.py"))
    assert re.search(outcome, capsys.readouterr().out + str(list(Path().iterdir())))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    for name, voice in zip(["first.wav", "second.wav"], speech_like(16_000, 2).T):
        soundfile.write(name, voice / 20, 8000)
    names = {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        for command in re.findall(r"^cbss (.*)", block, re.M) if language == "sh" else ():
            result = CliRunner().invoke(app, shlex.split(command, comments=True))
            assert result.exit_code == 0, result.output
