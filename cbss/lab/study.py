"""A sweep's arguments, checked and put in the form that both C and the reference read."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _checks
from .sources import Law, find_laws

MAX_SOURCES = 128
MAX_CELLS = 100_000
MAX_VALUES = 10_000_000  # cells x points


@dataclasses.dataclass(frozen=True)
class Study:
    """One recursion, over a range of trials, under the settings of each of its cells."""

    method: str
    settings: NDArray  # (cells, settings)
    laws: tuple[Law, ...]
    mixing: NDArray  # (1 or trials, N, N)
    trials: range
    samples: int
    every: int
    seed: int
    separated: float

    @property
    def points(self) -> NDArray:
        """The sample counts at which the index is taken."""
        return np.minimum(
            np.arange(self.every, self.samples + self.every, self.every), self.samples
        )

    def part(self, cells: slice, trials: slice) -> "Study":
        mixing = self.mixing[trials] if len(self.mixing) > 1 else self.mixing
        return dataclasses.replace(
            self, settings=self.settings[cells], mixing=mixing, trials=self.trials[trials]
        )


def checked_grid(separator: Any, grid: Mapping[str, Iterable[Any]] | None) -> dict[str, list[Any]]:
    axes = {}
    for name, values in (grid or {}).items():
        _checks.one_of(name, "a grid axis", separator.setting_names())
        if not np.iterable(values) or not (values := list(values)):
            raise ValueError(f"the grid needs a list of values for {name!r}")
        axes[name] = values
    if (cells := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise ValueError(f"the grid has {cells:,} cells; the limit is {MAX_CELLS:,}")
    return axes


def _settings(separator: Any, grid: dict[str, list[Any]]) -> NDArray:
    names, shape = separator.setting_names(), [len(values) for values in grid.values()]
    table = np.empty((*shape, len(names)))
    table[...] = separator.encoded_settings()
    for axis, (name, values) in enumerate(grid.items()):
        column = np.moveaxis(table[..., names.index(name)], axis, -1)
        column[...] = [separator.encode_setting(name, value) for value in values]
    return table.reshape(-1, len(names))


def _mixing(mixing: ArrayLike, trials: int) -> NDArray:
    matrices = _checks.numeric(mixing, "mixing")
    if matrices.ndim not in (2, 3) or matrices.shape[-1] != matrices.shape[-2]:
        raise ValueError(f"mixing must be (N, N) or (trials, N, N), not {matrices.shape}")
    _checks.whole_number(matrices.shape[-1], "the number of sources", 2, MAX_SOURCES)
    if matrices.ndim == 3 and len(matrices) != trials:
        raise ValueError(f"mixing holds {len(matrices)} matrices for {trials} trials")
    if not np.isfinite(matrices).all():
        raise ValueError("mixing holds NaN or infinity; it must be finite")
    return matrices if matrices.ndim == 3 else matrices[None]


def make_study(
    separator: Any,
    grid: dict[str, list[Any]],
    *,
    sources: str | Sequence[str] = "binary",
    mixing: ArrayLike,
    trials: int = 1000,
    samples: int = 2000,
    every: int | None = None,
    seed: int = 0,
    dtype: DTypeLike = np.float64,
    separated_db: float = -15,
) -> Study:
    trials = _checks.whole_number(trials, "trials", most=2**48)
    samples = _checks.whole_number(samples, "samples", most=2**48)
    every = -(-samples // 100) if every is None else _checks.whole_number(every, "every")
    _checks.one_of(np.dtype(dtype).name, "dtype", [kind.name for kind in _checks.DTYPES])
    settings = _settings(separator, grid)
    if (values := len(settings) * -(-samples // every)) > MAX_VALUES:
        raise ValueError(
            f"the result would hold {values:,} values (cells x samples / every); "
            f"the limit is {MAX_VALUES:,}, so raise `every`"
        )
    matrices = _mixing(mixing, trials)
    n = matrices.shape[-1]
    laws = find_laws(sources, n)
    number = _checks.working_dtype(np.dtype(dtype))
    if matrices.dtype.kind == "c" or any(law.is_complex for law in laws):
        number = np.result_type(number, np.complex64)
    return Study(
        method=separator.method,
        settings=settings.astype(_checks.real_dtype(number)),
        laws=laws,
        mixing=matrices.astype(number, copy=False),
        trials=range(trials),
        samples=samples,
        every=min(every, samples),
        seed=_checks.whole_number(seed, "seed", 0, 2**64 - 1),
        separated=n * 10 ** (_checks.number(separated_db, "separated_db", -300, 300) / 10),
    )
