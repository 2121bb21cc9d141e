"""Chooses the samples of a recording that the likelihood is taken over."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support import checks
from ..matching.screening import with_neighbours

MOST_SAMPLES, MOST_VALUES = 2**18, 2**26  # more would cost time, and lower errors past all need
CHUNK = 4096  # consecutive samples, when a recording is too long to take whole
STUCK = 16  # samples for which one channel stands still while others move
SILENT = 0.003  # of the usual power in the changes of all sources
RANGE_FROM = 512  # samples are enough to tell a channel's range
FAR = 3  # times that range
ALONE = 0.1  # of a fault's size is the most that other channels show
LOOSE = 0.002  # of the usual power in a channel's changes, over that share in most channels
LOUD_SHARE = 0.02  # of the samples are left out of a source's usual power
USUAL_FROM = 4096  # samples are enough to tell that power
OUTLIER = 12  # times a source's usual size
SPREAD = 0.2  # of an outlier's size shows in another source; an event of one source does not
BLOCK = 64  # samples over which a level or a mean is taken
CROWD = BLOCK // 4  # outliers in a block

MOST_STEPS = 16  # blocks; more belong to a source
ROUNDING = 1e-5  # of single precision
SLOW = 0.02  # of a source's power lies within blocks, and of that in its changes
DRIFT_BLOCKS = 32
DRIFT_CORRELATION = 0.8  # between so many means, it does not come by chance
DRIFT_POWER = 0.002  # of a source's; less would do no harm

SHARED_LEVEL = 3  # times the variance of the sources' own levels
STEADY = 0.1  # the variance of a log level that is no change
OWN_CHANGES = 0.3  # the variance of a source's own log level that chance does not give
QUIET = 0.05  # of the power in loud passages; below it there is only a pause

TINY = np.finfo(np.float32).tiny


def thinned(blocks: Iterable[ArrayLike], samples: int) -> NDArray:
    """All of a recording of so many samples, or evenly spread chunks of it."""
    pieces, first = [], 0
    for block in blocks:
        x = checks.numeric(block, "x")
        most = min(MOST_SAMPLES, MOST_VALUES // x.shape[1])
        if samples <= most:
            pieces.append(x if len(x) == samples else x.copy())
            continue
        for start in np.linspace(0, samples - CHUNK, most // CHUNK).astype(int) - first:
            if -CHUNK < start < len(x):
                pieces.append(x[max(start, 0) : start + CHUNK].copy())
        first += len(x)
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def moving(x: NDArray) -> NDArray:
    """Marks the samples of x that are no repeats, and in which no channel has dropped out."""
    still = x[1:] == x[:-1]
    kept = np.ones(len(x), bool)
    if not still.any():
        return kept
    still = still[:, ~still.all(0)]
    kept[1:] = ~still.all(1)
    fresh = np.flatnonzero(kept[1:])
    blocks = fresh[: len(fresh) // STUCK * STUCK].reshape(-1, STUCK)
    stuck = still[blocks].all(1).any(1)
    near = with_neighbours(stuck)
    if near.mean() < 0.5:
        kept[blocks[near] + 1] = False
    return kept


def faulty(x: NDArray) -> NDArray:
    """Marks the samples in which a channel is far out of its range, and most others are not."""
    some = x[:: max(1, len(x) // RANGE_FROM)].real
    low, high = np.quantile(some.astype(float), [LOUD_SHARE, 1 - LOUD_SHARE], axis=0)
    middle, width = (low + high) / 2, np.where(high > low, high - low, np.inf)
    marked = np.zeros(len(x), bool)
    if max(x.real.max() - middle.min(), middle.max() - x.real.min()) < FAR * width.min():
        return marked
    sizes = abs(x.real - middle) / width
    far = np.flatnonzero(sizes > FAR) // x.shape[1]
    marked[far] = np.quantile(sizes[far], 0.5, axis=1, method="lower") < np.minimum(
        ALONE * sizes[far].max(1), 1
    )
    return marked


def _blocks(y: NDArray, length: int) -> NDArray:
    return y[:, : y.shape[1] // length * length].reshape(len(y), y.shape[1] // length, length)


def loose(x: NDArray) -> NDArray:
    """Marks the samples at which one channel hears next to nothing of what most others do."""
    marked = np.zeros(len(x), bool)
    if len(x) < DRIFT_BLOCKS * BLOCK:
        return marked
    blocks = x[: len(x) // BLOCK * BLOCK].reshape(-1, BLOCK, x.shape[1])
    sizes = abs(np.diff(blocks.real.astype(float), axis=1)).sum(1)
    usual = np.median(sizes, 0)
    shares = (sizes[:, usual > 0] / usual[usual > 0]) ** 2
    if shares.size:
        faint = shares.min(1) < LOOSE * np.quantile(shares, 0.5, axis=1, method="higher")
        near = with_neighbours(faint)
        marked[: len(near) * BLOCK] = near.repeat(BLOCK) & (near.mean() < 0.5)
    return marked


def without_outliers(y: NDArray) -> NDArray:
    """y is (sources, samples)."""
    powers = abs(y) ** 2
    some = np.sort(powers[:, :: max(1, y.shape[1] // USUAL_FROM)])
    usual = some[:, : int(some.shape[1] * (1 - LOUD_SHARE))].mean(1, keepdims=True)
    loud = np.flatnonzero((powers > OUTLIER**2 * usual).any(0))
    second, first = np.sort(powers[:, loud] / np.maximum(usual, TINY), 0)[-2:]
    outliers = loud[second > SPREAD**2 * first]
    if len(outliers) == 0:
        return y
    # Where they crowd, the samples between them are no better.
    crowded = np.bincount(outliers // BLOCK, minlength=y.shape[1] // BLOCK + 1) > CROWD
    dropped = with_neighbours(crowded).repeat(BLOCK)[: y.shape[1]]
    dropped[outliers] = True
    return y if dropped.mean() > 0.5 else y[:, ~dropped]


def without_silence(y: NDArray) -> NDArray:
    """Drops what a filter leaves of digital silence. It is so predictable that it would rule."""
    changes = (
        np.diff(_blocks(y, STUCK), axis=2).transpose(1, 0, 2).reshape(-1, len(y) * (STUCK - 1))
    )
    powers = np.vecdot(changes, changes).real
    silent = powers < SILENT * np.median(powers)
    if not silent.any():
        return y
    near = with_neighbours(silent)
    return _blocks(y, STUCK)[:, ~near].reshape(len(y), -1) if near.mean() < 0.5 else y


def _log_levels(blocks: NDArray) -> tuple[NDArray, float]:
    """The log level that all sources share in each block, and the variance of what is their own."""
    levels = np.log(np.vecdot(blocks, blocks).real / BLOCK + TINY)
    levels -= levels.mean(1, keepdims=True)
    shared = levels.mean(0)
    return shared, (levels - shared).var()


def shared_level(y: NDArray) -> NDArray | None:
    """The power of each block, if all sources rise and fall with it more than on their own."""
    shared, own_variance = _log_levels(_blocks(y, BLOCK))
    if shared.var() <= max(own_variance * SHARED_LEVEL, STEADY):
        return None
    return np.exp(shared)


def are_packets(y: NDArray) -> bool:
    """Whether the sources pause together, and are steady while they are on."""
    if (level := shared_level(y)) is None:
        return False
    _, own_variance = _log_levels(_blocks(y, BLOCK)[:, level > QUIET * level.max()])
    return bool(own_variance < OWN_CHANGES)


def evened(y: NDArray) -> NDArray:
    """Takes out a shared level, which would make each source look as if it had heavy tails.
    Passages that are far quieter than the rest are dropped."""
    if (power := shared_level(y)) is None:
        return y
    kept = power > QUIET * np.quantile(power, 0.9)
    return (_blocks(y, BLOCK)[:, kept] / np.sqrt(power[kept])[:, None]).reshape(len(y), -1)


def has_drift(y: NDArray) -> bool:
    """Whether the slow part of y is too correlated to be that of the sources."""
    means = _blocks(y, max(y.shape[1] // DRIFT_BLOCKS, 1)).mean(2)
    means -= means.mean(1, keepdims=True)
    products = abs(means @ means.conj().T) / means.shape[1]
    slow, powers = np.sqrt(products.diagonal()), y.std(1)
    np.fill_diagonal(products, 0)
    matters = products > DRIFT_POWER * np.outer(powers, powers)
    return bool((matters & (products > DRIFT_CORRELATION * np.outer(slow, slow))).any())


def levelled(y: NDArray) -> NDArray:
    blocks = _blocks(y, BLOCK)
    return (blocks - blocks.mean(2, keepdims=True)).reshape(len(y), -1)


def is_slow_source(y: NDArray, rest: NDArray) -> bool:
    """Whether levelling y to `rest` took a source with it, so that the drift was that source."""
    blocks = _blocks(rest, BLOCK).astype(np.result_type(y, float))
    flat = blocks.reshape(len(y), -1)
    whiten = np.linalg.pinv(np.linalg.cholesky(np.cov(y) + ROUNDING**2 * np.eye(len(y))))
    shares, axes = np.linalg.eigh(whiten @ np.cov(flat) @ whiten.conj().T)
    weakest = np.tensordot(axes[:, 0].conj() @ whiten, blocks, 1)
    return bool(shares[0] < SLOW and np.diff(weakest).var() < SLOW * weakest.var() + ROUNDING**2)


def without_steps(y: NDArray) -> NDArray:
    """Centres the stretches between a few sudden changes of offset, each by itself."""
    blocks = _blocks(y, BLOCK)
    means = blocks.mean(2)
    across = abs(means[:, 2:] - means[:, :-2])
    sudden = (across > OUTLIER * np.quantile(across, 0.75, axis=1, keepdims=True)).any(0)
    if not 0 < sudden.sum() <= min(MOST_STEPS, len(sudden) // 4):
        return y
    edges = np.flatnonzero(np.r_[True, sudden, True])
    stretches = [
        blocks[:, a + 1 : b].reshape(len(y), (b - a - 1) * BLOCK) for a, b in pairwise(edges)
    ]
    centred = np.hstack([part - part.mean(1, keepdims=True) for part in stretches if part.size])
    # A source may consist of the steps alone.
    return centred if (centred.std(1) > ROUNDING * y.std(1)).all() else y


def screened(y: NDArray, sound: NDArray) -> NDArray:
    """The samples of y, (sources, samples), to learn from: centred, and in single precision."""
    if not sound.all() and sound.sum() >= 4 * len(y) + BLOCK:
        y = y[:, sound]
    some = np.sort(y[:, :: max(1, y.shape[1] // BLOCK)])
    middle = some[:, some.shape[1] // 2, None]
    y = without_outliers((y - middle).astype(np.complex64 if y.dtype.kind == "c" else np.float32))
    if y.shape[1] >= DRIFT_BLOCKS * BLOCK:
        y = without_steps(without_silence(y))
        if has_drift(y) and not is_slow_source(y, rest := levelled(y)):
            y = without_outliers(rest)
        y = evened(y - y.mean(1, keepdims=True))
    y = y[:, : y.shape[1] // _core.SCORE_BLOCK * _core.SCORE_BLOCK]
    return np.subtract(y, y.mean(1, keepdims=True), order="C")
