"""`cbss paper`"""

from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from .._support.extras import require
from .._support.figures import save_figure
from .._support.storage import replacing
from ..files import reading
from .common import EXISTING_FILE, FOLDER

STUDY_TRIALS = 64  # of Choi and Choi's method, in which each trial takes a fit


def _voice(path: Path) -> tuple[NDArray, int]:
    recording = reading.read_file(path)
    if not recording.rate:
        raise ValueError(f"{path} has no sample rate; use a WAV file")
    return recording.head(round(60 * recording.rate)).mean(1, float), round(recording.rate)


@click.command()
@click.option(
    "-o",
    "--output",
    type=FOLDER,
    default="paper-figures",
    help="The folder for the figures and tables. Those of an earlier run are replaced.",
)
@click.option("--trials", type=click.IntRange(2), default=100_000, help="For the large run.")
@click.option("--seed", type=click.IntRange(0, 2**63), default=0)
@click.option(
    "--speech",
    type=EXISTING_FILE,
    nargs=2,
    help="Two WAV files for Choi and Choi's experiment, in place of generated signals.",
)
def paper(output: Path, trials: int, seed: int, speech: tuple[Path, Path] | None) -> None:
    """Redraw the papers' experiments."""
    require("matplotlib", "cli")
    from ..papers import choi_choi, macchi_moreau
    from ..papers.speech_like import speech_like

    if speech:
        voices = np.column_stack([choi_choi.excerpt(*_voice(path), str(path)) for path in speech])
    else:
        voices = speech_like(choi_choi.SAMPLES, 2, seed)
    experiment = choi_choi.run(voices)
    output.mkdir(parents=True, exist_ok=True)
    cases = macchi_moreau.run(trials, seed)
    study = choi_choi.study(min(trials, STUDY_TRIALS), seed)
    table = "\n\n".join(
        [macchi_moreau.table(cases), choi_choi.table(experiment), choi_choi.study_table(study)]
    )
    figures = {f"macchi-moreau-{case.figure}": macchi_moreau.draw(case) for case in cases}
    figures |= {f"choi-choi-{k}": f for k, f in enumerate(choi_choi.draw(experiment), 1)}
    figures["choi-choi-study"] = choi_choi.draw_study(study)
    for name, figure in figures.items():
        save_figure(figure, output / f"{name}.png")
    with replacing(output / "results.txt") as path:
        path.write_text(table + "\n")
    click.echo(f"{table}\n\nWrote {len(figures)} figures and results.txt to {output}")
