"""ICA from a recording to its sources."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from .._support.excerpt import excerpt
from .._support.mne_objects import is_mne, part
from .._support.threads import thread_count
from ..errors import SeparabilityWarning
from ..matching.analysis import Analysis, require_fitting
from ..matching.estimator import CorrelationMatching
from ..matching.separability import unreliable
from ..matching.summary import Summary
from ..separator import Separator
from .choice import least_like_noise
from .refinement import Sources, refined
from .to_mne import as_mne

MAX_CHANNELS = 1024
MOST_SAMPLES = 2**18  # more would cost time, and lower errors past all need
MOST_VALUES = 6 * 2**20  # bounds the memory, as long as it leaves LEAST_PER_CHANNEL samples
LEAST_PER_CHANNEL = 64
START_WORK = 2**22  # iterations times pairs; among hundreds of sources, matching hardly converges


class _Start(CorrelationMatching):
    """Says nothing of what second-order statistics leave mixed, since ICA goes on from there."""

    _max_channels = MAX_CHANNELS

    def _analyse(self, summary: Summary) -> Analysis:
        analysis = super()._analyse(summary)
        if analysis.in_doubt:
            self.n_sources = None
            analysis = super()._analyse(summary)
        affordable = START_WORK // len(analysis.basis.whiten) ** 2
        self.max_iterations = min(self.max_iterations, affordable)
        return analysis

    def _report(self, *_: Any) -> None:
        pass


def _begun(start: CorrelationMatching) -> tuple[Sources, bool]:
    """Its sources, and whether they were found by their power alone."""
    found = Sources(start.components_, start.mixing_, start.mean_, start.rank_, start.reliability_)
    return found, start.lags_ == [0]


@dataclass(eq=False)
class ICA(Separator):
    """Separates a recording by its sources' distributions, changes of power and spectra together.

    Parameters
    ----------
    n_sources : int, optional
        Keeps that many principal components. By default the rank is found.
    threads : int, optional
        By default, all that the process may use.
    """

    n_sources: int | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sources: Sources | None = None

    def fit(self, x: ArrayLike, y: None = None) -> "ICA":
        """Forgets what was learnt, and learns from x.

        Parameters
        ----------
        x : array_like, mne.io.Raw or mne.Epochs
            An array is (samples, channels). Of MNE's objects, the data channels are fitted, without
            bad channels and bad segments.
        """
        if is_mne(x):
            return self._fit_mne(x)
        signals = checks.signals(x, most=MAX_CHANNELS)
        self.fit_blocks(lambda: [signals], len(signals))
        self._learn_columns(x)
        return self

    def fit_blocks(self, read: Callable[[], Iterable[ArrayLike]], samples: int) -> "ICA":
        """`fit` on a recording of so many samples, which `read()` yields in blocks. It is read
        up to four times."""
        start, by_power = _begun(
            _Start(self.n_sources, threads=self.threads).fit_blocks(read, samples)
        )
        channels = len(start.mean)
        most = min(MOST_SAMPLES, max(MOST_VALUES // channels, LEAST_PER_CHANNEL * channels))

        def part_of_x() -> NDArray:
            return excerpt(read(), samples, most)

        sources = refined(start, by_power, part_of_x, thread_count(self.threads))
        if self.n_sources and self.n_sources < len(sources.components):
            sources = least_like_noise(sources, part_of_x(), self.n_sources)
        if names := unreliable(sources.reliability, sources.mixing):
            warnings.warn(
                f"{names} and may still be mixed (see reliability_): they look Gaussian, steady "
                "and alike in spectrum, or depend on each other. If they are sensor noise, set "
                "n_sources; otherwise record for longer.",
                SeparabilityWarning,
                stacklevel=3,
            )
        with self._lock:
            self._sources = sources
            self._name_channels([])
        return self

    def _fitted(self) -> Sources:
        if self._sources is None:
            raise self._not_fitted()
        return self._sources

    def _model(self) -> tuple[NDArray, NDArray]:
        sources = self._fitted()
        return sources.components, sources.mean

    @property
    def mixing_(self) -> NDArray:
        """The estimated mixing matrix, (channels, sources)."""
        return self._fitted().mixing.copy()

    @property
    def reliability_(self) -> NDArray:
        """For each source, the correlation to expect with its counterpart in a fit to comparable
        data. Above 0.95 is reliable."""
        return self._fitted().reliability.copy()

    @property
    def rank_(self) -> int:
        """How many channels are neither constant nor combinations of others."""
        return self._fitted().rank

    def to_mne(self, info: Any = None) -> Any:
        """This separation as MNE's own, for its plots, `find_bads_eog`, `apply` and reports.

        Parameters
        ----------
        info : mne.Info, optional
            That of the recording. It is needed unless this very object was fitted on a Raw or
            Epochs, since files and pickles do not hold it.

        Returns
        -------
        mne.preprocessing.ICA
            With the sources in the same order.
        """
        fitted_info, samples = self._fitted_on or (None, 0)
        if np.iscomplexobj(self.mean_):
            raise TypeError("MNE's ICA is for real signals, and this model is complex")
        if (info := fitted_info if info is None else info) is None:
            raise ValueError("this model does not know its channels; call to_mne(raw.info)")
        picks, *model = self._model_for(info)
        components, mixing, mean = (values.astype(float) for values in model)
        leaves_a_rest = len(components) < self.rank_
        return as_mne(part(info, picks), components, mixing, mean, leaves_a_rest, samples)

    def _export(self) -> dict[str, Any]:
        return self._sources._asdict() if self._sources else {}

    def _restore(self, arrays: dict[str, NDArray]) -> None:
        W, A, mean, rank, trust = (arrays[name] for name in Sources._fields)
        require_fitting(W, A, mean, trust, len(mean))
        self._sources = Sources(W, A, mean, int(rank), trust)
