"""The Cramer-Rao bound of the separation index."""

import itertools

import numpy as np
from numpy.typing import NDArray

from ..job.sources import Kind
from ..job.study import Study

# The Fisher information for location, at unit power. With an edge or an alphabet it is infinite.
INFORMATION = {Kind.GAUSSIAN: 1, Kind.LAPLACE: 2}


def has_bound(study: Study) -> bool:
    laws = study.laws
    is_regular = all(law.kind in INFORMATION and not law.period for law in laws)
    is_steady = not (study.course.drift.stop or study.course.spacing)
    has_one_gaussian_at_most = sum(law.kind == Kind.GAUSSIAN for law in laws) <= 1
    return is_regular and is_steady and has_one_gaussian_at_most and study.dtype.kind == "f"


def cramer_rao(study: Study) -> NDArray:
    """At each point, or NaN where there is none. Source j leaks into output i with a power of at
    least k_j / (T (k_i k_j - 1)) after T samples, and the index is the sum of the leaks."""
    if not has_bound(study):
        return np.full(study.point_count, np.nan)
    pairs = itertools.permutations([INFORMATION[law.kind] for law in study.laws], 2)
    return sum(other / (own * other - 1) for own, other in pairs) / study.points
