"""The two forms that NS, PWS and EASI each come in."""

import dataclasses
from typing import Any

from .._support import checks
from .base import Adaptive


@dataclasses.dataclass(eq=False)
class Published(Adaptive):
    """A recursion as its paper gives it: no centring, scaling or bounded step."""

    scales_input = False
    remedy = (
        "centre the input and scale it to unit power, take smaller steps, "
        "or use the safe defaults in place of as_published"
    )

    def encode_setting(self, name: str, value: Any) -> float:
        if name == "kurtosis_sign":
            checks.one_of(value, name, (-1, 1))
        return super().encode_setting(name, value)


@dataclasses.dataclass(eq=False)
class Scheduled(Adaptive):
    """A safe recursion that climbs a fourth-order contrast, with a step that falls.

    The step starts at `step` and is half of that after `halving` samples. It stops falling after
    `memory` samples, to track a changing mixture. `kurtosis_sign` is -1 for sub-Gaussian sources,
    1 for super-Gaussian ones, and None to find it from the data.
    """

    step: float = 0.02
    halving: float = 150
    memory: float | None = None
    kurtosis_sign: int | None = None
