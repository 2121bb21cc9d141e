"""Macchi and Moreau's normalised separation."""

from dataclasses import dataclass

from .diagnosis import Nature
from .forms import Published, Scheduled


@dataclass(eq=False)
class PublishedNS(Published):
    """NS as printed: `step` is mu of eq. 29, `gain_step` of eq. 22, `moment_step` of eq. 31."""

    method = "ns_published"

    step: float = 0.002
    gain_step: float = 0.02
    moment_step: float = 0.02
    kurtosis_sign: int = -1


class NS(Scheduled):
    """Separates sources that share a sign of kurtosis, with no whitening stage.

    Its settings are those of `Scheduled`: step, halving, memory and kurtosis_sign.
    """

    method = "ns"
    nature = Nature(one_sign=True)
    as_published = PublishedNS
