"""Checks the settings of the recursions and turns them into the numbers that C reads."""

import math
from typing import Any

from .._support import checks

LEAST = {"memory": 16, "halving": 1}


def encode(name: str, value: Any) -> float:
    if name == "kurtosis_sign":
        checks.one_of(value, name, (-1, 1, None))
        return float(value or 0)
    if name == "memory" and (value is None or value == math.inf):
        return math.inf
    return checks.number(value, name, LEAST.get(name, 0), 1e30)
