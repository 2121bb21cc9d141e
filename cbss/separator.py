"""What every separator shares: settings, the frozen transform, and files."""

import copy
import dataclasses
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._support import checks, storage
from ._support.affine import affine
from .errors import NotFittedError
from .measures.dependence import independence

Self = TypeVar("Self", bound="Separator")


@dataclasses.dataclass(eq=False)
class Separator(ABC):
    """A linear separator, y = components_ @ (x - mean_). Its fields are its settings."""

    classes: ClassVar[dict[str, type["Separator"]]] = {}

    def __post_init__(self) -> None:
        self._lock = threading.RLock()
        self._columns: list[str] = []

    def __init_subclass__(cls) -> None:
        Separator.classes.setdefault(cls.__name__, cls)

    @abstractmethod
    def fit(self: Self, x: ArrayLike, y: None = None) -> Self:
        """Forgets what was learnt, and learns from x, which is (samples, channels)."""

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

    def transform(self, x: ArrayLike) -> NDArray:
        """The sources in x. Nothing is learnt."""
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

    def _remix(
        self, y: ArrayLike, named: Iterable[int], keep: bool, offset: NDArray | None
    ) -> NDArray:
        """Mixes the named sources, or all the others."""
        mixing = self.mixing_
        count = mixing.shape[1]
        numbers = [checks.whole_number(k, "a source's number", 0, count - 1) for k in named]
        kept = mixing * np.isin(np.arange(count), numbers, invert=not keep)
        return affine(checks.signals(y, count, least=1), None, kept, offset)

    def score(self, x: ArrayLike, y: None = None) -> float:
        """How independent the sources in x are, for model selection. Higher is better."""
        return independence(self.transform(x))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        return np.array([f"source{k}" for k in range(len(self.components_))], object)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags(["float64", "float32"]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def _learn_columns(self, x: ArrayLike) -> None:
        self._columns = list(map(str, getattr(x, "columns", [])))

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

    def save(self, path: storage.PathLike) -> None:
        """Writes the settings and all that was learnt. `cbss.load` reads them."""
        header = {
            "class": type(self).__name__,
            "settings": self.get_params(),
            "columns": self._columns,
        }
        storage.write(path, "separator", header, self._export())

    @classmethod
    def load(cls: type[Self], path: storage.PathLike) -> Self:
        with storage.reading(path, "separator") as (header, arrays):
            separator = cls.from_file(header, arrays)
        if not isinstance(separator, cls):
            raise ValueError(f"{path} holds a {header['class']}; read it with cbss.load")
        return separator

    @classmethod
    def from_file(cls, header: dict[str, Any], arrays: dict[str, NDArray]) -> "Separator":
        return _rebuild(cls.classes[header["class"]], header["settings"], header["columns"], arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (
            type(self),
            self.get_params(),
            self._columns,
            copy.deepcopy(self._export()),
        )


def _rebuild(
    kind: type[Self], settings: dict[str, Any], columns: Sequence[str], arrays: dict[str, NDArray]
) -> Self:
    separator = kind(**settings)
    separator._columns = list(map(str, columns))
    if arrays:
        separator._restore(arrays)
    return separator
