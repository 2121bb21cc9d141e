"""Which trials of an earlier release can still be run again to the same bits."""

from .study import Study

# The format version since which each recursion has had the bits that it has now.
SINCE = {"ns_published": 1, "pws_published": 1, "easi_published": 1}
GUARDED_SINCE = 2  # the safe forms and the subspace stage
MEASURED_SINCE = 2  # outputs for each source, and saturation


def repeats(study: Study, version: int) -> bool:
    """Whether this study gives what it gave in a release that wrote files of that version."""
    if not isinstance(study.method, str):  # a rule or an estimator
        return version >= GUARDED_SINCE
    has_subspace_stage = study.sensors > len(study.laws)
    since = GUARDED_SINCE if has_subspace_stage else SINCE.get(study.method, GUARDED_SINCE)
    return version >= since


def adds_up(study: Study, version: int) -> bool:
    """Whether its totals, too, mean what they did. Version 1 scored outputs in another way, and
    counted no saturation."""
    is_measured = study.measures_outputs or study.rounds_coefficients
    return repeats(study, version) and (version >= MEASURED_SINCE or not is_measured)
