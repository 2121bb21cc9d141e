"""Cardoso and Laheld's equivariant adaptive separation via independence."""

from dataclasses import dataclass

from .base import Adaptive, Published


@dataclass(eq=False)
class PublishedEASI(Published):
    """Normalised EASI with a fixed `step` and the nonlinearity -kurtosis_sign |y|^2 y."""

    method = "easi_published"

    step: float = 0.005
    kurtosis_sign: int = -1


@dataclass(eq=False)
class EASI(Adaptive):
    """Whitens and rotates in one update, to separate sources that share a sign of kurtosis.

    The settings mean what they do for `NS`.
    """

    method = "easi"
    as_published = PublishedEASI

    step: float = 0.02
    halving: float = 150
    memory: float | None = None
    kurtosis_sign: int | None = None
