"""Checks the settings of the recursions and turns them into the numbers that C reads."""

import math
from typing import Any

from .. import _checks

SHORTEST_MEMORY = 16


def encode(name: str, value: Any) -> float:
    if name == "kurtosis_sign":
        _checks.one_of(value, name, (-1, 1, None))
        return float(value or 0)
    if name == "memory":
        forever = value is None or value == math.inf
        return math.inf if forever else _checks.number(value, name, SHORTEST_MEMORY, 1e30)
    if name == "halving":
        return _checks.number(value, name, 1, 1e30)
    return _checks.number(value, name, 0, 1e30)
