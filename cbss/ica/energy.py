"""Each source's energy, its negative log-density, fitted to the source by score matching.

The energy is a non-negative sum of the terms in csrc/scores/scores.h. They draw on the distribution
of the source and of its innovation, and on how the innovation's power changes; the predictor
behind the innovation draws on the spectrum.
"""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._support.kernels import kernels
from .moments import pieces

STRETCH = 512  # the longest block of a term
FITTED_VALUES, FEWEST_STRETCHES, MOST_STRETCHES = 2**17, 4, 32
WHITE_SHARE = 0.01  # is added to what may leak in, so that no band counts for nothing
LEAST_SQUARE = 1e-3  # the weight of the Gaussian term, which bounds the gain
NOISE_FLOOR = 1e-5  # of a source's power; single precision could not whiten deeper
HUGE = 1e6  # a mean energy from which the squares of scores may overflow
PENALTY = 4.0  # on a weight, in samples; it keeps chance from being fitted


class Scores(NamedTuple):
    values: NDArray  # (sources, samples)
    energy: float
    slopes: NDArray  # (sources, 2): along a change of the source, and of its innovation


class Energy(NamedTuple):
    taps: NDArray  # (sources, TAPS); they give an innovation of unit power
    weights: NDArray  # (sources, TERMS)
    passed: NDArray  # [i, k] is the power of source k through the taps of source i

    def scores(self, y: NDArray, out: NDArray, pool: Executor | None, parts: int) -> Scores:
        """Writes to `out`. With a pool, the sources are shared out in so many parts."""
        facts, build = np.empty((len(y), _core.SCORE_FACTS)), kernels(y.dtype)

        def fill(rows: slice) -> None:
            build.scores(y[rows], self.taps[rows], self.weights[rows], out[rows], facts[rows])

        if pool is None:
            fill(slice(None))
        else:
            edges = np.unique(np.linspace(0, len(y), parts + 1).astype(int))
            list(pool.map(fill, map(slice, edges[:-1], edges[1:])))
        return Scores(out, facts[:, 0].sum(), facts[:, 1:])

    def curvature(self, scores: Scores) -> NDArray:
        """[i, k] is that of source i's energy along source k, if they are independent."""
        return scores.slopes[:, :1] + scores.slopes[:, 1:] * self.passed


def _autocorrelation_matrices(y: NDArray) -> NDArray:
    """Toeplitz, (sources, TAPS, TAPS). The ends are tapered, or they would hide the weak bands."""
    count, edge = y.shape[1], min(y.shape[1] // 8, STRETCH // 4)
    lags, ramp = np.arange(_core.TAPS), np.sin(np.linspace(0, np.pi / 2, edge)) ** 2

    def autocorrelations(some: NDArray) -> NDArray:
        tapered = some.astype(np.result_type(y, float))
        tapered[:, :edge] *= ramp
        tapered[:, count - edge :] *= ramp[::-1]
        return np.transpose([np.vecdot(tapered[:, : count - k], tapered[:, k:]) for k in lags])

    r = np.vstack([autocorrelations(y[rows]) for rows in pieces(*y.shape)])
    r /= r[:, :1].real
    r[:, 0] += NOISE_FLOOR
    apart: NDArray = lags[:, None] - lags
    R = r[:, np.abs(apart).astype(int)]
    return np.where(apart >= 0, R, R.conj())


def _predictors(R: NDArray) -> tuple[NDArray, NDArray]:
    """The taps of each source, and the power of every source through them."""
    taps = np.linalg.inv(R)[..., 0]
    taps /= np.sqrt(taps[:, :1].real)
    outer = taps.conj()[:, :, None] * taps[:, None]
    return taps, (outer.reshape(len(R), -1) @ R.reshape(len(R), -1).T).real


def innovations(y: NDArray) -> NDArray:
    """What each source's own past does not predict of it."""
    taps = _predictors(_autocorrelation_matrices(y))[0]
    return np.array([np.convolve(*each, "valid") for each in zip(y, taps, strict=True)])


def _stretches(y: NDArray) -> NDArray:
    """Enough of y to fit a few weights to, from all over the recording."""
    count = int(np.clip(FITTED_VALUES // (len(y) * STRETCH), FEWEST_STRETCHES, MOST_STRETCHES))
    available = y.shape[1] // STRETCH
    if available <= count:
        return y
    whole = y[:, : available * STRETCH].reshape(len(y), available, STRETCH)
    return whole[:, np.linspace(0, available - 1, count).astype(int)].reshape(len(y), -1)


def _matched_weights(products: NDArray, curvatures: NDArray, samples: int) -> NDArray:
    """Minimises w' products w / 2 - w' curvatures over w >= 0."""
    from scipy.optimize import nnls

    sizes = np.sqrt(products.diagonal() + np.finfo(np.float32).eps ** 2 * products[0, 0])
    ridged = products / sizes / sizes[:, None] + PENALTY / samples * np.eye(len(sizes))
    factor = np.linalg.cholesky(ridged)
    return nnls(factor.T, np.linalg.solve(factor, curvatures / sizes))[0] / sizes


def fit_energy(y: NDArray, memory: bool = True) -> Energy:
    """y is (sources, samples) in single precision, with unit power.

    The score is matched to the true one where errors matter: under the spectrum of the other
    sources, which is that of what can leak in. Without `memory`, only the values count.
    """
    from scipy import fft

    n, build = len(y), kernels(y.dtype)
    white = np.broadcast_to(np.eye(_core.TAPS), (n, _core.TAPS, _core.TAPS))
    taps, passed = _predictors(_autocorrelation_matrices(y) if memory else white)
    sample = _stretches(y)
    count, transform = sample.shape[1], fft.fft if y.dtype.kind == "c" else fft.rfft
    spectra = 1 / abs(transform(taps, count)) ** 2
    spectra /= spectra.mean(1, keepdims=True)
    others = (spectra.sum(0) - spectra) / (n - 1) + WHITE_SHARE
    others_passed = (passed.sum(1) - passed.diagonal()) / (n - 1)
    others_passed += WHITE_SHARE * (abs(taps) ** 2).sum(1)

    taps, each_term = taps.astype(y.dtype), np.eye(_core.TERMS, dtype=np.float32)
    each_term = each_term[: None if memory else _core.SHAPES]
    terms = np.empty((len(each_term), count), y.dtype)
    facts = np.empty((len(each_term), _core.SCORE_FACTS))
    weights = np.zeros((n, _core.TERMS), np.float32)
    for i in range(n):
        build.scores(sample[i : i + 1], taps[i : i + 1], each_term, terms, facts)
        # Where stretches join, a tone's innovation is far beyond what its high powers can model.
        wild = facts[:, 0] > HUGE
        terms[wild], facts[wild] = 0, 0
        weighted = transform(terms)
        weighted *= np.sqrt(others[i] / (count * len(others[i])), dtype=np.float32)
        weighted = weighted.view(np.float32)
        curvatures = facts[:, 1] * (1 + WHITE_SHARE) + facts[:, 2] * others_passed[i]
        found = _matched_weights((weighted @ weighted.T).astype(float), curvatures, count)
        found[0] += LEAST_SQUARE
        # Scaled so that unit power is a stationary point.
        weights[i, : len(found)] = found * count / (found @ (terms @ sample[i].conj()).real)
    return Energy(taps, weights, passed)
