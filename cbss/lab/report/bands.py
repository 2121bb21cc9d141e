"""Confidence limits that hold for any law and any number of trials."""

import numpy as np
from numpy.typing import NDArray

# Shares of a fortune that are staked on each trial, and the shares of the risk that each takes.
# Large stakes are best where a few rare trials may carry the mean, and small ones where many do.
STAKES = np.array([0.97, 0.8, *0.5 ** np.arange(1, 13)])
RISKS = np.array([0.3, 0.1, *[0.05] * 12])


def least_mean(mean: NDArray, square: NDArray, trials: int, risk: float) -> NDArray:
    """For values that are not negative, from the means of them and of their squares.

    If the true mean is 1 / u, then the product of 1 + stake (u X - 1) has the expectation 1, so it
    exceeds 1 / risk no more often than `risk`. Each logarithm is at least stake v - loss v^2
    for v = u X - 1 (Fan, Grama and Liu, "Exponential inequalities for martingales with
    applications"). That is a quadratic in u, whose smaller root is the limit.
    """
    best = np.zeros(np.shape(mean))
    for stake, share in zip(STAKES, RISKS):
        loss = -np.log1p(-stake) - stake
        linear = (stake + 2 * loss) * mean
        constant = stake + loss - np.log(risk * share) / trials
        discriminant = linear**2 - 4 * loss * square * constant
        limit = (linear + np.sqrt(np.maximum(discriminant, 0))) / (2 * constant)
        best = np.maximum(best, np.where(discriminant > 0, limit, 0))
    return best


def of_mean(
    mean: NDArray, square: NDArray, most: NDArray | float, trials: int, confidence: float
) -> tuple[NDArray, NDArray]:
    """For values from 0 to `most`."""
    risk, mirrored = (1 - confidence) / 2, most * most - 2 * most * mean + square
    return least_mean(mean, square, trials, risk), most - least_mean(
        most - mean, mirrored, trials, risk
    )


def of_share(share: NDArray, trials: int, confidence: float) -> tuple[NDArray, NDArray]:
    """Clopper and Pearson's."""
    from scipy.special import betaincinv

    def least(count: NDArray) -> NDArray:
        limit = betaincinv(np.maximum(count, 1), trials - count + 1, (1 - confidence) / 2)
        return np.where(count > 0, limit, 0)

    count = np.rint(share * trials)
    return least(count), 1 - least(trials - count)


def ranks(q: float, trials: int, confidence: float) -> tuple[int, int]:
    """Of the two trials, counted from 1, between which the quantile lies. 0 and trials + 1 stand
    for the ends of the range."""
    from scipy.stats import binom

    low, high = binom.interval(confidence, trials, q)
    return int(low), int(high) + 1
