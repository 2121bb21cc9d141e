"""Finds dead and duplicated channels, which a recursion would amplify into nonsense."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from ..matching.whitening import whitening

PIECE = 256  # samples; most recordings show their rank in the first piece


def require_rank(blocks: Iterable[NDArray], sources: int | None) -> None:
    """Looks at the changes between samples, so offsets do not matter. The pieces count alike,
    so a spike does not hide the rest."""
    seen, pieces, covariance, rounding = 0, 0, np.zeros(()), np.zeros(())
    for block in blocks:
        needed, epsilon = (
            min(sources or block.shape[1], block.shape[1]),
            float(np.finfo(_checks.working_dtype(block.dtype)).eps),
        )
        for start in range(0, len(block), PIECE):
            piece = block[max(0, start - 1) : start + PIECE].astype(np.result_type(block, float))
            _checks.require_finite(piece, first_sample=seen + max(0, start - 1))
            changes = np.diff(piece, axis=0)
            if (size := abs(changes).max(initial=0)) < np.finfo(float).tiny:
                continue
            covariance = covariance + (changes.T / size) @ (changes.conj() / size)
            rounding = rounding + ((epsilon * abs(piece) / size) ** 2).sum(0)
            pieces += 1
            if pieces.bit_count() == 1 and len(whitening(covariance, rounding).whiten) >= needed:
                return
        seen += len(block)
    if pieces == 0:
        raise ValueError("every channel of x is constant, so there is nothing to separate")
    if (rank := len(whitening(covariance, rounding).whiten)) < needed:
        dead = ", ".join(map(str, np.flatnonzero(covariance.diagonal().real <= rounding)))
        cause = (
            f"channel {dead} is constant" if dead else "some channels duplicate or combine others"
        )
        remedy = (
            f"leave those out, or set n_sources={rank}"
            if rank > 1
            else "there is nothing to separate"
        )
        raise ValueError(f"x has rank {rank}, not {needed}: {cause}; {remedy}")
