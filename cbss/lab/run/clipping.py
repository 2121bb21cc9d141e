"""Notices a converter whose default full scale is too small for the scenario."""

import warnings
from dataclasses import replace

import numpy as np

from ...errors import SaturationWarning
from ..job.conditions import Condition
from ..job.design import Design
from ..job.study import Study
from .kernel import drawn

TRIALS, SAMPLES = 32, 1024  # that are looked at
MOST_CLIPPED = 0.02


def _clipped(study: Study) -> float:
    """The share of early samples with a word beyond the full scale, in the noisiest cell."""
    converted = np.flatnonzero(study.conditions[:, Condition.ADC_STEP])
    if not converted.size:
        return 0
    cell = converted[study.conditions[converted, Condition.NOISE].argmax()]
    some = study.part(slice(cell, cell + 1), slice(TRIALS))
    conditions, samples = some.conditions.copy(), min(SAMPLES, study.samples)
    conditions[:, Condition.ADC_STEP] = 0
    x = np.array(list(drawn(replace(some, conditions=conditions, samples=samples, every=samples))))
    return float((abs(x.view(conditions.dtype)) > conditions[0, Condition.ADC_RANGE]).any(2).mean())


def warn_of_clipping(design: Design) -> None:
    studies = design.studies[: len(design.studies) // len(design.separators)]
    if (share := max(map(_clipped, studies))) > MOST_CLIPPED:
        warnings.warn(
            f"the converters clip up to {share:.0%} of the samples, so this shows more than the "
            "word length; give adc_full_scale",
            SaturationWarning,
            stacklevel=3,
        )
