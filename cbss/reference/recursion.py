"""The shape of a reference recursion."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .arithmetic import outer, power


class Recursion(ABC):
    """Built from `settings`, (settings, trials), in the order of the separator's fields."""

    B: NDArray
    by_method: ClassVar[dict[str, type["Recursion"]]] = {}

    def __init_subclass__(cls, method: str) -> None:
        Recursion.by_method[method] = cls

    @abstractmethod
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None: ...

    @abstractmethod
    def step(self, x: NDArray) -> NDArray:
        """Returns the output for x, then learns from x."""

    @abstractmethod
    def demixing(self) -> NDArray: ...

    def coefficients(self) -> list[NDArray]:
        """The adapted matrices, which a study of word length rounds in place."""
        return [self.B]


def tracked(moments: NDArray, rate: NDArray, x: NDArray) -> NDArray:
    """Macchi and Moreau's eq. 31."""
    return moments + rate * (outer(x, x) - moments)


class Gains:
    """Macchi and Moreau's eq. 22 and 23."""

    def __init__(self, n: int, step: NDArray) -> None:
        self.step = step
        self.gamma = self.lam = np.ones((n, len(step)), step.dtype)

    def track(self, y: NDArray) -> None:
        self.gamma = self.gamma + self.step * (1 - power(y))
        self.lam = np.sqrt(self.gamma)
