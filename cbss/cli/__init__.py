"""The `cbss` command."""

import sys

from .._support.extras import require


def main() -> None:
    try:
        require("click", "cli")
    except ModuleNotFoundError as error:
        sys.exit(f"Error: {error}")
    from .app import app

    app(prog_name="cbss")
