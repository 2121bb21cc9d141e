"""Fits any of the command's methods to a recording, block by block."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from .._support import checks
from ..adaptive.stream import Trajectory
from ..errors import ConvergenceWarning, SeparabilityWarning
from ..ica.estimator import ICA
from ..matching.estimator import CorrelationMatching
from .common import SAFE
from .samples import GoodSamples

BATCH = {"ica": ICA, "correlation": CorrelationMatching}
METHODS = [*BATCH, *SAFE]
TRAJECTORY_POINTS = 200


class Fit(NamedTuple):
    model: Any
    trajectory: Trajectory | None = None
    problem: str | None = None  # what the method itself warns of
    is_saved: bool = False  # it comes from a file, and so perhaps from another recording


def _fit_adaptive(model: Any, samples: GoodSamples) -> Fit:
    least = model.least_samples(len(samples.picks))
    checks.enough_samples(np.empty((min(samples.count, least), len(samples.picks))), least)
    model.check_channels(samples.blocks("checking"))
    history, step = [], -(-samples.count // TRAJECTORY_POINTS)
    for block in samples.blocks():
        for start in range(0, len(block), step):
            model.partial_fit(block[start : start + step])
            history.append((model.n_samples_seen_, model.components_, model.mean_))
    return Fit(model, Trajectory(np.empty(0), *map(np.array, zip(*history))), model.problem_)


def _fit_batch(model: Any, samples: GoodSamples) -> Fit:
    with warnings.catch_warnings(record=True) as caught:
        for kind in SeparabilityWarning, ConvergenceWarning:
            warnings.simplefilter("always", kind)
        model.fit_blocks(samples.blocks, samples.count)
    return Fit(model, problem=" ".join(str(warning.message) for warning in caught) or None)


def fit(method: str, sources: int | None, samples: GoodSamples) -> Fit:
    if method in SAFE:
        found = _fit_adaptive(SAFE[method](n_sources=sources), samples)
    else:
        found = _fit_batch(BATCH[method](n_sources=sources), samples)
    recording = samples.recording
    if recording.is_named:
        units = [recording.units[k] for k in samples.picks] if recording.units else []
        found.model._name_channels(samples.names, units)
    return found
