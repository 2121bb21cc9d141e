"""The units of channels, as recordings state them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
BASES = {"V": "V", "v": "V", "T": "T"}


def in_base_unit(unit: str) -> tuple[float, str]:
    """(1e-6, "V") for "uV". A unit that is not known is its own base."""
    prefix, base = unit[:-1].lower(), unit[-1:]
    if prefix in PREFIXES and base in BASES:
        return PREFIXES[prefix], BASES[base]
    return 1.0, unit


def sizes(units: Sequence[str]) -> NDArray:
    return np.array([in_base_unit(unit)[0] for unit in units])


def conversion(given: Sequence[str], wanted: Sequence[str]) -> NDArray | float:
    """What each channel is multiplied by. One is left alone unless both units are of one kind."""
    if not (given and wanted):
        return 1.0
    alike = [in_base_unit(a)[1] == in_base_unit(b)[1] for a, b in zip(given, wanted)]
    return np.where(alike, sizes(given) / sizes(wanted), 1.0)
