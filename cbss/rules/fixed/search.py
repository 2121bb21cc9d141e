"""Finds the shortest words that a scenario allows."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._support import checks, text
from ...errors import SaturationWarning
from ...lab.report.result import SweepResult
from ...lab.run.sweep import sweep
from .formats import MOST_BITS
from .separator import FixedPoint

FEWEST_BITS = 4


class Shortest(NamedTuple):
    """`loss_db` is what `separator` loses against floating point in `result`, its sweep."""

    separator: FixedPoint
    loss_db: float
    result: SweepResult


def _least(suffices: Callable[[int], bool], least: int, most: int) -> int:
    """By bisection. `most` suffices."""
    while least < most:
        middle = (least + most) // 2
        least, most = (least, middle) if suffices(middle) else (middle + 1, most)
    return most


def shortest_words(separator: Any, loss_db: float = 1.0, **options: Any) -> Shortest:
    """The fewest `bits`, and then the fewest `state_bits`, that lose little against floating point.

    Parameters
    ----------
    separator : Rule, published form or FixedPoint
        Of a FixedPoint, the other settings are kept.
    loss_db : float
        The most by which the steady mean index may rise.
    **options
        Those of `sweep`, but for `grid` and `checkpoint`.

    Returns
    -------
    Shortest
        With the fields `separator`, `loss_db` and `result`. Its separator is calibrated.
    """
    if {"grid", "checkpoint"} & set(options):
        raise ValueError(
            "shortest_words runs several sweeps of one cell, with no grid or checkpoint"
        )
    allowed = checks.number(loss_db, "loss_db", 0)
    given = separator if isinstance(separator, FixedPoint) else FixedPoint(separator)
    floating = sweep(given.separator, **options).steady_state()
    tried: dict[tuple[int, int], Shortest] = {}

    def suffice(bits: int, state_bits: int) -> bool:
        words = dataclasses.replace(given, bits=bits, state_bits=state_bits)
        with warnings.catch_warnings():  # the loss tells whether saturation matters
            warnings.simplefilter("ignore", SaturationWarning)
            result = sweep(words, **options)
        loss = float(text.decibels(result.steady_state() / floating))
        tried[bits, state_bits] = Shortest(result.separators["FixedPoint"], loss, result)
        return loss <= allowed

    if not suffice(MOST_BITS, MOST_BITS):
        raise ValueError(
            f"even {MOST_BITS} bits lose {tried[MOST_BITS, MOST_BITS].loss_db:.1f} dB; add noise "
            "by snr_db if floating point has no floor, or raise the headroom if values saturate"
        )
    bits = _least(lambda bits: suffice(bits, MOST_BITS), FEWEST_BITS, MOST_BITS)
    return tried[bits, _least(lambda state_bits: suffice(bits, state_bits), bits, MOST_BITS)]
