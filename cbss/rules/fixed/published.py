"""The published recursions as rules. They are traced from cbss.reference."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...reference import recursions  # noqa: F401  (defining a recursion registers it)
from ...reference.pws import REPAIR_PERIOD
from ...reference.recursion import Recursion
from ..rule import Rule

CLOCK = "count"  # of the samples since PWS last repaired its rotation


def _learnt(part: Any) -> Iterator[tuple[Any, str]]:
    """The owners and names of a recursion's vectors and matrices. Their last axis is one trial."""
    for name, value in vars(part).items():
        if getattr(value, "ndim", 0) > 1:
            yield part, name
        elif type(value).__module__.startswith("cbss.reference"):
            yield from _learnt(value)


class FromReference(Rule):
    recursion: str = ""
    values: tuple[float, ...] = ()
    is_complex: bool = False

    def _built(self, n: int, state: dict[str, Any] | None = None) -> Any:
        dtype = np.dtype(complex if self.is_complex else float)
        built = Recursion.by_method[self.recursion](n, dtype, np.array(self.values)[:, None])
        for owner, name in _learnt(built) if state else ():
            setattr(owner, name, (state or {})[name][..., None].astype(getattr(owner, name).dtype))
        return built

    def _state(self, built: Any) -> dict[str, Any]:
        return {name: getattr(owner, name)[..., 0].copy() for owner, name in _learnt(built)}

    def start(self, n: int) -> dict[str, Any]:
        built = self._built(n)
        return self._state(built) | ({CLOCK: 0} if hasattr(built, "rotation") else {})

    def update(self, state: dict[str, Any], x: NDArray) -> tuple[NDArray, dict[str, Any]]:
        built = self._built(len(x), state)
        y, new = built.step(x[:, None])[:, 0], self._state(built)
        if CLOCK not in state:
            return y, new
        # The reference branches on its count. A graph computes both sides, and shares the rest.
        repairing, is_due = self._built(len(x), state), state[CLOCK] == REPAIR_PERIOD - 1
        repairing.rotation.count = REPAIR_PERIOD - 1
        repairing.step(x[:, None])
        new = {name: np.where(is_due, a, new[name]) for name, a in self._state(repairing).items()}
        return y, new | {CLOCK: np.where(is_due, 0, state[CLOCK] + 1)}

    def demixing(self, state: dict[str, Any]) -> NDArray:
        return self._built(max(len(a) for a in state.values() if a.ndim), state).demixing()[..., 0]
