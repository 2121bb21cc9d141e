"""The step of OnlineICA. csrc/recursions/ica/newton.h derives it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import arithmetic as op
from ..arithmetic import larger, smaller, when
from ..front import DEEPEST_CUT, RANGE
from ..review import attention_at
from .state import CUBIC_POWER, CUBIC_Y, POWER, SOFT_POWER, SOFT_SLOPE, SOFT_Y, SQUARE_RE, State

MOST_KAPPA, MOST_HASTE, MOST_RISE, MOST_CONTRAST = 100, 64, 4, 4
FAINT = 1e-6
CHANCE_KAPPA, CHANCE_AGE = 8, 256
CUBIC_UP_TO = 1.1  # times a Gaussian's fourth moment
LONGEST_STEP = 0.9
MOST_RATE = 0.5
BRISK_MEMORY, BRISK_CHANNELS = 64, 4
BRISK_UP_TO = 1.25
SURE_AGE, SURE_CHANNELS = 512, 4
EMPHASIS_UP_TO = 0.5


class Step(NamedTuple):
    moves: NDArray  # the trials that take this step
    young: NDArray  # those in which it ends a pass over the reservoir
    rate: NDArray  # 1 for a pass
    mean_rate: NDArray  # of the running means and the gains
    share: NDArray  # turns the sums into means


def is_brisk(s: State) -> NDArray:
    """The trials that step twice as often, to keep up with a short memory."""
    wanted = (s.memory < BRISK_MEMORY) & ~s.young & (len(s.B) <= BRISK_CHANNELS)
    mean = s.moments
    fourth = op.total([mean[CUBIC_Y], *(mean[SQUARE_RE:] * mean[SQUARE_RE:])])
    return wanted & (op.total(fourth - BRISK_UP_TO * (mean[POWER] * mean[POWER])) < 0)


def follow_outputs(s: State, step: Step) -> NDArray:
    """Adds the sums to the running means. Returns the gains that keep the outputs at unit power."""
    rate = step.mean_rate
    level = 1 + rate * (step.share * s.moment_sums[POWER] - 1)
    gain = 1 / np.sqrt(larger(level, 1 / (MOST_RISE * MOST_RISE)))
    s.moments += rate * (step.share * s.moment_sums - s.moments)
    s.correlations += rate * (step.share * gain * gain[:, None] * s.yy - s.correlations)
    s.slopes += rate * (step.share * s.slope_sums - s.slopes)
    return gain


def emphasis(s: State, sub_gaussian: NDArray, kappa: NDArray) -> NDArray:
    """How many times more f counts, so that noise does not force the outputs to decorrelate."""
    sure = sub_gaussian & ~s.young & (s.predictor.redundancy == 1)
    pace = min(kappa.dtype.type(SURE_CHANNELS) / len(s.B), 1)
    shown = kappa * (pace * s.guard.age - SURE_AGE)
    return larger(when(sure, smaller(shown, EMPHASIS_UP_TO / larger(kappa, FAINT))), 1)


def fit_score(s: State) -> tuple[NDArray, NDArray, NDArray]:
    """m, boost and kappa of each output's psi = y + boost (f - m y)."""
    mean, variance = s.moments, larger(s.moments[POWER], FAINT)
    fy = np.where(s.cubic, mean[CUBIC_Y], mean[SOFT_Y])
    ff = np.where(s.cubic, mean[CUBIC_POWER], mean[SOFT_POWER])
    m = fy / variance
    tau = np.where(s.cubic, (1 + 2 // op.parts(s.B)) * mean[POWER], mean[SOFT_SLOPE]) - m

    shared = when(~np.eye(len(s.B), dtype=bool)[..., None], op.power(s.correlations)).max(0)
    doubt = 1 / MOST_KAPPA + MOST_KAPPA * shared * (shared * shared)
    spread = larger(ff - m * fy, 0) / variance
    stress = emphasis(s, s.cubic & (tau > 0), tau * tau / (spread + FAINT))
    gamma = spread / stress + doubt * (tau * tau) + FAINT
    return m, tau / gamma, tau / gamma * tau


def find_gradient(s: State, step: Step, gain: NDArray) -> tuple[NDArray, NDArray]:
    """G_ik = E[psi_i y_k*], and its slope in E_ik."""
    flattest = 1 + CHANCE_KAPPA / (s.guard.age / s.predictor.redundancy + CHANCE_AGE)
    m, boost, kappa = (column[:, None] for column in fit_score(s))
    least = np.where(s.cubic[:, None], kappa, larger(step.rate, 1 / MOST_HASTE) * kappa)
    G = step.share * gain * gain[:, None] * ((1 - boost * m) * s.yy + boost * s.fy)
    found = boost * (1 / larger(s.moments[POWER], FAINT) * s.slopes - m)
    return G, flattest + smaller(larger(found, least), kappa)


def add_innovations(s: State, step: Step, G: NDArray, curvature: NDArray) -> None:
    """Adds what the innovations measure to each entry, by its information."""
    gathered = step.moves & (s.innovation_sums[SOFT_SLOPE, 0] > 0)
    if not gathered.any():
        return
    mean, gain, rate = s.innovation_moments, s.innovation_gains, when(gathered, step.rate)
    novelty = when(gathered & (mean[SOFT_SLOPE, 0] > 0), 1 - 1 / s.predictor.redundancy)
    mean += rate * (step.share * s.innovation_sums - mean)
    excess = mean[SOFT_Y] - mean[SOFT_SLOPE] * mean[POWER]
    noise = mean[SOFT_POWER] - mean[SOFT_SLOPE] * (mean[SOFT_Y] + excess)
    pull = novelty * excess / (larger(noise, 0) + FAINT)

    ratio = (1 / gain) * gain[:, None]
    held = smaller(larger(ratio, 1 / MOST_CONTRAST), MOST_CONTRAST)
    weight = held * held
    G += (step.share * pull * weight / ratio) * op.adjoint(s.ge)
    curvature += weight * (pull * excess)

    level = 1 + rate * (step.share * s.innovation_sums[POWER] - 1)
    s.innovation_gains = smaller(gain / np.sqrt(larger(level, FAINT)), DEEPEST_CUT)


def solve_pairs(rate: NDArray, G: NDArray, curvature: NDArray) -> NDArray:
    other = op.transposed(curvature)
    E = (rate / (curvature * other - 1)) * (other * G - op.adjoint(G))
    op.diagonal(E)[:] = 0
    return E


def bound_step(E: NDArray) -> NDArray:
    """Shortens each row to 1/2, then the whole to a norm under 0.9, so I - E is invertible."""
    E = (1 / np.sqrt(larger(4 * op.energy(op.transposed(E)), 1)))[:, None] * E
    norm = np.sqrt(np.sqrt(op.energy(op.by_columns(op.product(E, op.adjoint(E))))))
    return (LONGEST_STEP / larger(norm, LONGEST_STEP)) * E


def take_step(B: NDArray, young: NDArray, gain: NDArray, E: NDArray) -> None:
    """B <- diag(keep) (I - E) diag(gain) B, where `keep` takes back the power that E adds."""
    power = op.total([np.ones_like(gain), *op.power(op.transposed(E))])
    keep = np.where(young, 1, 1 / np.sqrt(power))
    E = (-gain * keep[:, None]) * E
    op.diagonal(E)[:] = gain * keep
    B[:] = op.product(E, B)


def choose_nonlinearities(s: State, step: Step, gain: NDArray) -> None:
    mean, limit = s.moments, gain.dtype.type(CUBIC_UP_TO) * op.gaussian_fourth_moment(s.B.dtype)
    s.cubic = np.where(step.moves, mean[CUBIC_Y] < limit * (mean[POWER] * mean[POWER]), s.cubic)
    mean[SQUARE_RE:] *= np.where(step.young, gain * gain, 1)


def level_trust(s: State, share: NDArray) -> NDArray:
    """Sub-Gaussian outputs are loud all at once only when the level has just risen."""
    least = smaller(when(s.cubic, s.moment_sums[POWER]).min(0), RANGE)
    return attention_at(1 / larger(share * least, 1))


def move(s: State, due: NDArray) -> None:
    """The step, in the trials where it is due. A pass needs more samples than channels."""
    eps = np.finfo(s.B.dtype).eps
    moves = due & np.where(s.young, s.weight > len(s.B) + 1, s.weight > eps * eps)
    share = 1 / np.where(moves, s.weight, 1)
    rate = when(moves, np.where(s.young, 1, smaller(s.weight, MOST_RATE) * level_trust(s, share)))
    mean_rate = np.where(is_brisk(s), smaller(rate, MOST_RATE / 2), rate)
    step = Step(moves, s.young, rate, mean_rate, share)

    gain = follow_outputs(s, step)
    G, curvature = find_gradient(s, step, gain)
    add_innovations(s, step, G, curvature)
    take_step(s.B, s.young, gain, bound_step(solve_pairs(rate, G, curvature)))
    choose_nonlinearities(s, step, gain)
    for sums in s.yy, s.fy, s.ge, s.slope_sums, s.moment_sums, s.innovation_sums, s.weight:
        sums[..., due] = 0
