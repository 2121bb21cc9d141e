"""Blind source separation with a C core. Arrays are (samples, channels)."""

import importlib
from typing import TYPE_CHECKING

from ._support.kernels import instruction_set
from .adaptive.easi import EASI
from .adaptive.ns import NS
from .adaptive.online_ica import OnlineICA
from .adaptive.pws import PWS
from .errors import (
    ConvergenceWarning,
    DivergenceError,
    NotFittedError,
    PrecisionWarning,
    RuleError,
    SaturationWarning,
    SeparabilityWarning,
)
from .ica.estimator import ICA
from .matching.estimator import CorrelationMatching
from .matching.frames import FrameAccumulator, frame_correlations
from .matching.joint import joint_diagonalize
from .measures.indices import amari_index, md_index, separation_index

# These load when first used, which keeps `import cbss` quick.
_MODULES = {
    "plot": "plot",
    "reference": "reference",
    "rules": "rules",
    "Rule": "rules.rule",
    "FixedPoint": "rules.fixed.separator",
    "shortest_words": "rules.fixed.search",
    "load": "loading",
    "match_correlations": "matching.descent",
    "match_two_frames": "matching.descent",
    "Drift": "lab.job.mixtures",
    "Fading": "lab.job.mixtures",
    "Varying": "lab.job.mixtures",
    "Oracle": "lab.job.contenders",
    "Jump": "lab.job.mixtures",
    "RandomMixing": "lab.job.mixtures",
    "Modulated": "lab.job.sources",
    "Scenario": "lab.job.scenario",
    "SweepResult": "lab.report.result",
    "sweep": "lab.run.sweep",
    "tune": "lab.run.tune",
}

if TYPE_CHECKING:
    from . import plot, reference, rules
    from .lab.job.contenders import Oracle
    from .lab.job.mixtures import Drift, Fading, Jump, RandomMixing, Varying
    from .lab.job.scenario import Scenario
    from .lab.job.sources import Modulated
    from .lab.report.result import SweepResult
    from .lab.run.sweep import sweep
    from .lab.run.tune import tune
    from .loading import load
    from .matching.descent import match_correlations, match_two_frames
    from .rules.fixed.search import shortest_words
    from .rules.fixed.separator import FixedPoint
    from .rules.rule import Rule
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'cbss' has no attribute {name!r}")
        module = importlib.import_module(f".{_MODULES[name]}", __name__)
        return globals().setdefault(
            name, module if name == _MODULES[name] else getattr(module, name)
        )

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "EASI",
    "ICA",
    "NS",
    "PWS",
    "ConvergenceWarning",
    "CorrelationMatching",
    "DivergenceError",
    "Drift",
    "Fading",
    "FixedPoint",
    "FrameAccumulator",
    "Jump",
    "Modulated",
    "NotFittedError",
    "OnlineICA",
    "Oracle",
    "PrecisionWarning",
    "RandomMixing",
    "Rule",
    "RuleError",
    "SaturationWarning",
    "Scenario",
    "SeparabilityWarning",
    "SweepResult",
    "Varying",
    "amari_index",
    "frame_correlations",
    "instruction_set",
    "joint_diagonalize",
    "load",
    "match_correlations",
    "match_two_frames",
    "md_index",
    "plot",
    "reference",
    "rules",
    "separation_index",
    "shortest_words",
    "sweep",
    "tune",
]
