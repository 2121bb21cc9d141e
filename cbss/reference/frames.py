"""Frame correlations, summed in the order of the C kernel."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from .._support.checks import real_dtype, working_dtype
from ..matching.framing import Framing, checked_origin
from .arithmetic import from_parts, total

TILE = 512


def _sum_over_time(products: NDArray) -> NDArray:
    """Within a tile, sample t goes to partial sum t mod `partials`; the partial sums are added by
    halving; and tiles are added in order, in double."""
    partials, shape = 64 // products.itemsize, products.shape[1:]
    padded = np.concatenate([products, np.zeros((-len(products) % TILE, *shape), products.dtype)])
    sums = total(np.moveaxis(padded.reshape(-1, TILE // partials, partials, *shape), 0, 2))
    while len(sums) > 1:
        sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
    return total(sums[0].astype(float))


def frame_correlations(
    x: ArrayLike,
    frame_length: int,
    *,
    lags: Iterable[int] | None = None,
    hop: int | None = None,
    mean: ArrayLike | None = None,
) -> NDArray:
    """`cbss.frame_correlations` in numpy."""
    x, framing = np.asarray(x), Framing.checked(frame_length, hop, lags)
    dtype = working_dtype(x.dtype)
    centred = x.astype(dtype, order="C") - checked_origin(mean, x.shape[1], dtype)
    rows = centred.view(real_dtype(dtype))  # a complex channel is two rows
    now = np.moveaxis(sliding_window_view(rows, framing.length, 0)[:: framing.hop], -1, 0)
    results = []
    for lag in framing.lags:
        earlier = np.concatenate([np.zeros_like(now[:lag]), now[: framing.length - lag]])
        p, share = (
            _sum_over_time(now[..., None] * earlier[..., None, :]),
            1 / (framing.length - lag),
        )
        if dtype.kind == "c":
            real, imag = p[:, ::2, ::2] + p[:, 1::2, 1::2], p[:, 1::2, ::2] - p[:, ::2, 1::2]
            p = from_parts(real, imag)
        results.append((p * share).astype(dtype))
    return results[0] if lags is None else np.stack(results, 1)
