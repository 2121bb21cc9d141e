"""Imports optional libraries when they are first used."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, which comes with the {extra!r} extra of cbss: "
            f"run pip install '.[{extra}]' in its source folder",
            name=error.name,
        ) from None
