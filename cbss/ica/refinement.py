"""From the sources that correlation matching found to those of the greatest likelihood."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.progress import with_progress
from ..matching.analysis import CLEAR, conventional
from ..matching.separability import channel_sizes, from_leaks, partners
from . import screening, traps
from .likelihood import MOST_ROUNDS, Likelihood

FINISHED = 1 - 0.5e-5  # the reliability of leaks at -50 dB, which no density would lower by much
CHECKED = 64  # blocks of a recording
HELD = 0.5  # the share of repeats among their samples
DISAGREEMENT = 3  # standard errors
SHARED_VALUES = 2**18  # a smaller pass is over before threads would have begun


class Sources(NamedTuple):
    components: NDArray
    mixing: NDArray
    mean: NDArray
    rank: int
    reliability: NDArray


def _singles_out_a_channel(start: Sources) -> bool:
    """Whether a source is heard in, or made from, one channel alone, as a fault would have it."""
    sizes = channel_sizes(start.mixing)
    parts = np.vstack([abs(start.components) * sizes, abs(start.mixing.T) / sizes])
    second, first = np.sort(parts).T[-2:]
    return bool((second < screening.ALONE * first).any())


def _is_suspect(start: Sources, x: NDArray) -> bool:
    """Whether correlation matching may be sure of a wrong answer. Frames of held values are made
    uncorrelated by many matrices, and so are frames of only two kinds, as packets and pauses.
    A loose lead passes for a source."""
    count = len(x) // screening.BLOCK
    if count == 0:
        return True
    starts = np.linspace(0, len(x) - screening.BLOCK, min(count, CHECKED)).astype(int)
    blocks = x[starts[:, None] + np.arange(screening.BLOCK)]
    if (blocks[:, 1:] == blocks[:, :-1]).all(2).mean() > HELD:
        return True
    if _singles_out_a_channel(start) and screening.loose(blocks.reshape(-1, x.shape[1])).any():
        return True
    y = start.components @ (blocks - blocks.mean(1, keepdims=True)).reshape(-1, x.shape[1]).T
    return screening.are_packets(y)


def _climbed(z: NDArray, free: NDArray, threads: int) -> tuple[NDArray, NDArray]:
    """The matrix that demixes z best, and the leaks to expect."""
    with ThreadPoolExecutor(threads) as pool:
        shared = threads > 1 and z.size > SHARED_VALUES
        likelihood = Likelihood(z, free, pool if shared else None, threads)
        for _ in with_progress(likelihood.rounds(), MOST_ROUNDS, "ICA"):
            pass
        return likelihood.W, likelihood.squared_errors()


def _climbed_past_traps(z: NDArray, threads: int) -> tuple[NDArray, NDArray]:
    free = np.ones((len(z), len(z)), bool)
    W, leaks = _climbed(z, free, threads)
    y = W.astype(z.dtype) @ z
    if len(stuck := traps.trapped(y)) == 0:
        return W, leaks
    freed = W.copy()
    freed[stuck] = traps.by_kurtosis(y[stuck]) @ W[stuck]
    z = freed.astype(z.dtype) @ z
    change, new_leaks = _climbed(z, free, threads)
    if len(traps.trapped(change.astype(z.dtype) @ z)) < len(stuck):
        return change @ freed, new_leaks
    # Circular densities prefer a + jb to real sources a and b, so kurtosis has the last word.
    is_free = len(traps.trapped(z)) == 0
    leaks[np.ix_(stuck, stuck)] = 1 / min(z.shape[1], traps.MOST_SAMPLES) if is_free else 1
    return freed if is_free else W, leaks


def _overruled(change: NDArray, reliability: NDArray) -> NDArray:
    """The sources that correlation matching is sure of, if the likelihood moved one of them
    further than chance allows. This is Hausman's test: of the two, only the likelihood is biased
    by sensor noise."""
    clear = reliability > CLEAR
    among = abs(change[np.ix_(clear, clear)]) ** 2
    moved = among.sum(1) / among.diagonal() - 1
    expected = partners(reliability[clear])
    return clear & (moved > DISAGREEMENT**2 * expected).any()


def refined(start: Sources, x: NDArray, threads: int) -> Sources:
    """x is the recording, or enough of it."""
    n, trusted = len(start.components), start.reliability
    if n == 1:
        return start
    if trusted.max() > CLEAR and _is_suspect(start, x):
        trusted = np.zeros(n)
    if trusted.min() > FINISHED:
        return start
    y = start.components @ (x - start.mean).T
    faults = screening.faulty(x) | screening.loose(x)
    z = screening.screened(y, screening.moving(x) & ~faults)
    change, leaks = _climbed_past_traps(z, threads)

    misled = faults.any() and _singles_out_a_channel(start)
    kept = _overruled(change, trusted * (not misled))
    if kept.any():
        if kept.all():
            return start
        free = ~np.outer(kept, kept) | np.eye(n, dtype=bool)
        change, leaks = _climbed(z, free, threads)
        leaks *= free

    W, A = change @ start.components, start.mixing @ np.linalg.inv(change)
    W, A, order = conventional(W, A, (change.astype(y.dtype) @ y).std(1))
    dtype, reliability = start.components.dtype, from_leaks(leaks)[order]
    return start._replace(
        components=W.astype(dtype), mixing=A.astype(dtype), reliability=reliability
    )
