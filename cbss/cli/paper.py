"""`cbss paper`"""

from pathlib import Path

import click

from .._extras import require
from .._storage import replacing


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="paper-figures",
    help="The folder for the figures and tables. Those of an earlier run are replaced.",
)
@click.option("--trials", type=click.IntRange(2), default=100_000, help="For the large run.")
@click.option("--seed", type=click.IntRange(0, 2**63), default=0)
def paper(output: Path, trials: int, seed: int) -> None:
    """Redraw the papers' experiments."""
    require("matplotlib", "cli")
    from ..papers import macchi_moreau

    output.mkdir(parents=True, exist_ok=True)
    cases = macchi_moreau.run(trials, seed)
    table = macchi_moreau.table(cases)
    figures = {f"macchi-moreau-{case.figure}": macchi_moreau.draw(case) for case in cases}
    for name, figure in figures.items():
        with replacing(output / f"{name}.png") as path:
            figure.savefig(path, dpi=110)
    with replacing(output / "results.txt") as path:
        path.write_text(table + "\n")
    click.echo(f"{table}\n\nWrote {len(figures)} figures and results.txt to {output}")
