"""The random sources. test_twins.py carries what holds for the reference over to C."""

import numpy as np
import pytest
from scipy import stats

from cbss.lab.job.sources import LAWS
from cbss.reference.random import WARM_UP_DRAWS, Generator, minus_log
from cbss.reference.sources import draw_source


def generator(trials, dtype="float64", seed=7, stream=0):
    return Generator(seed, np.arange(trials), stream, np.dtype(dtype))


def test_the_generator_is_numpys_sfc64():
    ours, theirs = generator(5, stream=3), np.random.SFC64()
    theirs.state = theirs.state | {"state": {"state": np.array([7, 4, 3, 1], np.uint64)}}
    expected = theirs.random_raw(WARM_UP_DRAWS + 50)[WARM_UP_DRAWS:]
    assert [ours.draw()[4] for _ in expected] == list(expected)


def test_minus_log():
    u = np.geomspace(2.0**-32, 1, 10_000)
    np.testing.assert_allclose(minus_log(u), -np.log(u), atol=1e-9, rtol=0)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("law", "distribution"),
    [
        ("uniform", stats.uniform(-(3**0.5), 2 * 3**0.5)),
        ("Laplace", stats.laplace(0, 0.5**0.5)),
        ("Gaussian", stats.norm),
    ],
)
def test_continuous_laws(law, distribution, dtype):
    values = draw_source(generator(10_000, dtype), LAWS[law]).ravel()
    assert stats.kstest(values, distribution.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("law", "levels"),
    [("binary", [-1, 1]), ("4-PAM", [-3, -1, 1, 3]), ("8-PAM", np.arange(-7, 8, 2))],
)
def test_alphabets(law, levels):
    found, counts = np.unique(draw_source(generator(10_000), LAWS[law]), return_counts=True)
    np.testing.assert_allclose(found, levels / np.std(levels))
    assert stats.chisquare(counts).pvalue > 0.001


def test_neighbouring_trials_seeds_streams_and_samples_are_uncorrelated():
    a, *others = (
        draw_source(generator(10_000, **which), LAWS["uniform"])
        for which in ({}, {"seed": 8}, {"stream": 1})
    )
    for other in [*others, np.roll(a, 1, 0), np.roll(a, 1, 1)]:
        assert abs(np.mean(a * other)) < 4 / np.sqrt(a.size)


@pytest.mark.parametrize(("law", "points"), [("QPSK", 4), ("8-PSK", 8), ("16-QAM", 16)])
def test_constellations_are_even_and_circular(law, points):
    found, counts = np.unique(draw_source(generator(10_000), LAWS[law]), return_counts=True)
    assert len(found) == points
    np.testing.assert_allclose(
        [np.mean(abs(found) ** 2), found.mean(), np.mean(found**2)], [1, 0, 0], atol=1e-12
    )
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_gaussian_tails(dtype):
    stream, limits = generator(5000, dtype), np.array([2, 3, 4, 4.5, 5])
    counts = sum((abs(stream.gaussian(32)).reshape(-1, 1) > limits).sum(0) for _ in range(100))
    expected = 2 * stats.norm.sf(limits) * 16e6
    assert (abs(counts - expected) < 4 * np.sqrt(expected)).all()
