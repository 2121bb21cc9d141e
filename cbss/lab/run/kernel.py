"""Runs a study in C, on the calling thread."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._support.kernels import kernels
from ..job.conditions import Condition
from ..job.study import Study
from ..report.totals import BATCH, BINS, Tally, Total, add_pairwise


def _plain(array: NDArray) -> NDArray:
    """A slice may have gaps, and an array that came from another process may be misaligned."""
    return np.require(array, requirements=["C", "A"])


def _method(method: Any) -> dict[str, int]:
    if isinstance(method, str):
        return {"method": _core.METHODS.index(method), "descriptor": 0}
    from ...rules.building import descriptor

    return {"method": 0, "descriptor": descriptor(method, "sweep")}


def run_task(study: Study, stop: bytes | bytearray = b"\0", trace: NDArray | None = None) -> Tally:
    """Another thread can end it early by setting `stop`."""
    cells, trials, points = len(study.settings), len(study.trials), study.point_count
    totals = np.zeros((-(-trials // BATCH), cells, points, len(Total)))
    histograms = np.zeros((cells, points, BINS * study.quantiles), np.uint32)
    last_index = np.zeros((cells, trials))
    plan = {
        **_method(study.method),
        "stage": _core.METHODS.index("subspace"),
        "sources": len(study.laws),
        "sensors": study.sensors,
        "cells": cells,
        "trials": trials,
        "samples": study.samples,
        "every": study.every,
        "seed": study.seed,
        "first_trial": study.trials.start,
        "separated": study.separated,
        "drift_from": study.drift.start,
        "drift_until": study.drift.stop,
        "given_per_trial": study.given is not None and len(study.given) > 1,
        "noisy": study.noisy,
        "rounds_input": bool(study.conditions[:, Condition.ADC_STEP].any()),
        "rounds_coefficients": bool(study.conditions[:, Condition.COEFFICIENT_STEP].any()),
        "counts_symbols": study.symbol_errors,
    }
    arrays = {
        "settings": _plain(study.settings),
        "conditions": _plain(study.conditions),
        "laws": np.array(study.laws, np.int64),
        "powers": _plain(study.powers),
        "given": None if study.given is None else _plain(study.given[:, : study.samples]),
        "stop": stop,
        "totals": totals,
        "histograms": histograms if study.quantiles else None,
        "last_index": last_index,
        "trace": trace,
    }
    mixtures = [m._replace(matrices=m.matrices.mT.copy()) for m in study.mixtures]
    kernels(study.dtype).sweep(plan, arrays, mixtures)
    return Tally.of(add_pairwise(totals), histograms, last_index, study.trials)
