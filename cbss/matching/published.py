"""Choi and Choi's own method as a separator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from .._support.mne_objects import is_mne
from .._support.whitening import whitening
from ..separator import Separator
from .analysis import require_fitting
from .descent import match_correlations
from .frames import frame_correlations


@dataclass(eq=False)
class PublishedMatching(Separator):
    """`match_correlations` on the covariances of equal frames, with the verbs of a separator.

    Parameters
    ----------
    n_frames : int
    estimate, constraint, rate, tolerance, max_iterations
        As in `match_correlations`.
    n_sources : int, optional
        Keeps so many principal components.
    """

    n_frames: int = 8
    estimate: str = "mixing"
    constraint: str = "orthogonal"
    rate: float | None = None
    tolerance: float = 1e-9
    max_iterations: int = 20_000
    n_sources: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fitted: dict[str, NDArray] = {}

    def fit(self, x: ArrayLike, y: None = None) -> "PublishedMatching":
        """Forgets what was learnt, and learns from x.

        Parameters
        ----------
        x : array_like, mne.io.Raw or mne.Epochs
            An array is (samples, channels).
        """
        if is_mne(x):
            return self._fit_mne(x)
        signals, frames = checks.signals(x), checks.whole_number(self.n_frames, "n_frames", 2)
        checks.enough_samples(signals, frames * (signals.shape[1] + 1))
        mean, n = signals.mean(0), signals.shape[1]
        R = frame_correlations(signals, len(signals) // frames, mean=mean)[:frames]
        whiten = colour = np.eye(n)
        if checks.whole_number(self.n_sources or n, "n_sources", 2, n) < n:
            whiten, colour = whitening(R.reshape(-1, n, n).mean(0)).strongest(self.n_sources or n)
        stopping: dict[str, Any] = {
            "tolerance": self.tolerance,
            "max_iterations": self.max_iterations,
        }
        found = match_correlations(
            whiten @ R @ whiten.conj().T, self.estimate, self.constraint, rate=self.rate, **stopping
        )
        model = {"components": found.demixing @ whiten, "mixing": colour @ found.mixing}
        self._fitted = model | {"mean": mean.astype(model["mixing"].dtype)}
        self._learn_columns(x)
        return self

    def _model(self) -> tuple[NDArray, NDArray]:
        if not self._fitted:
            raise self._not_fitted()
        return self._fitted["components"], self._fitted["mean"]

    @property
    def mixing_(self) -> NDArray:
        """The estimated mixing matrix, (channels, sources)."""
        self._model()
        return self._fitted["mixing"].copy()

    def _export(self) -> dict[str, Any]:
        return self._fitted

    def _restore(self, arrays: dict[str, NDArray]) -> None:
        W, A, mean = (arrays[name] for name in ("components", "mixing", "mean"))
        require_fitting(W, A, mean, np.ones(len(W)), len(mean))
        self._fitted = {"components": W, "mixing": A, "mean": mean}
