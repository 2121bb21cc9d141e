"""Sums and products in a fixed order. numpy's own `@`, `sum` and complex `*` choose theirs."""

import functools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# As in C, a NaN gives way to the bound.
larger, smaller = np.fmax, np.fmin


def when(mask: NDArray, a: NDArray) -> NDArray:
    return np.where(mask, a, 0)


def zeros(count: int, like: NDArray) -> NDArray:
    """`count` arrays of zeros with the shape and type of `like`."""
    return np.zeros((count, *like.shape), like.dtype)


def gaussian_fourth_moment(dtype: np.dtype) -> int:
    return 2 if dtype.kind == "c" else 3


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


def clamp(a: NDArray, most: NDArray | float) -> NDArray:
    """Holds each part within plus and minus `most`."""
    if parts(a) == 2:
        return from_parts(clamp(a.real, most), clamp(a.imag, most))
    return smaller(larger(a, -most), most)


def total(terms: Iterable[NDArray]) -> NDArray:
    """The sum over the first axis, from first to last."""
    return functools.reduce(np.add, terms)


def energy(y: NDArray) -> NDArray:
    return total(power(y))


def peak(y: NDArray) -> NDArray:
    return extent(y).max(0)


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


def by_columns(A: NDArray) -> NDArray:
    """The entries in the order in which C stores them."""
    return transposed(A).reshape(-1, A.shape[-1])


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
        done.append((1 / np.sqrt(energy(column))) * column)
    return np.stack(done, 1)


def divide_right(E: NDArray, A: NDArray) -> NDArray:
    """E A^-1 for a positive definite A, by Gauss-Jordan elimination on columns."""
    both = np.concatenate([A, E])
    for p in range(len(A)):
        pivot = (1 / both[p, p].real) * both[:, p]
        both = both - mul(pivot[:, None], both[p])
        both[:, p] = pivot
    return both[len(A) :]


def rewhiten(kept: NDArray, rate: NDArray, w: NDArray, W: NDArray) -> None:
    """Updates W, the inverse Cholesky factor of R, for R <- kept R + rate x x^H. w = W x."""
    earlier, level = np.zeros_like(w), kept
    for i in range(len(w)):
        following = level + rate * power(w[i])
        gain, share = np.sqrt(level / (following * kept)), (rate / level) * w[i]
        old = W[i, : i + 1].copy()
        W[i, : i + 1] = gain * (old - mul(share, earlier[: i + 1]))
        earlier[: i + 1] += mul(old, w[i].conj())
        level = following
