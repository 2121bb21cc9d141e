"""Recursions running in C, alone or behind the subspace stage."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._support import checks
from .._support.kernels import kernels


class Field(NamedTuple):
    """A row of a table in csrc/cbss_methods.h. A group's fields are named like "guard.age"."""

    name: str
    is_complex: bool
    shape: tuple[int, int]
    role: _core.Role
    offset: int  # into `Stage.state`


class Stage:
    """One recursion, whose state is an array that C updates. Calls return whether they failed."""

    def __init__(
        self,
        method: str,
        settings: list[float],
        channels: int,
        dtype: np.dtype,
        built: tuple[int, int] | None = None,
    ) -> None:
        """A method that was `built` apart comes with its descriptor and its number of outputs."""
        self.method, self.channels, self.dtype = method, channels, dtype
        descriptor, self.outputs = built or (0, channels)
        build, row = kernels(dtype), 0 if built else _core.METHODS.index(method)
        state_bytes, memory_bytes = build.sizes(row, channels, descriptor)
        scalar = checks.real_dtype(dtype)
        # The matrices follow the settings, and are fastest when they begin a cache line.
        memory = np.zeros(memory_bytes + 64, np.uint8)
        memory = memory[-(memory.ctypes.data + len(settings) * scalar.itemsize) % 64 :]
        self.state = memory[:state_bytes].view(scalar)
        self.settings = self.state[: len(settings)]
        self.settings[:] = settings
        self._separator = _core.Separator(build, row, channels, memory, descriptor)
        self._separator.reset()
        self.block = self._separator.block

    @cached_property
    def layout(self) -> list[Field]:
        rows = kernels(self.dtype).fields(_core.METHODS.index(self.method), self.channels)
        return [Field(*row) for row in rows]

    @cached_property
    def fields(self) -> dict[str, NDArray]:
        """Writable views into the state, by name.

        One column is a vector, and one value has shape (). Matrices are stored by columns, so their
        views are in Fortran order and [i, k] is C's AT(matrix, i, k).
        """
        views = {}
        for name, is_complex, (rows, columns), _, offset in self.layout:
            reals = self.state[offset : offset + (1 + is_complex) * rows * columns]
            shape = (rows, columns) if columns != 1 else (rows,) if rows != 1 else ()
            views[name] = (reals.view(self.dtype) if is_complex else reals).reshape(
                shape, order="F"
            )
        return views

    def learnt(self) -> dict[str, NDArray]:
        """The views of all but the settings, by the names that they have in a file."""
        names = [field.name for field in self.layout if field.role != _core.Role.SETTING]
        return {f"{self.method}.{name}": self.fields[name] for name in names}

    @property
    def stages(self) -> list["Stage"]:
        return [self]

    def trace(self, x: NDArray, y: NDArray, every: int) -> tuple[int, NDArray, NDArray]:
        """Also returns the demixing matrix and the mean after every few samples and the last."""
        points, n = -(-len(x) // every), self.channels
        columns, means = (
            np.zeros((points, n, self.outputs), self.dtype),
            np.zeros((points, n), self.dtype),
        )
        return self._separator.trace(x, y, len(x), every, columns, means), columns.mT, means

    def model(self) -> tuple[NDArray, NDArray]:
        columns = np.empty((self.channels, self.outputs), self.dtype)
        mean = np.empty(self.channels, self.dtype)
        self._separator.demixing(columns, mean)
        return columns.T, mean

    def mixing(self) -> NDArray:
        try:
            B = self.model()[0]
            return np.linalg.inv(B) if self.outputs == self.channels else np.linalg.pinv(B)
        except np.linalg.LinAlgError:
            raise ValueError(
                "the demixing matrix is singular: a channel has been constant so far"
            ) from None


class Reduced:
    """The subspace stage and a recursion, with the verbs of one stage."""

    def __init__(self, subspace: Stage, recursion: Stage) -> None:
        self.stages, self._sources = [subspace, recursion], recursion.channels

    def block(self, x: NDArray, y: NDArray, count: int) -> int:
        z, (subspace, recursion) = np.empty(x.shape, x.dtype), self.stages
        return subspace.block(x, z, count) or recursion.block(
            z[:, : self._sources].copy(), y, count
        )

    def trace(self, x: NDArray, y: NDArray, every: int) -> tuple[int, NDArray, NDArray]:
        z, (subspace, recursion) = np.zeros(x.shape, x.dtype), self.stages
        first_failed, *first = subspace.trace(x, z, every)
        second_failed, *second = recursion.trace(z[:, : self._sources].copy(), y, every)
        with np.errstate(all="ignore"):
            return first_failed or second_failed, *self._combined(*first, *second)

    def model(self) -> tuple[NDArray, NDArray]:
        return self._combined(*self.stages[0].model(), *self.stages[1].model())

    def _combined(
        self, P: NDArray, mean: NDArray, B: NDArray, inner_mean: NDArray
    ) -> tuple[NDArray, NDArray]:
        P = P[..., : self._sources, :]
        # A right inverse of P takes the second mean to the channels, each in its own unit.
        sizes = abs(P).max(-2, keepdims=True)
        units = 1 / np.where(sizes > 0, sizes, np.inf)
        inverse = np.linalg.pinv(np.nan_to_num(P * units)) * units.mT
        return B @ P, mean + (inverse @ inner_mean[..., None])[..., 0]

    def mixing(self) -> NDArray:
        """Through the basis of the subspace, which the filters alone do not tell."""
        subspace, recursion = self.stages
        gains = subspace.fields["gains"].diagonal().real
        basis = subspace.fields["basis"][:, : self._sources]
        gains = gains * subspace.fields["open"]
        return basis / np.where(gains > 0, gains, np.inf)[:, None] @ recursion.mixing()
