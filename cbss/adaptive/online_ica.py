"""The adaptive separator that needs no tuning."""

from dataclasses import dataclass

from .base import Adaptive


@dataclass(eq=False)
class OnlineICA(Adaptive):
    """Separates sub- and super-Gaussian sources alike, by Newton steps on their likelihood.

    With `memory`, it weighs about that many recent samples, to track a changing mixture.
    """

    method = "online_ica"

    memory: float | None = None
