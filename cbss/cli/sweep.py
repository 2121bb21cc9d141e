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
CHANNELS = {
    "random": ["sources", "sensors", "condition"],
    "fading": ["sources", "sensors", "doppler", "k_factor"],
}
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


def _setting(text: str) -> Any:
    """A word stands for itself, as in estimate=demixing."""
    try:
        return _value(text)
    except ValueError:
        if text.strip()[:1].isalpha():
            return text.strip()
        raise


def _assignments(texts: tuple[str, ...]) -> dict[str, list[Any]]:
    found = {}
    for text in texts:
        name, equals, values = text.partition("=")
        if not equals:
            raise ValueError(f"{text!r} must look like step=0.001,0.002")
        name = name.strip().replace("-", "_")
        if name in found:
            raise ValueError(f"{name} is given twice; list its values with commas")
        if name in ("mixing", "powers", "carrier_offsets"):
            raise ValueError(f"a grid over {name} needs cbss.sweep, in Python")
        found[name] = list(map(str.strip if name == "sources" else _setting, values.split(",")))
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
    kind, _, numbers = text.partition(":")
    if kind not in CHANNELS:
        return parse_matrix(text)
    values = list(map(_value, numbers.split(",")))
    if len(values) > len(CHANNELS[kind]):
        raise ValueError(f"{kind} takes at most {','.join(CHANNELS[kind]).upper()}")
    fields = dict(zip(CHANNELS[kind], values))
    if kind == "fading":
        return cbss.Fading(**fields)
    return cbss.RandomMixing(**fields, complex=is_complex)


def _numbers(text: str | None) -> list[float] | None:
    return None if text is None else list(map(_value, text.split(",")))


def _error_plot(result: Any) -> Any:
    """Against the SNR, or else the last axis; with too many lines for that, a heat map."""
    axes = [name for name in result.grid if name != "separator"]
    axis = "snr_db" if "snr_db" in axes else next(reversed(axes), None)
    if np.size(result.diverged) > MOST_CURVES * (len(result.grid[axis]) if axis else 1):
        return result.plot_heatmap("bit_error_rate")
    return result.plot_against(axis, "bit_error_rate") if axis else result.plot("bit_error_rate")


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
    help="Rows of a matrix, random:SOURCES,SENSORS,CONDITION or "
    "fading:SOURCES,SENSORS,DOPPLER,K_FACTOR. All after SOURCES is optional.",
)
@click.option("--powers", help="One for each source, with commas.")
@click.option("--carrier-offsets", help="One for each source, in cycles a sample.")
@click.option("--grid", multiple=True, help="An axis, as in snr_db=10,20. May be repeated.")
@click.option("--trials", type=float, default=1000, metavar="COUNT")
@click.option("--samples", type=float, default=2000, metavar="COUNT")
@click.option("--every", type=int, help="Samples between points.")
@click.option("--seed", default=0)
@click.option("--dtype", default="float64", help="A complex one makes random mixtures complex.")
@click.option("--snr-db", type=float)
@click.option("--adc-bits", type=int)
@click.option("--adc-full-scale", type=float, help="By default 4.")
@click.option("--coefficient-bits", type=int)
@click.option("--coefficient-full-scale", type=float, help="By default it is made to fit.")
@click.option("--quantiles", is_flag=True)
@click.option("--symbol-errors", is_flag=True, help="Also draws the bit error rate, as errors.png.")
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
    names = ["table.txt", "result.npz", "plot.png"] + ["errors.png"] * options["symbol_errors"]
    table, saved, plot, *errors = paths = [output / name for name in names]
    refuse_to_overwrite(paths, force)
    options |= {name: _numbers(options[name]) for name in ("powers", "carrier_offsets")}
    separators, axes = {text: _separator(text) for text in method}, _assignments(grid)
    matrix = _mixing(mixing, np.dtype(options["dtype"]).kind == "c")
    output.mkdir(parents=True, exist_ok=True)
    result = cbss.sweep(
        separators if len(separators) > 1 else separators[method[0]],
        sources=sources.split(",") if "," in sources else sources,
        mixing=matrix,
        grid=axes,
        **{name: value for name, value in options.items() if value is not None},
    )
    result.save(saved)
    with replacing(table) as path:
        path.write_text(result.table() + "\n", encoding="utf-8")
    draw = result.plot if np.size(result.diverged) <= MOST_CURVES else result.plot_heatmap
    save_figure(draw().figure, plot)
    for path in errors:
        save_figure(_error_plot(result).figure, path)
    click.echo(f"{result}\n\nWrote {', '.join(names[:-1])} and {names[-1]} to {output}")
