"""Gathers the commands, and turns their errors and warnings into plain messages."""

import warnings
from typing import Any

import click

from .mix import mix
from .paper import paper
from .separate import separate
from .sweep import sweep

USER_ERRORS = (ValueError, TypeError, OSError, ArithmeticError, ModuleNotFoundError, MemoryError)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: click.echo(
                f"Warning: {message}", err=True
            )
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except USER_ERRORS as error:
                raise click.ClickException(str(error) or type(error).__name__) from None


@click.group(
    cls=Commands, context_settings={"show_default": True, "help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="cbss")
def app() -> None:
    """Blind source separation."""


for command in separate, mix, sweep, paper:
    app.add_command(command)
