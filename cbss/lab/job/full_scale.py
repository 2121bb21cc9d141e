"""A full scale for the adapted matrices, which must reach the inverse of the mixture."""

import math

import numpy as np
from numpy.typing import NDArray

from .study import Study

LEAST = 4.0
HEADROOM = 2.0
LOOKED_AT = 10_000  # matrices
DEEP_FADE = 1000  # the smallest singular value that is allowed for comes once in so many draws


def _largest_inverse(matrices: NDArray) -> float:
    matrices = matrices.reshape(-1, *matrices.shape[-2:])
    return float(abs(np.linalg.pinv(matrices[:: 1 + len(matrices) // LOOKED_AT])).max())


def fitting(study: Study) -> float:
    """A power of two."""
    n, m, course = len(study.laws), study.sensors, study.course
    if course.knots is not None:
        reach = _largest_inverse(course.knots)
    elif course.spacing:
        reach = n * DEEP_FADE ** (1 / (2 * (m - n + 1)))
    else:
        reach = max(
            _largest_inverse(spec.matrices)
            if len(spec.matrices)
            else (spec.condition if spec.exact else min(spec.condition, n * DEEP_FADE))
            for spec in study.mixtures
        )
    sizes = np.sqrt(study.powers) * (1 if study.amplitudes is None else study.amplitudes)
    reach *= HEADROOM / (sizes[sizes > 0].min() if sizes.any() else 1)
    return 2.0 ** math.ceil(math.log2(max(reach, LEAST)))
