"""Runs a study in C, on the calling thread."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._support.kernels import instruction_set, kernels
from ..job.conditions import Condition
from ..job.contenders import Receiver
from ..job.study import Study
from ..report.totals import BATCH, BINS, Tally, add_pairwise, column_count

GO_ON = b"\0"
MOST_DRAWN = 2**22  # values at a time, for estimators to be fitted to
KEPT = ("progress", "totals", "histograms", "last_index")


class Pause(NamedTuple):
    """A task part of the way through. Only the same build can go on with it."""

    build: NDArray
    work: NDArray
    progress: NDArray
    totals: NDArray
    histograms: NDArray
    last_index: NDArray


def _plain(array: NDArray | None) -> NDArray | None:
    """A slice may have gaps, and an array that came from another process may be misaligned."""
    return None if array is None else np.require(array, requirements=["C", "A"])


def _method(study: Study) -> dict[str, int]:
    if study.receiver != Receiver.RECURSION:
        return {"method": 0, "descriptor": 0}
    if isinstance(study.method, str):
        return {"method": _core.METHODS.index(study.method), "descriptor": 0}
    from ...rules.building import descriptor

    return {"method": 0, "descriptor": descriptor(study.method, "sweep")}


def _plan(study: Study, tiles: int) -> dict[str, Any]:
    course, knots, fitted = study.course, study.course.knots, study.fitted
    return {
        **_method(study),
        "stage": _core.METHODS.index("subspace"),
        "sources": len(study.laws),
        "sensors": study.sensors,
        "cells": len(study.settings),
        "trials": len(study.trials),
        "samples": study.samples,
        "every": study.every,
        "seed": study.seed,
        "first_trial": study.trials.start,
        "separated": study.separated,
        "receiver": int(study.receiver),
        "fitted_every": study.fitted_every,
        "fitted_count": 0 if fitted is None else fitted.shape[1],
        "given_per_trial": study.given is not None and len(study.given) > 1,
        "noisy": study.noisy,
        "rounds_input": bool(study.conditions[:, Condition.ADC_STEP].any()),
        "rounds_coefficients": study.rounds_coefficients,
        "measures_outputs": study.measures_outputs,
        "counts_symbols": study.symbol_errors,
        "columns": column_count(study),
        "tiles": tiles,
        "drift_from": course.drift.start,
        "drift_until": course.drift.stop,
        "knot_spacing": course.spacing,
        "knot_count": 0 if knots is None else knots.shape[1],
        "knots_per_trial": knots is not None and len(knots) > 1,
        "doppler": course.doppler,
        "direct": course.direct,
        "scattered": course.scattered,
        "received": study.received,
    }


def _arrays(study: Study, stop: bytes | bytearray) -> dict[str, Any]:
    cells, trials, points = len(study.settings), len(study.trials), study.point_count
    knots = study.course.knots
    return {
        "settings": _plain(study.settings),
        "conditions": _plain(study.conditions),
        "laws": np.array(study.laws, np.int64),
        "powers": _plain(study.powers),
        "given": None if study.given is None else _plain(study.given[:, : study.samples]),
        "amplitudes": _plain(study.amplitudes),
        "carriers": _plain(study.carriers),
        "knots": None if knots is None else _plain(knots.mT),
        "fitted": _plain(study.fitted),
        "stop": stop,
        "totals": np.zeros((-(-trials // BATCH), cells, points, column_count(study))),
        "histograms": np.zeros((cells, points, BINS), np.uint32) if study.quantiles else None,
        "last_index": np.zeros((cells, trials)),
        "trace": None,
        "drawn": None,
        "progress": np.zeros(2, np.uint64),
    }


def _run(study: Study, arrays: dict[str, Any], tiles: int = 0, work: Any = None) -> NDArray:
    mixtures = [m._replace(matrices=m.matrices.mT.copy()) for m in study.mixtures]
    return kernels(study.dtype).sweep(_plan(study, tiles), arrays, mixtures, work)


def _tally(study: Study, arrays: dict[str, Any]) -> Tally:
    histograms = arrays["histograms"]
    if histograms is None:
        histograms = np.zeros((len(study.settings), study.point_count, 0), np.uint32)
    return Tally.of(add_pairwise(arrays["totals"]), histograms, arrays["last_index"], study.trials)


def drawn(study: Study) -> Iterator[NDArray]:
    """What the sensors deliver in each trial of one cell, (samples, sensors)."""
    step = max(1, min(MOST_DRAWN // (study.samples * study.sensors), BATCH))
    for first in range(0, len(study.trials), step):
        some = study.part(slice(None), slice(first, first + step))
        some = replace(some, receiver=Receiver.MMSE, settings=some.settings[:, :0])
        x = np.empty((len(some.trials), study.samples, study.sensors), study.dtype)
        _run(some, _arrays(some, GO_ON) | {"drawn": x})
        yield from x


def with_fits(study: Study, stop: bytes | bytearray = GO_ON) -> Study:
    """A study of an estimator, with its matrices. C draws the trials for that, and again to score
    them."""
    if study.receiver != Receiver.FITTED or study.fitted is not None:
        return study
    fitted = study.method.fitted(drawn(study), len(study.laws), study.trials, study.points, stop)
    return replace(study, fitted=fitted, fitted_every=study.every)


def run_task(study: Study, stop: bytes | bytearray = GO_ON, trace: NDArray | None = None) -> Tally:
    """Another thread can end it early by setting `stop`."""
    study = with_fits(study, stop)
    arrays = _arrays(study, stop) | {"trace": trace}
    _run(study, arrays)
    return _tally(study, arrays)


@cache
def _build(instructions: str) -> NDArray:
    return np.array(zlib.crc32(Path(_core.__file__).read_bytes() + instructions.encode()))


def run_slice(
    study: Study, pause: Pause | None, tiles: int, stop: bytes | bytearray = GO_ON
) -> Tally | Pause:
    """So many tiles of a task, or with 0 all. After another build's pause it runs whole, afresh."""
    if not tiles or (pause and pause.build != _build(instruction_set())):
        return run_task(study, stop)
    arrays = _arrays(study, stop)
    kept = [name for name in KEPT if arrays[name] is not None]
    arrays |= {name: getattr(pause, name).copy() for name in kept} if pause else {}
    work = _run(study, arrays, tiles, pause and _plain(pause.work))
    if arrays["progress"][0] == arrays["last_index"].size:
        return _tally(study, arrays)
    saved = (arrays[name] if name in kept else np.empty(0) for name in KEPT)
    return Pause(_build(instruction_set()), work, *saved)
