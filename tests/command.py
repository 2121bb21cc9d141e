"""Runs the command line in the current folder."""

from pathlib import Path

from click.testing import CliRunner

from cbss.cli.app import app
from cbss.files.reading import read_file


def cbss(command, code=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def load(name):
    return read_file(Path(name)).head(10**6)
