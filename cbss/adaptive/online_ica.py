"""The adaptive separator that needs no tuning."""

from dataclasses import dataclass

from .base import Adaptive
from .diagnosis import Nature


@dataclass(eq=False)
class OnlineICA(Adaptive):
    """Separates sub- and super-Gaussian sources alike, by Newton steps on their likelihood.

    With `memory`, it weighs about that many recent samples, to track a changing mixture.
    """

    method = "online_ica"
    nature = Nature(circular=False, uses_innovations=True)

    memory: float | None = None
