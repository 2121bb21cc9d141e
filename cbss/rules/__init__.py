"""Separators written in numpy and run as C, and some well-known ones as baselines."""

import importlib
from typing import TYPE_CHECKING

# They load when first used, since the reference reads graphs from here, and needs nothing compiled.
if TYPE_CHECKING:
    from .baselines import HeraultJutten, Infomax, MultiUserCMA, NonlinearPCA, Rule
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(".baselines", __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = ["HeraultJutten", "Infomax", "MultiUserCMA", "NonlinearPCA", "Rule"]
