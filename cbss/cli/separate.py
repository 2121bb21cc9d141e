"""`cbss separate`"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from numpy.typing import NDArray

from .._support import checks, labels
from .._support.extras import require
from .._support.figures import save_figure
from .._support.storage import require_folder
from ..files import reading, writing
from ..files.output import Output
from ..files.recording import Recording
from ..separator import Separator
from . import findings, fitting, results, selection
from .common import (
    EXISTING_FILE,
    FILE,
    force_option,
    output_option,
    rate_option,
    refuse_to_overwrite,
    set_rate,
)
from .samples import GoodSamples
from .selection import Applied
from .verdict import judge


@dataclass
class Request:
    """The command line, but for what only the reader needs."""

    inputs: tuple[Path, ...]
    output: Path
    method: str
    sources: int | None
    channels: tuple[str, ...]
    highpass: float | None
    split: bool
    remove: tuple[str, ...]
    remove_like: tuple[str, ...]
    model: Path | None
    save_model: Path | None
    plot: Path | None
    rate: float | None
    force: bool

    @property
    def cleans(self) -> bool:
        return bool(self.remove or self.remove_like)

    @property
    def extras(self) -> list[Path]:
        return [path for path in (self.save_model, self.plot) if path]

    def checked_paths(self, output: Output, recording: Recording) -> list[Path]:
        paths = results.paths(output, self.output, self.split)
        inputs = recording.files + ([self.model] if self.model else [])
        refuse_to_overwrite(paths + self.extras, self.force, inputs)
        for path in self.extras:
            require_folder(path)
        writing.check(self.output, output.recording, self.split)
        return paths


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {findings.in_shell_terms(str(error))}") from None


def _check_ahead(request: Request, recording: Recording, picks: list[int], saved: Any) -> None:
    """Whatever can fail without a fit does so before it."""
    if len(picks) < 2:
        what = "is mono, with" if recording.channels == 1 else "has only"
        hint = " ".join(["", *recording.notes])
        raise ValueError(
            f"{request.inputs[0]} {what} one channel to fit; separation needs at least two.{hint}"
        )
    if saved and request.sources not in (None, len(saved.components_)):
        raise ValueError(f"the model gives {len(saved.components_)} sources; leave out --sources")
    if request.highpass and not recording.rate:
        raise ValueError("--highpass needs a sample rate; give --rate")
    if request.highpass and recording.rate and request.highpass >= recording.rate / 2:
        raise ValueError(f"--highpass must be under half the rate, {recording.rate / 2:g} Hz")
    count = len(saved.components_) if saved else min(request.sources or len(picks), len(picks))
    selection.source_numbers(request.remove, count)

    def unchanged(block: NDArray) -> NDArray:
        return block

    if request.cleans:
        request.checked_paths(
            results.cleaned(recording, unchanged, picks, request.output), recording
        )
    else:
        request.checked_paths(results.sources(recording, unchanged, count), recording)


def _report(fit: fitting.Fit, applied: Applied, samples: GoodSamples) -> NDArray | None:
    """Returns the reliability of each source on this recording."""
    click.echo(findings.describe_sources(fit))
    if len(fit.model.components_) == 1:
        return None
    is_audio = samples.recording.audio_format is not None
    verdict = judge(fit, applied.in_model_units(samples.excerpt), is_audio)
    if verdict.problem:
        click.echo(f"Warning: {findings.in_shell_terms(verdict.problem)}", err=True)
    click.echo(verdict)
    if verdict.has_delays:
        click.echo(findings.NOT_INSTANTANEOUS)
    return verdict.reliability


def _to_remove(request: Request, applied: Applied, references: list[int]) -> list[int]:
    removed = selection.source_numbers(request.remove, len(applied.model.components_))
    if removed:
        click.echo(f"Removing by number: {', '.join(map(str, removed))}.")
    for channel in references:
        alike = applied.sources_like(channel)
        found = ", ".join(f"source {k} (correlation {r:.2f})" for k, r in alike.items())
        click.echo(f"Removing what is like {applied.recording.names[channel]}: {found}.")
        removed += alike
    return list(dict.fromkeys(removed))


def _run(request: Request, options: reading.Options) -> None:
    recording, wanted = reading.read(request.inputs, options), list(options.wanted)
    set_rate(recording, request.rate)
    saved = request.model and Separator.load(request.model)
    with _blaming(request.inputs[0]):
        if saved:
            picks = selection.channels_of_model(recording, wanted, saved)
        else:
            picks = selection.channels(recording, wanted)
        references = labels.find_all(selection.words(request.remove_like), recording.names)
    _check_ahead(request, recording, picks, saved)
    click.echo(findings.describe_input(recording))

    with _blaming(request.inputs[0]):
        samples = GoodSamples(recording, picks, request.highpass)
        for note in samples.notes():
            click.echo(note)
        if saved:
            fit = fitting.Fit(saved, is_saved=True)
        else:
            fit = fitting.fit(request.method, request.sources, samples)
        applied = Applied(fit.model, recording, picks)
        reliability = _report(fit, applied, samples)
        removed = _to_remove(request, applied, references)

    if request.cleans:
        output = results.cleaned(
            recording, lambda block: applied.cleaned(block, removed), picks, request.output
        )
    else:
        output = results.sources(recording, applied.sources, len(fit.model.components_))
    paths = request.checked_paths(output, recording)
    for note in writing.write(paths, output):
        click.echo(note)
    if request.save_model:
        fit.model.save(request.save_model)
    if request.plot:
        save_figure(findings.overview(fit, applied, samples, reliability, removed), request.plot)
    written = [str(paths[0])] if len(paths) == 1 else [f"{paths[0]} to {paths[-1]}"]
    click.echo(f"Wrote {', '.join(written + list(map(str, request.extras)))}.")


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=EXISTING_FILE)
@output_option
@click.option(
    "-m", "--method", type=click.Choice(fitting.METHODS, case_sensitive=False), default="ica"
)
@click.option("-n", "--sources", type=click.IntRange(1), help="How many; by default the rank.")
@click.option(
    "--channels",
    multiple=True,
    metavar="Fp1,Cz,4-9",
    help="Fit these, by name or by number from 0.",
)
@click.option(
    "--highpass",
    type=click.FloatRange(0, min_open=True),
    metavar="HZ",
    help="Fit on what is above this; the output is not filtered.",
)
@click.option("--split", is_flag=True, help="One file for each: OUTPUT-0, OUTPUT-1 and so on.")
@click.option(
    "--remove", multiple=True, metavar="0,3", help="Write the recording without these sources."
)
@click.option(
    "--remove-like", multiple=True, metavar="Fpz", help="Likewise, the sources like these channels."
)
@click.option("--model", type=EXISTING_FILE, help="Apply a saved model; fit none.")
@click.option("--save-model", type=FILE, help="Keep the fitted model in this file.")
@click.option(
    "--plot",
    type=FILE,
    is_flag=False,
    flag_value="-",
    help="Draw an overview, by default to OUTPUT's name with .png.",
)
@click.option("--variable", help="The array to read from a MAT file.")
@click.option("--header/--no-header", default=None, help="Whether a table's first row is names.")
@click.option("--decimal", type=click.Choice([".", ","]), help="A table's decimal mark.")
@click.option(
    "--antennas", type=click.IntRange(1), default=1, help="Interleaved in a .cf32 or .ci16 file."
)
@click.option("--iq", is_flag=True, help="Take each pair of audio channels as I and Q.")
@rate_option
@force_option
def separate(
    variable: str | None,
    header: bool | None,
    decimal: str | None,
    antennas: int,
    iq: bool,
    **given: Any,
) -> None:
    """Separate the sources in one multichannel file or several mono ones, or clean a recording.

    INPUTS are audio, EDF, BDF, FIF, BrainVision, EEGLAB, SigMF, raw I/Q, NPY, MAT or text tables.
    The mixture must be instantaneous: a recording made in a room, with delays and echoes, is not.
    """
    request = Request(**given)
    if request.plot:
        require("matplotlib", "cli")
        if request.plot == Path("-"):
            request.plot = request.output.with_suffix(".png")
        checks.one_of(request.plot.suffix.lower(), "the plot's extension", [".png", ".pdf", ".svg"])
    wanted = selection.words(request.channels)
    _run(request, reading.Options(variable, header, decimal, antennas, iq, wanted))
