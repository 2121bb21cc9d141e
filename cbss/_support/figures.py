"""What all plots share. matplotlib is imported only when one is drawn."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

from .extras import require
from .storage import PathLike, replacing

Arguments = ParamSpec("Arguments")


def new_figure(width: float, height: float) -> Any:
    return require("matplotlib.pyplot", "plot").figure(
        figsize=(width, height), layout="constrained"
    )


def axes_or_new(ax: Any) -> Any:
    return ax or new_figure(7.5, 4.2).subplots()


def literal_text(draw: Callable[Arguments, Any]) -> Callable[Arguments, Any]:
    """Names from users are drawn as typed, never read as TeX."""

    @functools.wraps(draw)
    def wrapped(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        settings = {"text.parse_math": False, "text.usetex": False}
        with require("matplotlib", "plot").rc_context(settings):
            return draw(*args, **kwargs)

    return wrapped


def save_figure(figure: Any, path: PathLike) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)
    require("matplotlib.pyplot", "plot").close(figure)
