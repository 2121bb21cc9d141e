"""Sums and products in a fixed order. numpy's own `@`, `sum` and complex `*` choose theirs."""

import functools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def parts(a: NDArray) -> int:
    return 2 if a.dtype.kind == "c" else 1


def from_parts(real: NDArray, imag: NDArray) -> NDArray:
    out = np.empty(real.shape, np.result_type(real, np.complex64))
    out.real, out.imag = real, imag
    return out


def mul(a: NDArray, b: NDArray) -> NDArray:
    if parts(a) == 1:
        return a * b
    return from_parts(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def inner(a: NDArray, b: NDArray) -> NDArray:
    """Re(a b*)"""
    return a * b if parts(a) == 1 else a.real * b.real + a.imag * b.imag


def power(a: NDArray) -> NDArray:
    return inner(a, a)


def extent(a: NDArray) -> NDArray:
    """The larger of the real and imaginary parts."""
    return abs(a) if parts(a) == 1 else np.maximum(abs(a.real), abs(a.imag))


def total(terms: Iterable[NDArray]) -> NDArray:
    """The sum over the first axis, from first to last."""
    return functools.reduce(np.add, terms)


def outer(a: NDArray, b: NDArray) -> NDArray:
    """a b^H"""
    return mul(a[:, None], b.conj()[None])


def apply(A: NDArray, x: NDArray) -> NDArray:
    return total(mul(A[:, k], x[k]) for k in range(len(x)))


def product(A: NDArray, B: NDArray) -> NDArray:
    return total(mul(A[:, k, None], B[k]) for k in range(len(B)))


def transposed(A: NDArray) -> NDArray:
    return A.swapaxes(0, 1)


def adjoint(A: NDArray) -> NDArray:
    return transposed(A).conj()


def identity(n: int, trials: int, dtype: np.dtype) -> NDArray:
    return np.repeat(np.eye(n, dtype=dtype)[..., None], trials, -1)


def diagonal(A: NDArray) -> NDArray:
    """A view that can be written to."""
    return np.einsum("iit->it", A)


def mirrored(A: NDArray) -> NDArray:
    """Hermitian, from the lower triangle."""
    return np.where(np.tri(len(A), dtype=bool)[..., None], A, adjoint(A))


def dot_conj(a: NDArray, b: NDArray) -> NDArray:
    """b^H a, over the first axis."""
    return total(mul(a, b.conj()))


def orthonormalised(Q: NDArray) -> NDArray:
    """By Gram-Schmidt on the columns."""
    done: list[NDArray] = []
    for column in transposed(Q):
        for earlier in done:
            column = column - mul(earlier, dot_conj(column, earlier))
        done.append((1 / np.sqrt(total(power(column)))) * column)
    return np.stack(done, 1)


def divide_right(E: NDArray, A: NDArray) -> NDArray:
    """E A^-1 for a positive definite A, by Gauss-Jordan elimination on columns."""
    both = np.concatenate([A, E])
    for p in range(len(A)):
        pivot = (1 / both[p, p].real) * both[:, p]
        both = both - mul(pivot[:, None], both[p])
        both[:, p] = pivot
    return both[len(A) :]
