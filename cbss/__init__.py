"""Blind source separation with a C core. Arrays are (samples, channels)."""

import importlib
from typing import TYPE_CHECKING

from ._kernels import instruction_set
from .adaptive.easi import EASI
from .adaptive.ns import NS
from .adaptive.online_ica import OnlineICA
from .adaptive.pws import PWS
from .errors import ConvergenceWarning, DivergenceError, NotFittedError, SeparabilityWarning
from .indices import amari_index, md_index, separation_index
from .matching.estimator import CorrelationMatching
from .matching.frames import FrameAccumulator, frame_correlations
from .matching.joint import joint_diagonalize

# These load when first used, which keeps `import cbss` quick.
_MODULES = {
    "plot": "plot",
    "reference": "reference",
    "load": "loading",
    "match_correlations": "matching.descent",
    "match_two_frames": "matching.descent",
    "Drift": "lab.mixtures",
    "Jump": "lab.mixtures",
    "RandomMixing": "lab.mixtures",
    "Modulated": "lab.sources",
    "Scenario": "lab.scenario",
    "SweepResult": "lab.result",
    "sweep": "lab.sweep",
    "tune": "lab.tune",
}

if TYPE_CHECKING:
    from . import plot, reference
    from .lab.mixtures import Drift, Jump, RandomMixing
    from .lab.result import SweepResult
    from .lab.scenario import Scenario
    from .lab.sources import Modulated
    from .lab.sweep import sweep
    from .lab.tune import tune
    from .loading import load
    from .matching.descent import match_correlations, match_two_frames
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
    "NS",
    "PWS",
    "ConvergenceWarning",
    "CorrelationMatching",
    "DivergenceError",
    "Drift",
    "FrameAccumulator",
    "Jump",
    "Modulated",
    "NotFittedError",
    "OnlineICA",
    "RandomMixing",
    "Scenario",
    "SeparabilityWarning",
    "SweepResult",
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
    "separation_index",
    "sweep",
    "tune",
]
