import itertools

import numpy as np
import pytest

import cbss

INDICES = [cbss.separation_index, cbss.amari_index, cbss.md_index]


@pytest.mark.parametrize(
    ("C", "expected"),
    [([[1, 0], [1, 0]], 0.5), (np.ones((3, 3)), 6), ([[1, 0.1], [0, 2]], (0.01 + 0.0025) / 2)],
)
def test_separation_index_by_hand(C, expected):
    assert cbss.separation_index(C) == pytest.approx(expected)


def test_amari_index_by_hand():
    assert cbss.amari_index([[1, 0.5], [0, -2]]) == pytest.approx((0.5 + 0.25) / 4)
    assert cbss.amari_index(np.ones((4, 4))) == 1


def test_md_index_against_a_search_over_permutations():
    for C in np.random.default_rng(0).normal(size=(20, 4, 4)):
        distances = []
        for order in itertools.permutations(range(4)):
            rows = C[list(order)]
            gains = np.diag(rows) / (rows**2).sum(1)
            distances.append(np.linalg.norm(gains[:, None] * rows - np.eye(4)) / np.sqrt(3))
        assert cbss.md_index(C) == pytest.approx(min(distances))


@pytest.mark.parametrize("index", INDICES)
def test_zero_for_a_scaled_permutation_alone(index):
    assert index(np.eye(3)[[2, 0, 1]] * [3, -1e-9, 2j]) == 0
    assert index([[1, 1e-12], [0, 1]]) > 0
    assert index([[1, 0], [0, 0]]) > 0.2


@pytest.mark.parametrize("index", INDICES)
def test_batches_and_scales(index):
    stack = np.random.default_rng(1).normal(size=(2, 3, 4, 4))
    np.testing.assert_allclose(index(stack * 1e-200), [[index(C) for C in row] for row in stack])


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize(("C", "cause"), [(np.ones((2, 3)), "square"), ([[np.nan] * 2] * 2, "NaN")])
def test_bad_matrices(index, C, cause):
    with pytest.raises(ValueError, match=cause):
        index(C)
