"""`cbss mix`"""

from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from .._support import checks
from ..files import reading, writing
from ..files.output import Output
from ..files.recording import numbered
from .common import (
    EXISTING_FILE,
    force_option,
    output_option,
    parse_matrix,
    rate_option,
    refuse_to_overwrite,
    set_rate,
)
from .passes import changed, read_through


def _random_matrix(n: int, seed: int) -> NDArray:
    """Near a scaled rotation, so it is well conditioned, with no source alone in a channel."""
    rng = np.random.default_rng(seed)
    hartley = np.sqrt(2) * np.cos(2 * np.pi / n * np.outer(np.arange(n), np.arange(n)) - np.pi / 4)
    return hartley * rng.uniform(0.7, 1, (n, n))


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=EXISTING_FILE)
@output_option
@click.option("--matrix", help="One row per channel, as in '1,0.9;0.7,1'; by default random.")
@click.option("--seed", type=click.IntRange(0), default=0)
@rate_option
@force_option
def mix(
    inputs: tuple[Path, ...],
    output: Path,
    matrix: str | None,
    seed: int,
    rate: float | None,
    force: bool,
) -> None:
    """Make a test mixture of clean files, brought to one level and cut to the shortest."""
    recording = reading.read(inputs, cut=True)
    refuse_to_overwrite([output], force, recording.files)
    set_rate(recording, rate)
    n = recording.channels
    if n < 2:
        raise ValueError("a mixture needs at least two signals")
    A = parse_matrix(matrix) if matrix else _random_matrix(n, seed)
    if A.shape[1] != n or not np.isfinite(A).all():
        raise ValueError(f"--matrix needs {n} finite numbers in each row, one for each signal")

    def mixed_by(matrix: NDArray) -> Output:
        new = {"names": numbered(len(A)), "units": [], "thinned": [], "original": None}
        return changed(recording, lambda block: block @ matrix.T, [], True, **new)

    writing.check(output, mixed_by(A).recording)
    energies, seen = np.zeros(n), 0
    for block in read_through(recording, "measuring"):
        checks.require_finite(block, first_sample=seen)
        energies, seen = energies + (abs(block * 1.0) ** 2).sum(0, dtype=float), seen + len(block)
    if not np.all(energies):
        raise ValueError(f"{recording.names[np.argmin(energies)]} is silent")
    notes = writing.write([output], mixed_by(A / np.sqrt(energies / recording.samples)))
    click.echo("\n".join([*notes, f"Wrote {output}, mixed by", str(A.round(3))]))
