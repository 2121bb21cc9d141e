"""What every separator shares: settings, the frozen transform, and files."""

import copy
import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _storage
from .errors import NotFittedError

Self = TypeVar("Self", bound="Separator")


@dataclasses.dataclass(eq=False)
class Separator(ABC):
    """A linear separator, y = components_ @ (x - mean_). Its fields are its settings."""

    classes: ClassVar[dict[str, type["Separator"]]] = {}

    def __init_subclass__(cls) -> None:
        Separator.classes.setdefault(cls.__name__, cls)

    @abstractmethod
    def fit(self: Self, x: ArrayLike, y: None = None) -> Self:
        """Forgets what was learnt, and learns from x, which is (samples, channels)."""

    @abstractmethod
    def partial_fit(self: Self, x: ArrayLike, y: None = None) -> Self:
        """Learns from x as the continuation of what came before."""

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
        return self._model()[0]

    @property
    def mean_(self) -> NDArray:
        return self._model()[1]

    @property
    def mixing_(self) -> NDArray:
        """The estimated mixing matrix, (channels, sources)."""
        components = self.components_
        if components.shape[0] > components.shape[1] - 1:
            try:
                return np.linalg.inv(components)
            except np.linalg.LinAlgError:
                raise ValueError(
                    "the demixing matrix is singular: a channel has been constant so far"
                ) from None
        return np.linalg.pinv(components)

    def transform(self, x: ArrayLike) -> NDArray:
        """The sources in x. Nothing is learnt."""
        components, mean = self._model()
        return _affine(_checks.signals(x, len(mean)), mean, components, 0)

    def fit_transform(self, x: ArrayLike, y: None = None) -> NDArray:
        return self.fit(x).transform(x)

    def inverse_transform(self, y: ArrayLike, exclude: Iterable[int] = ()) -> NDArray:
        """The channels that sources y give, leaving out those numbered in `exclude`."""
        mixing = self.mixing_.copy()
        sources = mixing.shape[1]
        for source in exclude:
            mixing[:, _checks.whole_number(source, "a source to exclude", 0, sources - 1)] = 0
        return _affine(_checks.signals(y, sources, least=1), 0, mixing, self.mean_)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self: Self, **settings: Any) -> Self:
        for name, value in settings.items():
            _checks.one_of(name, f"a setting of {type(self).__name__}", self.get_params())
            setattr(self, name, value)
        return self

    def save(self, path: _storage.PathLike) -> None:
        """Writes the settings and all that was learnt. `cbss.load` reads them."""
        header = {"class": type(self).__name__, "settings": self.get_params()}
        _storage.write(path, "separator", header, self._export())

    @classmethod
    def load(cls: type[Self], path: _storage.PathLike) -> Self:
        with _storage.reading(path, "separator") as (header, arrays):
            separator = cls.from_file(header, arrays)
        if not isinstance(separator, cls):
            raise ValueError(f"{path} holds a {header['class']}; read it with cbss.load")
        return separator

    @classmethod
    def from_file(cls, header: dict[str, Any], arrays: dict[str, NDArray]) -> "Separator":
        return _rebuild(cls.classes[header["class"]], header["settings"], arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.get_params(), copy.deepcopy(self._export()))


def _rebuild(kind: type[Self], settings: dict[str, Any], arrays: dict[str, NDArray]) -> Self:
    separator = kind(**settings)
    if arrays:
        separator._restore(arrays)
    return separator


def _affine(x: NDArray, before: Any, matrix: NDArray, after: Any) -> NDArray:
    """(x - before) @ matrix.T + after, in pieces that stay in cache."""
    dtype = np.result_type(_checks.working_dtype(x.dtype), matrix.dtype)
    out = np.empty((len(x), len(matrix)), dtype)
    for rows in _checks.chunks(x, 1 << 15):
        _checks.require_finite(x[rows], first_sample=rows.start)
        np.matmul(np.subtract(x[rows], before, dtype=dtype), matrix.T, out=out[rows])
        if np.ndim(after):
            out[rows] += after
    return out
