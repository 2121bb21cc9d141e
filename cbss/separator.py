"""What every separator shares: settings, the frozen transform, and files."""

import copy
import dataclasses
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._support import checks, mne_objects, storage, units
from ._support.affine import affine
from ._support.gaps import filled
from .errors import NotFittedError
from .measures import likeness
from .measures.dependence import independence

Self = TypeVar("Self", bound="Separator")


@dataclasses.dataclass(eq=False)
class Separator(ABC):
    """A linear separator, y = components_ @ (x - mean_). Its fields are its settings."""

    classes: ClassVar[dict[str, type["Separator"]]] = {}

    def __post_init__(self) -> None:
        self._lock = threading.RLock()
        self._name_channels([])

    def __init_subclass__(cls) -> None:
        Separator.classes.setdefault(cls.__name__, cls)

    @abstractmethod
    def fit(self: Self, x: ArrayLike, y: None = None) -> Self:
        """Forgets what was learnt, and learns from x: (samples, channels), a Raw or Epochs."""

    @abstractmethod
    def _model(self) -> tuple[NDArray, NDArray]:
        """The demixing matrix and the mean; before there are any, raises `_not_fitted()`."""

    @abstractmethod
    def _export(self) -> dict[str, Any]:
        """What was learnt, as named arrays."""

    @abstractmethod
    def _restore(self, arrays: dict[str, NDArray]) -> None:
        """The inverse of `_export`. The arrays may come from a file, so they are checked."""

    def _not_fitted(self) -> NotFittedError:
        return NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    @property
    def components_(self) -> NDArray:
        """The demixing matrix, (sources, channels)."""
        return self._model()[0].copy()

    @property
    def mean_(self) -> NDArray:
        return self._model()[1].copy()

    @property
    @abstractmethod
    def mixing_(self) -> NDArray:
        """The estimated mixing matrix, (channels, sources)."""

    @property
    def n_features_in_(self) -> int:
        return len(self.mean_)

    def transform(self, x: Any) -> NDArray:
        """The sources in x. Nothing is learnt.

        Parameters
        ----------
        x : array_like, mne.io.Raw or mne.Epochs
            An array is (samples, channels). MNE's channels are found by name.

        Returns
        -------
        ndarray
            (samples, sources), or (epochs, samples, sources).
        """
        if mne_objects.is_mne(x):
            picks, components, _, mean = self._model_for(x.info)
            return (mne_objects.samples(x, picks) - mean) @ components.T
        components, mean = self._model()
        self._check_columns(x)
        return affine(checks.signals(x, len(mean)), mean, components, None)

    def fit_transform(self, x: ArrayLike, y: None = None) -> NDArray:
        return self.fit(x).transform(x)

    def inverse_transform(self, y: ArrayLike, exclude: Iterable[int] = ()) -> NDArray:
        """The channels that sources y give, leaving out those numbered in `exclude`."""
        return self._remix(y, exclude, keep=False, offset=self.mean_)

    def contribution(self, y: ArrayLike, sources: Iterable[int]) -> NDArray:
        """What some of the sources y add to the channels. Subtracting it from a recording removes
        them, and keeps whatever lies outside the model."""
        return self._remix(y, sources, keep=True, offset=None)

    def clean(self, x: Any, exclude: Iterable[int]) -> Any:
        """A recording without some of its sources.

        Parameters
        ----------
        x : array_like, mne.io.Raw or mne.Epochs
            It is not changed.
        exclude : iterable of int
            The sources to remove, counted from 0.

        Returns
        -------
        ndarray, mne.io.Raw or mne.Epochs
            Whatever lies outside the model is kept, as are channels that were not fitted.
        """
        if not mne_objects.is_mne(x):
            return checks.numeric(x, "x") - self.contribution(self.transform(x), exclude)
        picks, components, mixing, mean = self._model_for(x.info)
        gone = self._chosen(exclude)

        def cleaned(data: NDArray) -> NDArray:
            sources = (filled(data, components, mean) - mean) @ components[gone].T
            return data - sources @ mixing[:, gone].T

        return mne_objects.changed(x, picks, cleaned)

    def sources_like(self, x: Any, reference: str | ArrayLike) -> list[int]:
        """The sources that resemble a signal, such as that of the channel nearest the eyes.

        Parameters
        ----------
        x : array_like, mne.io.Raw or mne.Epochs
            The recording. Of MNE's, bad segments and drift below 1 Hz are left out.
        reference : str or array_like
            For MNE's objects the names of any channels; for an array, one value per sample.

        Returns
        -------
        list of int
            Those with a correlation of 0.5 or more, the closest first; and those with 0.2 or more
            whose power comes in the same events as the closest's.
        """
        if not mne_objects.is_mne(x):
            y, signal = self.transform(x), checks.numeric(reference, "reference")
            if signal.shape != (len(y),):
                raise ValueError(f"reference has shape {signal.shape}, but x has {len(y)} samples")
            checks.require_finite(signal[:, None])
            return likeness.sources_like(y, signal, None)[0]
        names, rate = np.atleast_1d(reference).tolist(), x.info["sfreq"]
        for name in names:
            checks.one_of(name, "reference", x.ch_names)
        picks, components, _, _ = self._model_for(x.info)
        read, _ = mne_objects.good_samples(x, [*picks, *map(x.ch_names.index, names)])
        both = np.vstack(
            [np.c_[b[:, : len(picks)] @ components.T, b[:, len(picks) :]] for b in read()]
        )
        y, signals = np.hsplit(likeness.without_drift(both, rate), [len(components)])
        found = [k for signal in signals.T for k in likeness.sources_like(y, signal, rate)[0]]
        return list(dict.fromkeys(found))

    def _chosen(self, named: Iterable[int]) -> NDArray:
        """Marks those sources."""
        count = len(self._model()[0])
        numbers = [checks.whole_number(k, "a source's number", 0, count - 1) for k in named]
        return np.isin(np.arange(count), numbers)

    def _remix(
        self, y: ArrayLike, named: Iterable[int], keep: bool, offset: NDArray | None
    ) -> NDArray:
        """Mixes the named sources, or all the others."""
        kept = self.mixing_ * (self._chosen(named) == keep)
        return affine(checks.signals(y, kept.shape[1], least=1), None, kept, offset)

    def score(self, x: ArrayLike, y: None = None) -> float:
        """How independent the sources in x are, for model selection. Higher is better."""
        sources = self.transform(x)
        return independence(sources.reshape(-1, sources.shape[-1]))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        return np.array([f"source{k}" for k in range(len(self.components_))], object)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags(["float64", "float32"]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def _name_channels(self, names: Iterable[Any], units: Iterable[str] = ()) -> None:
        """Says what the fitted channels were. `_fitted_on` is MNE's info and a count of samples."""
        self._columns, self._units = list(map(str, names)), list(map(str, units))
        self._fitted_on: tuple[Any, int] | None = None

    def _learn_columns(self, x: ArrayLike) -> None:
        self._name_channels(getattr(x, "columns", []))

    def _fit_mne(self: Self, x: Any) -> Self:
        """`fit` on the good data channels and good samples of a Raw or Epochs."""
        picks = mne_objects.good_channels(x.info)
        if len(picks) < 2:
            raise ValueError(f"x has {len(picks)} good data channels, and it takes at least two")
        read, count = mne_objects.good_samples(x, picks)
        if hasattr(self, "fit_blocks"):
            self.fit_blocks(read, count)
        else:
            self.fit(np.concatenate(list(read())))
        info = mne_objects.part(x.info, picks)
        self._name_channels(info.ch_names, mne_objects.units(info))
        self._fitted_on = info, count
        return self

    def _model_for(self, info: Any) -> tuple[list[int], NDArray, NDArray, NDArray]:
        """The fitted channels among MNE's, and the components, mixing and mean in their units."""
        components, mean = self._model()
        picks = mne_objects.fitted_channels(info, self._columns, len(mean))
        given = [mne_objects.units(info)[k] for k in picks]
        factors = np.broadcast_to(units.conversion(given, self._units), mean.shape)
        return picks, components * factors, self.mixing_ / factors[:, None], mean / factors

    def _check_columns(self, x: ArrayLike) -> None:
        """A DataFrame with its columns in another order would silently give nonsense."""
        columns = self._columns and list(map(str, getattr(x, "columns", [])))
        if columns and columns != self._columns:
            raise ValueError(f"x has the columns {columns}, but {self._columns} were fitted")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self: Self, **settings: Any) -> Self:
        for name, value in settings.items():
            checks.one_of(name, f"a setting of {type(self).__name__}", self.get_params())
            setattr(self, name, value)
        return self

    def description(self) -> dict[str, Any]:
        """For the header of a file."""
        return {"class": type(self).__name__, "settings": self.get_params()}

    @classmethod
    def class_of(cls, description: dict[str, Any]) -> type["Separator"]:
        if "programs" in description:
            from .rules.stored import class_of

            return class_of(description)
        if "in fixed point" in description:
            from .rules.fixed import separator

            return separator.class_of(description)
        return cls.classes[description["class"]]

    def save(self, path: storage.PathLike) -> None:
        """Writes the settings and all that was learnt. `cbss.load` reads them."""
        header = self.description() | {"columns": self._columns, "units": self._units}
        storage.write(path, "separator", header, self._export())

    @classmethod
    def load(cls: type[Self], path: storage.PathLike) -> Self:
        with storage.reading(path, "separator") as (header, arrays):
            separator = cls.from_file(header, arrays)
        if not isinstance(separator, cls):
            kind = f"{'different ' * (header['class'] == cls.__name__)}{header['class']}"
            raise ValueError(f"{path} holds a {kind}; read it with cbss.load")
        return separator

    @classmethod
    def from_file(cls, header: dict[str, Any], arrays: dict[str, NDArray]) -> "Separator":
        kind, units = cls.class_of(header), header.get("units", ())
        return _rebuild(kind, header["settings"], header["columns"], arrays, units)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (
            type(self),
            self.get_params(),
            self._columns,
            copy.deepcopy(self._export()),
            self._units,
        )


def _rebuild(
    kind: type[Self],
    settings: dict[str, Any],
    columns: Sequence[str],
    arrays: dict[str, NDArray],
    units: Sequence[str] = (),
) -> Self:
    separator = kind(**settings)
    separator._name_channels(columns, units)
    if arrays:
        separator._restore(arrays)
    return separator
