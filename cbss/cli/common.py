"""What several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from .. import EASI, NS, PWS, OnlineICA
from ..files.recording import Recording

SAFE: dict[str, Any] = {"online-ica": OnlineICA, "ns": NS, "pws": PWS, "easi": EASI}
ADAPTIVE = SAFE | {
    f"published-{name}": kind.as_published
    for name, kind in SAFE.items()
    if hasattr(kind, "as_published")
}

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

rate_option = click.option(
    "--rate",
    type=click.FloatRange(0, min_open=True),
    help="Samples per second, if the input lacks it.",
)
output_option = click.option(
    "-o",
    "--output",
    required=True,
    type=FILE,
    help="A .wav, .flac, .edf, .bdf, .fif, .npy, .cf32 or .csv file.",
)
force_option = click.option("-f", "--force", is_flag=True, help="Replace files that exist.")


def refuse_to_overwrite(paths: list[Path], force: bool, inputs: Iterable[Path] = ()) -> None:
    inputs = [path for path in inputs if path.exists()]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("two of the outputs have the same name")
    for path in paths:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder")
        if path.exists() and any(map(path.samefile, inputs)):
            raise FileExistsError(f"{path} is an input, which not even --force replaces")
        if path.exists() and not force:
            raise FileExistsError(f"{path} exists; give --force to replace it, or another name")


def set_rate(recording: Recording, rate: float | None) -> None:
    if (
        rate
        and rate != recording.rate
        and (recording.original is not None or recording.annotations)
    ):
        raise ValueError(
            f"the input states a rate of {recording.rate:g} Hz, on which its annotations and other "
            "signals depend; leave out --rate"
        )
    recording.rate = rate or recording.rate


def parse_matrix(text: str) -> NDArray:
    try:
        matrix = np.array(
            [list(map(complex, row.replace(",", " ").split())) for row in text.split(";")]
        )
    except ValueError:
        raise ValueError(f"{text!r} is not a matrix; write its rows as in '1,0.6;0.4,1'") from None
    return matrix if matrix.imag.any() else matrix.real
