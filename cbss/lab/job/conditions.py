"""What a cell of a study can set besides the separator: noise and word lengths."""

import math
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import checks

NAMES = ["snr_db", "adc_bits", "adc_full_scale", "coefficient_bits", "coefficient_full_scale"]


class Condition(IntEnum):
    """Mirrors the columns that C reads."""

    STAGE_SOURCES = 0
    STAGE_MEMORY = 1
    NOISE = 2
    ADC_STEP = 3
    ADC_RANGE = 4
    COEFFICIENT_STEP = 5
    COEFFICIENT_RANGE = 6


def encode(name: str, value: Any) -> float:
    """As an amplitude, or as a share of the full scale. 0 turns the effect off."""
    if name.endswith("full_scale"):
        return checks.number(value, name, 1e-20, 1e20)
    if value is None or value == math.inf:
        return 0
    if name == "snr_db":
        return 10 ** (-checks.number(value, name, -300, 300) / 20)
    return 2.0 ** (1 - checks.whole_number(value, name, 2, 53))


def columns(sources: int, memory: NDArray | float, encoded: dict[str, NDArray]) -> list[Any]:
    adc, coefficient = encoded["adc_full_scale"], encoded["coefficient_full_scale"]
    quantisers = [
        encoded["adc_bits"] * adc,
        adc,
        encoded["coefficient_bits"] * coefficient,
        coefficient,
    ]
    return [np.array(sources), memory, encoded["snr_db"], *quantisers]
