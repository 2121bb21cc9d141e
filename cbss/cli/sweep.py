"""`cbss sweep`"""

import ast
import math
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

import cbss

from .._support import checks
from .._support.extras import require
from .._support.figures import save_figure
from .._support.storage import replacing
from ..lab.job.contenders import ORACLES, Oracle, settings_of, with_settings
from .common import ADAPTIVE, FOLDER, force_option, parse_matrix, refuse_to_overwrite
from .fitting import BATCH

MOST_CURVES = 20
METHODS = {
    **ADAPTIVE,
    **BATCH,
    "published-correlation": cbss.CorrelationMatching.as_published,
    **{kind: partial(Oracle, kind) for kind in ORACLES},
}


def _value(text: str) -> Any:
    try:
        return math.inf if text.strip() == "inf" else ast.literal_eval(text.strip())
    except (ValueError, SyntaxError):
        raise ValueError(f"{text!r} is not a number") from None


def _assignments(texts: tuple[str, ...]) -> dict[str, list[Any]]:
    found = {}
    for text in texts:
        name, equals, values = text.partition("=")
        if not equals:
            raise ValueError(f"{text!r} must look like step=0.001,0.002")
        name = name.strip().replace("-", "_")
        found[name] = list(map(str.strip if name == "sources" else _value, values.split(",")))
    return found


def _separator(text: str) -> Any:
    """From a name and any settings, such as ns:step=0.01:memory=500."""
    name, *settings = text.split(":")
    if name.lower() not in METHODS:
        raise ValueError(f"unknown method {name!r}; the methods are {', '.join(METHODS)}")
    separator, values = METHODS[name.lower()](), _assignments(tuple(settings))
    for key in values:
        checks.one_of(key, f"a setting of {name}", settings_of(separator))
    if any(len(value) > 1 for value in values.values()):
        raise ValueError(f"{text!r} gives a setting several values; use --grid for that")
    return with_settings(separator, **{key: value for key, (value,) in values.items()})


def _mixing(text: str, is_complex: bool) -> Any:
    if text.startswith("random:"):
        return cbss.RandomMixing(_value(text.removeprefix("random:")), complex=is_complex)
    if text.startswith("fading:"):
        return cbss.Fading(*map(_value, text.removeprefix("fading:").split(",")))
    return parse_matrix(text)


@click.command()
@click.option(
    "-m",
    "--method",
    multiple=True,
    default=["online-ica"],
    help=f"One of {', '.join(METHODS)}, with any settings, as in ns:step=0.01. May be repeated.",
)
@click.option("--sources", default="binary", help="A law, or one for each source with commas.")
@click.option(
    "--mixing",
    default="1,0.6;0.4,1",
    help="Rows of a matrix, random:N, or fading:SOURCES,SENSORS,DOPPLER.",
)
@click.option("--grid", multiple=True, help="An axis, as in snr_db=10,20. May be repeated.")
@click.option("--trials", type=float, default=1000, metavar="COUNT")
@click.option("--samples", type=float, default=2000, metavar="COUNT")
@click.option("--every", type=int, help="Samples between points.")
@click.option("--seed", default=0)
@click.option("--dtype", default="float64", help="A complex one makes random mixtures complex.")
@click.option("--snr-db", type=float)
@click.option("--adc-bits", type=int)
@click.option("--adc-full-scale", default=4.0)
@click.option("--coefficient-bits", type=int)
@click.option("--coefficient-full-scale", type=float, help="By default it is made to fit.")
@click.option("--quantiles", is_flag=True)
@click.option("--symbol-errors", is_flag=True)
@click.option("--threads", type=int)
@click.option("--checkpoint", type=click.Path(dir_okay=False), help="Resume from this file.")
@click.option(
    "-o",
    "--output",
    type=FOLDER,
    default="sweep",
    help="The folder for table.txt, result.npz and plot.png.",
)
@force_option
def sweep(
    method: tuple[str, ...],
    sources: str,
    mixing: str,
    grid: tuple[str, ...],
    output: Path,
    force: bool,
    **options: Any,
) -> None:
    """Run a Monte-Carlo study."""
    require("matplotlib", "cli")
    table, saved, plot = (output / name for name in ("table.txt", "result.npz", "plot.png"))
    refuse_to_overwrite([table, saved, plot], force)
    separators, axes = {text: _separator(text) for text in method}, _assignments(grid)
    matrix = _mixing(mixing, np.dtype(options["dtype"]).kind == "c")
    output.mkdir(parents=True, exist_ok=True)
    result = cbss.sweep(
        separators if len(separators) > 1 else separators[method[0]],
        sources=sources.split(",") if "," in sources else sources,
        mixing=matrix,
        grid=axes,
        **options,
    )
    result.save(saved)
    with replacing(table) as path:
        path.write_text(result.table() + "\n", encoding="utf-8")
    draw = result.plot if np.size(result.diverged) <= MOST_CURVES else result.plot_heatmap
    save_figure(draw().figure, plot)
    click.echo(f"{result}\n\nWrote {table.name}, {saved.name} and {plot.name} to {output}")
