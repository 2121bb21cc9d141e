"""From the sources that correlation matching found to those of the greatest likelihood."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.excerpt import CHUNK
from .._support.progress import with_progress
from .._support.whitening import standardised
from ..matching.analysis import CLEAR, SAME, conventional, deviations
from ..matching.separability import FEW, RELIABLE, from_leaks, partners
from . import gaussian, null_model, screening, traps
from .likelihood import MOST_ROUNDS, Likelihood
from .moments import covariance

FINISHED = 1 - 0.5e-5  # the reliability of leaks at -50 dB, which no density would lower by much
BEYOND_CHANCE = 0.9998  # a reliability that chance has not been seen to give
PURE = 1e-9  # of a source's power is not predicted by its neighbours
MOSTLY = 50  # a source's power, over that of the sensor noise that levelling leaves of it
FEATURELESS = 0.05  # a correlation between neighbours, and a negentropy
UNDERSTATED = 10  # fitted to one EEG, so that nine in ten reliable sources survive a trim
MOST_UNCLEAR = 0.75  # of the sources; an EEG has fewer, and would only lose time by a search
HEAVY = 0.25  # an excess kurtosis; matching knows such a source by its power, noise or none
EVENTS = 2.0  # an excess kurtosis that takes blinks, beats or bursts
SHARPER = 1.05  # times the kurtosis of their mixtures is that of sources, at least
BLURRED = 0.8  # of a kurtosis; a fit that leaves less has lost the sources
DISAGREEMENT = 3  # standard errors
SHARED_VALUES = 2**18  # a smaller pass is over before threads would have begun


class Sources(NamedTuple):
    components: NDArray
    mixing: NDArray
    mean: NDArray
    rank: int
    reliability: NDArray


def _through(W: NDArray, z: NDArray) -> NDArray:
    return W.astype(z.dtype) @ z


def _climbed(
    z: NDArray, W: NDArray, threads: int, free: NDArray | None = None, memory: bool = True
) -> tuple[NDArray, NDArray]:
    """The matrix near W that demixes z best, and the leaks to expect."""
    free = np.ones(W.shape, bool) if free is None else free
    with ThreadPoolExecutor(threads) as pool:
        shared = threads > 1 and z.size > SHARED_VALUES
        likelihood = Likelihood(z, W, free, pool if shared else None, threads, memory)
        for _ in with_progress(likelihood.rounds(), MOST_ROUNDS, "ICA"):
            pass
        return likelihood.W, likelihood.squared_errors()


def _climbed_past_traps(
    z: NDArray, W: NDArray, threads: int, memory: bool = True
) -> tuple[NDArray, NDArray]:
    climbed = partial(_climbed, z, threads=threads, memory=memory)
    W, leaks = climbed(W)
    unclear = np.flatnonzero(from_leaks(leaks) < RELIABLE)
    if len(unclear) > max(MOST_UNCLEAR * len(z), 1):
        W[unclear] = traps.from_afar(_through(W[unclear], z)) @ W[unclear]
        W, leaks = climbed(W)
    stuck, few = traps.trapped(_through(W, z)), traps.thinned(z, traps.CHECKED)
    some = _through(W, few)
    if len(stuck) == 0 and len(z) <= FEW and traps.is_clearer(traps.by_kurtosis(some) @ some, some):
        stuck = np.arange(len(z))
    if len(stuck) == 0:
        return W, leaks
    freed = W.copy()
    freed[stuck] = traps.by_kurtosis(_through(W[stuck], z)) @ W[stuck]
    again, new_leaks = climbed(freed)
    fewer = len(traps.trapped(_through(again, z))) < len(stuck)
    if fewer and not traps.is_clearer(freed @ few, again @ few):
        return again, new_leaks
    # Circular densities prefer a + jb to real sources a and b, so kurtosis has the last word.
    is_free = len(traps.trapped(_through(freed, z))) == 0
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


def _is_noise(y: NDArray) -> NDArray:
    """Which outputs are white and Gaussian."""
    memory = abs(np.vecdot(y[:, 1:], y[:, :-1]) / np.vecdot(y, y))
    return np.maximum(memory, traps.negentropy(y)) < FEATURELESS


def _fitted(reading: screening.Reading, threads: int) -> tuple[NDArray, NDArray]:
    z = reading.z
    W, leaks = _climbed_past_traps(
        z, traps.by_speed(z) if reading.slow else np.eye(len(z)), threads
    )
    if reading.before is not None:
        # What was taken out may have been a source, which leaks in with its full power.
        rest = _through(W, z)
        lost = deviations(W, reading.before) ** 2 / (np.vecdot(rest, rest).real / z.shape[1])
        leaks *= np.maximum(lost / lost[:, None], 1)
        leaks[:, (lost > MOSTLY) & _is_noise(rest)] = 1
    return W, leaks


def _first_success(y: NDArray, threads: int) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Samples of y, the matrix that demixes them, its leaks, and the samples that were tried first.
    A wrong reading can be very sure of itself, so it counts only if those before it have failed."""
    first = None
    for reading in screening.readings(y):
        found = (reading.z, *_fitted(reading, threads))
        reliable, first = from_leaks(found[2]) > RELIABLE, first or found
        if reliable.all() or (len(y) > FEW and reliable.any()):
            return *found, first[0]
    assert first
    return *first, first[0]


def _among_many(reliability: NDArray) -> NDArray:
    """Standard errors tell of one maximum, of independent sources. Over a background of many
    unclear ones, as in an EEG, there are other maxima, and the errors are larger."""
    if len(reliability) <= FEW or reliability.min() > RELIABLE:
        return reliability
    leaks = partners(reliability)
    return 1 / np.sqrt(1 + np.clip(UNDERSTATED * leaks, leaks, np.maximum(leaks, 1)))


def _reconciled(
    z: NDArray, change: NDArray, leaks: NDArray, trusted: NDArray, threads: int
) -> tuple[NDArray, NDArray]:
    """The likelihood's change and its reliabilities, or as much of correlation matching's result
    as is better."""
    before, unchanged = traps.thinned(z, traps.CHECKED), (np.eye(len(z)), trusted)
    # Slow waves have too few independent values for the likelihood, which can then go astray.
    failed = from_leaks(leaks).min() < RELIABLE
    if trusted.min() > RELIABLE and (failed or traps.is_clearer(before, change @ before)):
        return unchanged
    kept = _overruled(change, trusted) & (not traps.is_clearer(change @ before, before))
    if kept.all():
        return unchanged
    if kept.any():
        free = ~np.outer(kept, kept) | np.eye(len(z), dtype=bool)
        change, leaks = _climbed(z, np.eye(len(z)), threads, free)
        leaks *= free
        stuck = traps.trapped(_through(change, z))
        leaks[np.ix_(stuck, stuck)] = 1
    return change, _among_many(from_leaks(leaks))


def _sharpness(y: NDArray) -> float:
    return abs(gaussian.kurtosis(traps.thinned(y))).sum()


def _sharpest(y: NDArray) -> tuple[NDArray, NDArray]:
    """y, through a matched filter unless that blurs its sources, and a matrix that demixes it.
    Shaped pulses swell at each symbol, which hides their light tails until they are matched."""
    W = traps.by_kurtosis(y)
    for form in screening.matched(y):
        other, best = traps.by_kurtosis(form), max(_sharpness(y), _sharpness(_through(W, y)))
        if _sharpness(_through(other, form)) > BLURRED * best:
            return form, other
    return y, W


def _by_values(outputs: NDArray, sure: NDArray, threads: int) -> tuple[NDArray, NDArray] | None:
    """A matrix that demixes the outputs by their distributions alone, and its leaks, if that
    shows them to be mixtures still, or settles one that the fit so far is not `sure` of.

    Where sources leave a band empty, as radio signals and slow waves do, spectra and innovations
    tell of the sensor noise in it, and with great assurance. The values hold little of that noise.
    """
    y, start = _sharpest(outputs)
    if gaussian.in_values(_through(start, y)).all():
        return None
    W, leaks = _climbed_past_traps(y, start, threads, memory=False)
    if traps.is_clearer(y, found := _through(W, y)):
        return None
    plain = gaussian.in_values(found)
    leaks[np.outer(plain, plain)] = 1
    np.fill_diagonal(leaks, 0)
    shares, clear = abs(W * y.std(1)) ** 2, from_leaks(leaks) > RELIABLE
    moved = shares.sum(1) / shares.max(1) - 1 > DISAGREEMENT**2 * leaks.sum(1)
    # Heavy tails also come of sources that swell together, so they need more to show for it.
    excess = gaussian.kurtosis(found)
    gain = abs(excess).sum() / abs(gaussian.kurtosis(y)).sum()
    witness = clear & ~plain & ((excess < 0) | (gain > SHARPER and not plain.any()))
    if gain < BLURRED or not (witness & (moved | ~sure[shares.argmax(1)])).any():
        return None
    if (~clear).sum() > 1:
        change, leaks[np.ix_(~clear, ~clear)] = _climbed(
            _through(W[~clear], outputs), np.eye(sum(~clear)), threads
        )
        W[~clear] = change @ W[~clear]
    return W, leaks


def _confirmed(
    z: NDArray, change: NDArray, reliability: NDArray, trusted: NDArray, threads: int
) -> tuple[NDArray, NDArray]:
    """The change and its reliabilities, mended where sensor noise has misled the fit."""
    change, reliability = change.astype(np.result_type(z, float)), reliability.copy()
    excess, shares = gaussian.kurtosis(_through(change, traps.thinned(z))), abs(change) ** 2
    matched = (shares > SAME * shares.sum(1, keepdims=True)) @ (trusted > RELIABLE)
    # Some light tails are always found in many outputs, and an EEG's sources are not independent.
    if len(z) > FEW and (np.median(excess) > 0 or excess.max() > EVENTS):
        return change, reliability
    doubted = ~(matched & (excess > HEAVY))
    sure = reliability[doubted] > RELIABLE
    if doubted.sum() > 1 and (found := _by_values(_through(change[doubted], z), sure, threads)):
        change[doubted] = found[0] @ change[doubted]
        reliability[doubted] = _among_many(from_leaks(found[1]))
    if len(z) <= FEW and (~matched).sum() > 1:
        most = from_leaks(1.0 * gaussian.alike(_through(change[~matched], z)))
        reliability[~matched] = np.minimum(reliability[~matched], most)
    return change, reliability


def _change(y: NDArray, trusted: NDArray, by_power: bool, threads: int) -> tuple[NDArray, NDArray]:
    """What to do to the outputs y of correlation matching, and the reliabilities after it."""
    z, change, leaks, first = _first_success(y, threads)
    found = _reconciled(z, change, leaks, trusted, threads)
    fewest = min(traps.CHECKED, y.shape[1] / 4)  # a few events show no distribution
    ample = [each for each in (z, first) if each.shape[1] >= fewest]
    return _confirmed(ample[0], *found, trusted, threads) if ample and not by_power else found


def _beyond_chance(W: NDArray, x: NDArray, reliability: NDArray) -> NDArray:
    """x is unscreened, since the model would not survive the joins."""
    if not ((reliability > RELIABLE) & (reliability < BEYOND_CHANCE)).any():
        return reliability
    return np.minimum(reliability, from_leaks(1.0 * null_model.unrefuted(W @ x.T)))


def _is_pure(y: NDArray) -> NDArray:
    """Which outputs are bare tones or trends. They have no innovation to take a likelihood of."""
    at, around = standardised(y[:, 1:-1]), standardised(y[:, :-2] + y[:, 2:])
    return (around - at * np.vecdot(at, around)[:, None] / at.shape[1]).var(1) < PURE


def refined(start: Sources, by_power: bool, read: Callable[[], NDArray], threads: int) -> Sources:
    """`read` gives the recording, or enough of it. A start that was found `by_power` alone is not
    misled by sensor noise."""
    finished = start.reliability > FINISHED
    if finished.all() and by_power:
        return start
    x = read()
    rest = ~finished
    if finished.any():
        rest[finished] = ~_is_pure(start.components[finished] @ (x[:CHUNK] - start.mean).T)
    if rest.sum() < 2:
        return start
    y, overall = screening.outputs(start.components[rest], x), covariance(x.T, start.components)
    few = x if len(rest) <= FEW else None
    del x  # an excerpt is twice the size of y
    change, reliability = np.eye(len(rest), dtype=overall.dtype), start.reliability.copy()
    change[np.ix_(rest, rest)], reliability[rest] = _change(y, reliability[rest], by_power, threads)
    W, A = change @ start.components, start.mixing @ np.linalg.inv(change)
    if few is not None:
        reliability = _beyond_chance(W, few, reliability)
    W, A, order = conventional(W, A, deviations(change, overall))
    dtype = start.components.dtype
    return start._replace(
        components=W.astype(dtype), mixing=A.astype(dtype), reliability=reliability[order]
    )
