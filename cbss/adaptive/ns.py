"""Macchi and Moreau's normalised separation."""

from dataclasses import dataclass

from .base import Adaptive, Published


@dataclass(eq=False)
class PublishedNS(Published):
    """NS as printed: `step` is mu of eq. 29, `gain_step` of eq. 22, `moment_step` of eq. 31."""

    method = "ns_published"

    step: float = 0.002
    gain_step: float = 0.02
    moment_step: float = 0.02
    kurtosis_sign: int = -1


@dataclass(eq=False)
class NS(Adaptive):
    """Separates sources that share a sign of kurtosis, with no whitening stage.

    The step starts at `step` and is half of that after `halving` samples. It stops falling after
    `memory` samples, to track a changing mixture. `kurtosis_sign` is -1 for sub-Gaussian sources,
    1 for super-Gaussian ones, and None to find it from the data.
    """

    method = "ns"
    as_published = PublishedNS

    step: float = 0.02
    halving: float = 150
    memory: float | None = None
    kurtosis_sign: int | None = None
