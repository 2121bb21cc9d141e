"""Cardoso and Laheld's equivariant adaptive separation via independence."""

from dataclasses import dataclass

from .forms import Published, Scheduled


@dataclass(eq=False)
class PublishedEASI(Published):
    """Normalised EASI with a fixed `step` and the nonlinearity -kurtosis_sign |y|^2 y."""

    method = "easi_published"

    step: float = 0.005
    kurtosis_sign: int = -1


class EASI(Scheduled):
    """Whitens and rotates in one update, with a sign of kurtosis for each output.

    Its settings are those of `Scheduled`: step, halving, memory and kurtosis_sign.
    """

    method = "easi"
    as_published = PublishedEASI
