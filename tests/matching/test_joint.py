"""The solvers of correlation matching, on matrices."""

import numpy as np
import pytest
from support import HARD, mild_mixture

import cbss
from cbss.matching.descent import demixing_slope, mixing_slope
from cbss.papers.speech_like import speech_like

BOTH = pytest.mark.parametrize("dtype", ["float64", "complex128"])


def exact_set(A, count=12, low=0.1):
    powers = np.random.default_rng(0).uniform(low, 2, (count, 1, A.shape[1]))
    return (A * powers) @ A.conj().T


@pytest.fixture(scope="module")
def frames():
    return cbss.frame_correlations(speech_like(12_000, 2) @ HARD.T, 1500)


@BOTH
@pytest.mark.parametrize("slope", [mixing_slope, demixing_slope])
def test_gradients_against_finite_differences(slope, dtype):
    R, X, dX = (
        exact_set(mild_mixture(3, dtype)),
        mild_mixture(3, dtype, 1),
        mild_mixture(3, dtype, 2),
    )
    powers, dp = np.random.default_rng(1).uniform(size=(2, 12, 3))
    at = slope(R, X, powers)
    for h, k in (1e-6, 0), (0, 1e-6):
        rise = (
            slope(R, X + h * dX, powers + k * dp).cost - slope(R, X - h * dX, powers - k * dp).cost
        )
        assert rise / 2 == pytest.approx(
            h * np.vdot(at.matrix, dX).real + k * np.vdot(at.powers, dp)
        )


@BOTH
@pytest.mark.parametrize("estimate", ["mixing", "demixing"])
@pytest.mark.parametrize("constraint", ["orthogonal", "unit-diagonal"])
def test_descent_recovers_an_exact_mixture(estimate, constraint, dtype):
    A = mild_mixture(3, dtype)
    match = cbss.match_correlations(1e-20 * exact_set(A), estimate, constraint)
    assert match.converged
    assert (np.diff(match.costs) < 0).all()
    assert cbss.separation_index(match.demixing @ A) < 1e-10
    np.testing.assert_allclose(match.demixing @ match.mixing, np.eye(3), atol=1e-9)
    if constraint == "unit-diagonal":
        np.testing.assert_allclose(getattr(match, estimate).diagonal(), 1)


def test_jacobi_line_search_and_a_small_rate_find_one_optimum(frames):
    jacobi = cbss.joint_diagonalize(frames, "orthogonal")
    for rate in None, 0.005:
        match = cbss.match_correlations(frames, rate=rate)
        assert match.costs[-1] == pytest.approx(jacobi.costs[-1])
        assert cbss.separation_index(jacobi.demixing @ match.mixing) < 1e-10


@pytest.mark.parametrize("constraint", ["orthogonal", "unit-diagonal"])
def test_a_large_rate_is_reported(frames, constraint):
    with pytest.raises(cbss.DivergenceError, match="smaller rate"):
        cbss.match_correlations(frames, constraint=constraint, rate=0.3)


def test_two_frames():
    first, second = exact_set(HARD, 2)
    assert cbss.separation_index(cbss.match_two_frames(first, second).demixing @ HARD) < 1e-20
    with pytest.raises(ValueError, match="told apart"):
        cbss.match_two_frames(first, 3 * first)


@BOTH
@pytest.mark.parametrize("criterion", ["weighted", "orthogonal"])
@pytest.mark.parametrize("n", [2, 5, 20])
@pytest.mark.parametrize("scale", [1, 1e-200])
def test_exact_sets_are_diagonalised(criterion, n, dtype, scale, instruction_set):
    A = mild_mixture(n, dtype)
    result = cbss.joint_diagonalize(scale * exact_set(A), criterion)
    assert result.converged
    assert len(result.costs) == result.iterations + 1
    assert result.costs[-1] < 1e-16 * result.costs[0]
    assert cbss.separation_index(result.demixing @ A) < 1e-16


def test_indefinite_matrices():
    A = mild_mixture(6)
    assert cbss.separation_index(cbss.joint_diagonalize(exact_set(A, low=-2)).demixing @ A) < 1e-16
    Q = np.linalg.qr(A)[0]
    W = cbss.joint_diagonalize(exact_set(Q, low=-2), "orthogonal").demixing
    np.testing.assert_allclose(W @ W.T, np.eye(6), atol=1e-12)
    assert cbss.separation_index(W @ Q) < 1e-16


def test_weighted_absorbs_stationary_noise_and_silence():
    A, colour = mild_mixture(4), mild_mixture(4, seed=9)
    R = np.concatenate([exact_set(A, 50) + 0.3 * colour @ colour.T, np.zeros((5, 4, 4))])
    assert cbss.separation_index(cbss.joint_diagonalize(R).demixing @ A) < 1e-10
    assert cbss.separation_index(cbss.joint_diagonalize(R, "orthogonal").demixing @ A) > 1e-4


@pytest.mark.parametrize("criterion", ["weighted", "orthogonal"])
def test_a_start_and_a_limit(frames, criterion):
    done = cbss.joint_diagonalize(frames, criterion)
    assert cbss.joint_diagonalize(frames, criterion, start=done.demixing).iterations <= 1
    with pytest.warns(cbss.ConvergenceWarning, match="0 iterations"):
        assert not cbss.joint_diagonalize(frames, criterion, max_iterations=0).converged


@pytest.mark.parametrize(
    ("matrices", "cause"),
    [
        (np.eye(3), "must be"),
        (np.zeros((2, 2, 2)), "zero"),
        (np.ones((2, 2, 2)), "rank 1"),
        ([[[np.nan] * 2] * 2], "NaN"),
    ],
)
def test_bad_matrices_are_named(matrices, cause):
    with pytest.raises(ValueError, match=cause):
        cbss.joint_diagonalize(matrices)


def test_rotations_of_matrices_that_lack_full_rank():
    A = np.random.default_rng(0).normal(size=(4, 3))
    result = cbss.joint_diagonalize(A @ exact_set(np.eye(3)) @ A.T, "orthogonal")
    assert cbss.separation_index(result.demixing @ A) < 1e-12
