"""Blind source separation with a C core. Arrays are (samples, channels)."""

from . import reference
from ._kernels import instruction_set
from .adaptive.easi import EASI
from .adaptive.ns import NS
from .adaptive.online_ica import OnlineICA
from .adaptive.pws import PWS
from .errors import ConvergenceWarning, DivergenceError, NotFittedError, SeparabilityWarning
from .indices import amari_index, md_index, separation_index
from .lab.mixtures import Drift, Jump, RandomMixing
from .lab.result import SweepResult
from .lab.scenario import Scenario
from .lab.sources import Modulated
from .lab.sweep import sweep
from .lab.tune import tune
from .loading import load
from .matching.descent import match_correlations, match_two_frames
from .matching.estimator import CorrelationMatching
from .matching.frames import FrameAccumulator, frame_correlations
from .matching.joint import joint_diagonalize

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
    "reference",
    "separation_index",
    "sweep",
    "tune",
]
