"""`cbss mix`"""

from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from ..files import reading, writing
from ..files.recording import numbered
from .common import (
    EXISTING_FILE,
    FILE,
    force_option,
    parse_matrix,
    rate_option,
    refuse_to_overwrite,
)
from .passes import read_through, write_through


def _random_matrix(n: int, seed: int) -> NDArray:
    """Near a scaled rotation, so it is well conditioned, with no source alone in a channel."""
    rng = np.random.default_rng(seed)
    hartley = np.sqrt(2) * np.cos(2 * np.pi / n * np.outer(np.arange(n), np.arange(n)) - np.pi / 4)
    return hartley * rng.uniform(0.7, 1, (n, n))


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("-o", "--output", required=True, type=FILE, help="A .wav, .flac, .npy or .csv file.")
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
    refuse_to_overwrite([output], force)
    recording = reading.read(inputs, cut=True)
    recording.rate, n = rate or recording.rate, recording.channels
    if n < 2:
        raise ValueError("a mixture needs at least two signals")
    A = parse_matrix(matrix) if matrix else _random_matrix(n, seed)
    if A.shape[1] != n or not np.isfinite(A).all():
        raise ValueError(f"--matrix needs {n} finite numbers in each row, one for each signal")
    writing.check(output, recording.rate, np.iscomplexobj(A @ recording.head(1)[0]))
    energies = sum(
        (abs(block * 1.0) ** 2).sum(0, dtype=float)
        for block in read_through(recording, "measuring")
    )
    if not np.all(energies):
        raise ValueError(f"{recording.names[np.argmin(energies)]} is silent")
    scaled = A / np.sqrt(energies / recording.samples)
    write_through(
        recording, lambda block: block @ scaled.T, numbered(len(A)), [output], keep_balance=True
    )
    click.echo(f"Wrote {output}, mixed by\n{A.round(3)}")
