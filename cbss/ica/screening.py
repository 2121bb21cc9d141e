"""Chooses the samples of a recording that the likelihood is taken over."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..matching.screening import lone, parts, screen, with_neighbours
from .moments import covariance, pieces

FRAME = 16  # samples, which are screened together
SILENT = 0.003  # of the usual power in the changes of all sources
LOUD_SHARE = 0.02  # of the samples are left out of a source's usual power
USUAL_FROM = 4096  # samples are enough to tell that power
OUTLIER = 12  # times a source's usual size
SPREAD = 0.2  # of an outlier's size shows in another source; an event of one source does not
BLOCK = 64  # samples over which a level or a mean is taken
FEW_EVENTS = 64  # frames; some matrix fits so few knocks, so their floor is tried first
CROWD = BLOCK // 4  # outliers in a block

MOST_STEPS = 16  # blocks; more belong to a source
ROUNDING = 1e-5  # of single precision
DRIFT_BLOCKS = 32
DRIFT_CORRELATION = 0.8  # between so many means, it does not come by chance
DRIFT_POWER = 0.002  # of a source's; less would do no harm

SHARED_LEVEL = 3  # times the variance of the sources' own levels
STEADY = 0.1  # the variance of a log level that is no change
QUIET = 0.05  # of the power in loud passages; below it there is only a pause

FILTERED = 1024  # samples at a time
NARROWEST, FEWEST_VALUES = 12, 300  # frequencies that pass, and independent values that are left

TINY = np.finfo(np.float32).tiny


def sound(x: NDArray) -> NDArray:
    """Marks the samples of x that are no repeats, and lie in no frame with a fault."""
    kept = np.r_[True, (x[1:] != x[:-1]).any(1)]
    fresh = x if kept.all() else x[kept]
    if (count := len(fresh) // FRAME) == 0:
        return kept
    frames = fresh[: count * FRAME].reshape(count, FRAME, -1)

    def centred(some: NDArray) -> Iterator[NDArray]:
        for rows in pieces(len(some), frames[0].size):
            part = frames[some[rows]].astype(np.result_type(x, float), copy=False)
            part -= part[:, :1].copy()  # so that a channel which stands still has no power at all
            part -= np.einsum("ftc->fc", part)[:, None] / FRAME
            yield part

    def products(channel: int, some: NDArray) -> NDArray:
        return np.hstack(
            [np.einsum("ftc,ft->cf", f, f[..., channel].conj()) for f in centred(some)]
        )

    every = centred(np.arange(count))
    powers = np.hstack([np.einsum("ftc,ftc->cf", f, f.conj(), order="C").real for f in every])

    spoilt = lone(powers, products) | (screen(powers, np.zeros(1), powers[:, 0]).weights < 1)
    spoilt |= with_neighbours(spoilt & (np.roll(spoilt, 1) | np.roll(spoilt, -1)))  # a run's ends
    if spoilt.mean() < 0.5:
        kept[np.flatnonzero(kept)[: count * FRAME]] = ~spoilt.repeat(FRAME)
    return kept


def _blocks(y: NDArray, length: int) -> NDArray:
    return y[:, : y.shape[1] // length * length].reshape(len(y), y.shape[1] // length, length)


def _kept_blocks(blocks: NDArray, kept: NDArray) -> NDArray:
    return blocks.compress(kept, 1).reshape(len(blocks), -1)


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
    return y if dropped.mean() > 0.5 else y.compress(~dropped, 1)


def without_silence(y: NDArray) -> NDArray:
    """Drops what a filter leaves of digital silence. It is so predictable that it would rule."""
    changes = (
        np.diff(_blocks(y, FRAME), axis=2).transpose(1, 0, 2).reshape(-1, len(y) * (FRAME - 1))
    )
    powers = np.vecdot(changes, changes).real
    silent = powers < SILENT * np.median(powers)
    if not silent.any():
        return y
    near = with_neighbours(silent)
    return _kept_blocks(_blocks(y, FRAME), ~near) if near.mean() < 0.5 else y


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


def evened(y: NDArray) -> NDArray:
    """Takes out a shared level, which would make each source look as if it had heavy tails.
    Passages that are far quieter than the rest are dropped."""
    if (power := shared_level(y)) is None:
        return y
    kept = power > QUIET * np.quantile(power, 0.9)
    return (_blocks(y, BLOCK)[:, kept] / np.sqrt(power[kept])[:, None]).reshape(len(y), -1)


def matched(y: NDArray) -> list[NDArray]:
    """y through the one filter whose spectrum is that of all its rows; or nothing, if that would
    leave only a few slow waves, as of an EEG."""
    from scipy import fft

    if y.shape[1] < FILTERED:
        return []
    forth, back = (fft.fft, fft.ifft) if y.dtype.kind == "c" else (fft.rfft, fft.irfft)
    spectra = forth(_blocks(y, FILTERED))
    powers = (abs(spectra) ** 2).mean((0, 1))
    powers /= powers.max()
    width = (powers**2).sum() ** 2 / (powers**4).sum()
    if width < max(NARROWEST, FEWEST_VALUES / spectra.shape[1]):
        return []
    spectra *= np.sqrt(powers)
    return [back(spectra).reshape(len(y), -1)]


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
    return np.hstack([part - part.mean(1, keepdims=True) for part in stretches if part.size])


def _parts(y: NDArray) -> Iterator[NDArray]:
    """y itself, or the events in it and the floor that they rise from."""
    if y.shape[1] < DRIFT_BLOCKS * BLOCK:
        return iter([y])
    frames = _blocks(y, FRAME)
    centred = frames - frames.mean(2, keepdims=True)

    def pooled(weights: NDArray) -> NDArray:
        return (centred * weights[:, None]).reshape(len(y), -1) @ centred.reshape(
            len(y), -1
        ).conj().T

    powers = np.vecdot(centred, centred).real
    usual = np.maximum(np.median(powers, 1), ROUNDING**2 * powers.mean(1)) + TINY
    found = parts((powers / usual[:, None]).sum(0), pooled)
    if found[0].sum() < FEW_EVENTS:
        found.reverse()
    return (y if kept.all() else _kept_blocks(frames, kept) for kept in found)


def _ready(y: NDArray) -> NDArray:
    if y.shape[1] >= DRIFT_BLOCKS * BLOCK:
        y = evened(y - y.mean(1, keepdims=True))
    y = y[:, : y.shape[1] // _core.SCORE_BLOCK * _core.SCORE_BLOCK]
    return np.subtract(y, y.mean(1, keepdims=True), order="C")


class Reading(NamedTuple):
    z: NDArray  # (sources, samples) to learn from: centred, and in single precision
    before: NDArray | None = (
        None  # the covariance before steps or drift were taken out, if they were
    )
    slow: bool = False  # they were left in


def outputs(W: NDArray, x: NDArray) -> NDArray:
    """Those of W for the sound samples of x: (sources, samples), in single precision, about their
    medians, and without outliers."""
    kept = sound(x)
    if kept.sum() < 4 * len(W) + BLOCK:
        kept[:] = True
    origin = x[kept.argmax()].astype(np.result_type(W, x))
    some = np.sort(W @ (x[np.flatnonzero(kept)[:: max(1, kept.sum() // BLOCK)]] - origin).T)
    middle = some[:, some.shape[1] // 2, None]
    y = np.empty((len(W), kept.sum()), np.complex64 if some.dtype.kind == "c" else np.float32)
    filled = 0
    for rows in pieces(len(x), x.shape[1], len(W)):
        part = x[rows] if kept[rows].all() else x[rows][kept[rows]]
        y[:, filled : filled + len(part)] = W @ (part - origin).T - middle
        filled += len(part)
    return without_outliers(y)


def readings(y: NDArray) -> Iterator[Reading]:
    """The ways to take y, the likeliest first. Steps and drift may be faults or sources."""
    for whole in _parts(y):
        rest = whole
        if whole.shape[1] >= DRIFT_BLOCKS * BLOCK:
            rest = without_steps(whole := without_silence(whole))
            if has_drift(rest):
                rest = without_outliers(levelled(rest))
        if slow := rest is not whole:
            before = covariance(whole)
            if (
                np.linalg.eigvalsh(covariance(rest))[0]
                > ROUNDING**2 * before.diagonal().real.mean()
            ):
                rest = _ready(rest)
                yield Reading(rest, before)
        yield Reading(_ready(whole), slow=slow)
