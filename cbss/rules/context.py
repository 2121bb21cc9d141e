"""The trace that is under way on this thread."""

import linecache
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import RuleError
from .graph import Graph

LIBRARIES = ("numpy", "scipy", "cbss", "contextlib")
TRACED = ("cbss.rules.baselines", "cbss.rules.fixed.published", "cbss.reference.")  # as if a user's
HELPERS = "cbss.reference.arithmetic"  # whose lines would tell nothing
_local = threading.local()


def is_users(namespace: dict[str, Any]) -> bool:
    module = namespace.get("__name__", "")
    return module.partition(".")[0] not in LIBRARIES or module.startswith(TRACED)


class Trace:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @property
    def dtype(self) -> np.dtype:
        return self.graph.dtype

    def follow_user(self) -> None:
        """Notes the user's line, for comments in the C."""
        frame = sys._getframe()
        while frame.f_back and (
            not is_users(frame.f_globals) or frame.f_globals.get("__name__") == HELPERS
        ):
            frame = frame.f_back
        self.graph.line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()


def is_tracing() -> bool:
    return getattr(_local, "trace", None) is not None


def current() -> Trace:
    if not is_tracing():
        raise RuleError("this value comes from tracing a rule, and holds no numbers; see state_")
    return _local.trace


@contextmanager
def tracing(graph: Graph) -> Iterator[None]:
    before, _local.trace = getattr(_local, "trace", None), Trace(graph)
    try:
        yield
    finally:
        _local.trace = before
