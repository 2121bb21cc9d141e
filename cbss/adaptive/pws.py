"""Macchi and Moreau's pre-whitened separation."""

from dataclasses import dataclass

from .forms import Published, Scheduled


@dataclass(eq=False)
class PublishedPWS(Published):
    """PWS as described: `step` turns the rotations, `gain_step` is mu of eq. 22, and
    `whitening_step` is that of the LMS decorrelator."""

    method = "pws_published"

    step: float = 0.005
    gain_step: float = 0.02
    whitening_step: float = 0.01
    kurtosis_sign: int = -1


class PWS(Scheduled):
    """Whitens, then rotates, with a sign of kurtosis for each output.

    Its settings are those of `Scheduled`: step, halving, memory and kurtosis_sign.
    """

    method = "pws"
    as_published = PublishedPWS
