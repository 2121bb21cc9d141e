"""`cbss separate`"""

from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from .._support import checks
from .._support.extras import require
from .._support.figures import save_figure
from ..adaptive.stream import Trajectory
from ..files import reading, writing
from ..files.recording import Recording
from ..ica.estimator import ICA
from ..matching.estimator import CorrelationMatching
from ..separator import Separator
from . import findings
from .common import EXISTING_FILE, FILE, SAFE, force_option, rate_option, refuse_to_overwrite
from .passes import read_through, write_through

EXAMINED_VALUES = 2**20
TRAJECTORY_POINTS = 200


def _fit_adaptive(model: Any, recording: Recording) -> Trajectory:
    least = model.least_samples(recording.channels)
    checks.enough_samples(recording.head(least), least)
    model.check_channels(read_through(recording, "checking"))
    history, step = [], -(-recording.samples // TRAJECTORY_POINTS)
    for block in read_through(recording, "fitting"):
        for start in range(0, len(block), step):
            model.partial_fit(block[start : start + step])
            history.append((model.n_samples_seen_, model.components_, model.mean_))
    return Trajectory(np.empty(0), *map(np.array, zip(*history)))


def _fit(method: str, sources: int | None, recording: Recording) -> tuple[Any, Trajectory | None]:
    if method in SAFE:
        model = SAFE[method](n_sources=sources)
        return model, _fit_adaptive(model, recording)
    model = (ICA if method == "ica" else CorrelationMatching)(n_sources=sources)
    return model.fit_blocks(lambda: read_through(recording, "fitting"), recording.samples), None


def _loudest_stretch(recording: Recording) -> NDArray:
    """Of the first few, in case the recording opens with silence."""
    stretches = zip(range(4), recording.blocks(EXAMINED_VALUES // recording.channels))
    return max(
        (block for _, block in stretches),
        key=lambda b: len(b) * np.var(b[::7] - b[0], dtype=np.result_type(b, float)).real,
    )


def _sources_to_remove(text: str | None) -> list[int]:
    try:
        return list(map(int, text.split(","))) if text else []
    except ValueError:
        raise ValueError(f"--remove takes source numbers, as in 0,3, not {text!r}") from None


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("-o", "--output", required=True, type=FILE, help="A .wav, .flac, .npy or .csv file.")
@click.option(
    "-m",
    "--method",
    type=click.Choice(["correlation", "ica", *SAFE], case_sensitive=False),
    default="correlation",
)
@click.option("-n", "--sources", type=click.IntRange(1), help="How many; by default the rank.")
@click.option("--split", is_flag=True, help="One file for each: OUTPUT-0, OUTPUT-1 and so on.")
@click.option("--remove", metavar="0,3", help="Write the recording without these sources.")
@click.option("--model", "model_path", type=EXISTING_FILE, help="Apply a saved model; fit none.")
@click.option("--save-model", type=FILE, help="Keep the fitted model in this file.")
@click.option(
    "--plot",
    type=FILE,
    is_flag=False,
    flag_value="-",
    help="Draw an overview, by default to OUTPUT's name with .png.",
)
@click.option("--variable", help="The array to read from a MAT file.")
@rate_option
@force_option
def separate(
    inputs: tuple[Path, ...],
    output: Path,
    method: str,
    sources: int | None,
    split: bool,
    remove: str | None,
    model_path: Path | None,
    save_model: Path | None,
    plot: Path | None,
    variable: str | None,
    rate: float | None,
    force: bool,
) -> None:
    """Separate the sources in one multichannel file, or in several mono ones.

    INPUTS are WAV, FLAC, EDF, BDF, NPY, MAT or text tables. The mixture must be instantaneous:
    a recording made in a room, with delays and echoes, is not.
    """
    removed = _sources_to_remove(remove)
    if plot:
        require("matplotlib", "cli")
        plot = output.with_suffix(".png") if plot == Path("-") else plot
        checks.one_of(plot.suffix.lower(), "the plot's extension", [".png", ".pdf", ".svg"])
    extras = [path for path in (save_model, plot) if path]
    refuse_to_overwrite(extras + [output] * (not split), force)
    recording = reading.read(inputs, variable)
    recording.rate = rate or recording.rate
    if recording.channels < 2:
        raise ValueError(f"{inputs[0]} is mono, with one channel; separation needs at least two")
    writing.check(output, recording.rate, np.iscomplexobj(recording.head(1)))
    click.echo(findings.describe_input(recording))

    saved: Any = model_path and Separator.load(model_path)
    try:
        model, trajectory = (saved, None) if saved else _fit(method, sources, recording)
        x = _loudest_stretch(recording)
        y = model.transform(x)
    except ValueError as error:
        raise ValueError(
            f"{inputs[0]}: {str(error).replace('x has', 'it has').replace('x holds', 'it holds')}"
        ) from None
    click.echo(findings.describe_sources(model, trajectory, y, recording.audio_format is not None))

    def change(block: NDArray) -> NDArray:
        found = model.transform(block)
        return block - model.contribution(found, removed) if removed else found

    names = recording.names if removed else [f"source {k}" for k in range(y.shape[1])]
    paths = (
        [output.with_stem(f"{output.stem}-{k}") for k in range(len(names))] if split else [output]
    )
    refuse_to_overwrite(paths + extras, force)
    write_through(recording, change, names, paths, keep_balance=bool(removed))
    if save_model:
        model.save(save_model)
    if plot:
        save_figure(findings.overview(model, trajectory, recording, x, y), plot)
    written = [str(paths[0])] if len(paths) == 1 else [f"{paths[0]} to {paths[-1]}"]
    click.echo(f"Wrote {', '.join(written + list(map(str, extras)))}.")
