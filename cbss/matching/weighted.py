"""Joint diagonalisation by weighted least squares, over one or more views of a recording."""

import numpy as np
from numpy.typing import NDArray

from .regression import Pairs, Regression, chance_contrast
from .separability import variances
from .stack import Diagonalization, adjoint

EVIDENCE = 20.0  # the F ratio at which half of a constant is kept
SETTLED = 1.0  # in standard errors
LONGEST_STEP = 0.9
ROUNDING = 1e-12
TOLERANCE = 0.1
CAUTIONS = (1.0, 0.3, 0.03)  # one for each of the first steps
LEAST_VOTE = 1e-3  # so that a pair which no view tells apart is still decorrelated
SADDLE = 4.0  # in standard deviations of chance
MOST_TURNS = 3  # out of saddles; a pair that fits no model would turn for ever
MOMENTUM = 0.5  # with several views, where chance in the contrasts makes every step too short
LARGEST_ERROR = 0.5  # the standard error of a pair that cannot be told apart
RIDGE = 1e-9  # keeps the step of such a pair finite


def _joint_step(regressions: list[Regression], found: list[Pairs]) -> tuple[NDArray, NDArray]:
    """The errors of W, and squared sizes of them in standard errors.

    For each pair, a view counts by how well the model fits it, and by the share of its contrast
    that is beyond chance. So lags, slow waves and each frame length vote only where they inform.
    """
    if len(found) == 1:
        count, pairs = regressions[0].count, found[0]
        return pairs.slopes, count * pairs.explained / (pairs.residual + ROUNDING**2 * count)
    E, _, residual, contrast, curvature, coupling = map(np.array, zip(*found))
    counts, least = np.array([(r.frames, r.least_error) for r in regressions]).T[..., None, None]
    chance = chance_contrast(np.maximum(residual, least))
    # Far less contrast than chance would give is the mark of a saddle, and informs too.
    votes = LEAST_VOTE + (1 - np.minimum(chance, contrast) / np.maximum(chance, contrast)) ** 2
    weights = votes * counts / np.maximum(residual, least)
    gradient = (weights * (curvature * E + coupling * adjoint(E))).sum(0)
    own, shared = (1 + RIDGE) * (weights * curvature).sum(0), (weights * coupling).sum(0)
    determinant = own * own.T - shared**2
    step = (own.T * gradient - shared * adjoint(gradient)) / np.where(
        determinant > 0, determinant, np.inf
    )
    # Among thousands of pairs, some always wander. So a source's pairs are judged together.
    errors = np.minimum(variances(regressions, found), LARGEST_ERROR**2)
    return step, (abs(step) ** 2 / errors).mean(1)


def _stepped(W: NDArray, step: NDArray) -> NDArray:
    return W - (step / np.maximum(abs(step).sum(1, keepdims=True) / LONGEST_STEP, 1)) @ W


def cautious_steps(regressions: list[Regression], W: NDArray) -> NDArray:
    """The first few, in which no frame can rule by silencing an output."""
    for caution in CAUTIONS:
        found = [regression.at(W, 0, caution) for regression in regressions]
        W = _stepped(W, _joint_step(regressions, found)[0])
    return W


def _saddles(regressions: list[Regression], found: list[Pairs]) -> NDArray:
    """Which pairs rest halfway between two sources, where the slopes vanish too. What should be
    their contrast is then in M_ij, so it is less than even chance would give."""
    score = np.zeros(found[0].contrast.shape)
    for regression, pairs in zip(regressions, found):
        alike = chance_contrast(pairs.residual) / (2 if pairs.slopes.dtype.kind == "c" else 1)
        least = regression.least_error + ROUNDING
        score += (
            np.sqrt(regression.count) / 2 * np.log((alike + least) / (abs(pairs.contrast) + least))
        )
    saddles = (score > SADDLE) | regressions[0].degenerate(found[0])
    for regression, pairs in zip(regressions, found):
        if regression.view.notched:
            saddles &= pairs.contrast < 1
    return np.triu(saddles)


def _turned(W: NDArray, saddles: NDArray, found: Pairs) -> NDArray:
    """Turns each of these pairs by 45 degrees, as far as they share no output."""
    W, free = W.copy(), np.ones(len(W), bool)
    for i, j in np.argwhere(saddles):
        if free[i] and free[j] and found.curvature[i, j] * found.curvature[j, i] > 0:
            alike = W[j] * (found.curvature[j, i] / found.curvature[i, j]) ** 0.25
            W[i], W[j] = (W[i] + alike) / np.sqrt(2), (W[i] - alike) / np.sqrt(2)
            free[[i, j]] = False
    return W


def solve(
    regressions: list[Regression], start: NDArray, tolerance: float, max_iterations: int
) -> tuple[Diagonalization, list[Pairs]]:
    """Once the steps have settled, the frames are reviewed and a constant joins the regressions.
    It has converged when no step is above `tolerance` standard errors, or above rounding."""
    W, n, review, turns = start, len(start), True, 0
    momentum, step = MOMENTUM * (len(regressions) > 1), np.zeros((n, n))
    evidence, damping, previous, costs = 0.0, np.ones((n, n)), np.zeros((n, n)), []
    while True:
        found = [regression.at(W, evidence, review=review) for regression in regressions]
        E, sizes = _joint_step(regressions, found)
        costs.append((found[0].explained + found[0].residual).sum() / max(1, n * (n - 1)))
        distance, review = np.sqrt(sizes.max()), False
        if evidence == 0 and regressions[0].covariances and distance <= max(SETTLED, tolerance):
            costs.pop()
            damping, review = np.ones((n, n)), True
            if turns < MOST_TURNS and (saddles := _saddles(regressions, found)).any():
                W, turns = _turned(W, saddles, found[0]), turns + 1
            else:
                evidence = EVIDENCE
            continue
        if distance <= tolerance or len(costs) > max_iterations:
            converged = bool(distance <= tolerance)
            return Diagonalization(W, converged, len(costs) - 1, np.array(costs)), found
        # An entry whose step turns back has overshot.
        turned = (E * previous.conj()).real < 0
        damping = np.where(turned, 0.7 * damping, np.minimum(1.3 * damping, 1))
        step = damping * E + momentum * step * ~turned
        previous, W = E, _stepped(W, step)
