"""Given signals through a reference recursion."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.checks import real_dtype, working_dtype
from .recursions import start


class Processed(NamedTuple):
    outputs: NDArray
    demixing: NDArray


def process(separator: Any, x: ArrayLike) -> Processed:
    """What a fresh separator's `process` returns, and its `components_` afterwards.

    x is (samples, channels), or a batch (trials, samples, channels).
    """
    x = np.asarray(x)
    *batch, samples, n = x.shape
    dtype = working_dtype(x.dtype)
    inputs = np.moveaxis(x.reshape(-1, samples, n), 0, -1).astype(dtype, order="C")
    settings, stage = (
        np.array(values, real_dtype(dtype))[:, None].repeat(inputs.shape[2], 1)
        for values in (separator.encoded_settings(), separator.subspace_settings(n))
    )
    recursion = start(separator.method_for(n, int(stage[0, 0]), dtype), n, dtype, settings, stage)
    with np.errstate(all="ignore"):
        outputs = np.array([recursion.step(sample) for sample in inputs])
        results = (np.moveaxis(a, -1, 0) for a in (outputs, recursion.demixing()))
    return Processed(*(a.reshape(*batch, *a.shape[1:]) for a in results))
