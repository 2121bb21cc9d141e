"""The safe defaults separate what users bring, with no tuning."""

import itertools

import numpy as np
import pytest
from support import (
    HARD,
    SAFE,
    each,
    index_db,
    mild_mixture,
    mixed,
    random_mixtures,
    sources,
    with_noise,
)

import cbss


@each(SAFE)
@pytest.mark.parametrize("law", ["4-PAM", "Laplace"])
@pytest.mark.parametrize(("n", "share"), [(2, 0.99), (4, 0.95)])
def test_random_mixtures(kind, law, n, share):
    mixing = random_mixtures(n, 300)
    result = cbss.sweep(kind(), sources=law, mixing=mixing, trials=300, samples=40_000)
    assert result.separated[-1] >= share
    assert result.diverged == 0


@each(SAFE)
@pytest.mark.parametrize(("law", "n"), [("binary", 16), ("Laplace", 16), ("binary", 32)])
def test_many_sources(kind, law, n):
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(n, n)))[0] * np.linspace(1, 3, n)
    assert index_db(kind().fit(sources(law, 200_000, n) @ mixing.T), mixing) < -15


@each(SAFE)
def test_speech(kind, readers):
    pairs = [np.column_stack(pair) @ HARD.T for pair in itertools.permutations(readers, 2)]
    indices = np.array([cbss.separation_index(kind().fit(x).components_ @ HARD) for x in pairs])
    assert np.mean(indices < 0.01) >= 0.9


@each(SAFE)
@pytest.mark.parametrize(
    "mixing", [[[1, 0.3], [1, -0.3]], [[0, 1], [1, 0.5]], [[1, 1], [1, 1.002]]]
)
def test_mixtures_that_defeat_the_printed_recursion(kind, mixing):
    mixing = np.array(mixing)
    assert index_db(kind().fit(sources("4-PAM", 40_000, 2) @ mixing.T), mixing) < -25


@each(SAFE)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("scale", [1e-15, 1e12, [1e-9, 1, 1e6]])
def test_scale_does_not_matter(kind, dtype, scale):
    x = mixed(20_000, 3, law="uniform")
    scaled = kind().fit_transform((x * scale).astype(dtype))
    np.testing.assert_allclose(scaled, kind().fit_transform(x), atol=0.01)


@each(SAFE)
@pytest.mark.parametrize("dtype", ["float32", "uint16", "int64"])
def test_offsets_and_integers(kind, dtype):
    x = (mixed(20_000, 2) * 100 + [30_000, 5000]).astype(dtype)
    separator = kind().fit(x)
    assert index_db(separator, mild_mixture(2)) < -30
    np.testing.assert_allclose(separator.mean_, x.mean(0, dtype=float), atol=3)
    np.testing.assert_allclose(separator.transform(x).std(0), 1, atol=0.05)


@each(SAFE)
def test_memory_tracks_a_turning_mixture(kind):
    s, angle = sources("uniform", 100_000, 2), np.linspace(0, 6, 100_000)
    turns = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    x = np.einsum("ikt,tk->ti", turns, s)
    assert index_db(kind(memory=500).fit(x), turns[..., -1]) < -20
    assert index_db(kind(memory=len(x)).partial_fit(x), turns[..., -1]) > -15
    assert index_db(kind().partial_fit(x), turns[..., -1]) < -15


@pytest.mark.parametrize("kind", [cbss.NS, cbss.PWS])
def test_a_given_kurtosis_sign_is_obeyed(kind):
    x = mixed(20_000, 2)
    assert index_db(kind(kurtosis_sign=-1).fit(x), mild_mixture(2)) < -30
    assert index_db(kind(kurtosis_sign=1).fit(x), mild_mixture(2)) > -10


@each(SAFE)
@pytest.mark.parametrize("law", ["QPSK", "8-PSK", "16-QAM"])
@pytest.mark.parametrize("dtype", ["complex128", "complex64"])
def test_complex_sources(kind, law, dtype):
    mixing = np.random.default_rng(0).normal(size=(3, 6)).view(complex)
    result = cbss.sweep(kind(), sources=law, mixing=mixing, trials=50, samples=10_000, dtype=dtype)
    assert result.separated[-1] == 1


@each(SAFE)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_more_sensors_than_sources(kind, dtype):
    mixing = np.random.default_rng(0).normal(size=(8, 3))
    s = sources("uniform", 30_000, 3)
    x = with_noise(s @ mixing.T, 20) + 100
    x[:, :2], mixing[:2] = 5, 0
    separator = kind(n_sources=3).fit((1e-12 * x).astype(dtype))
    assert index_db(separator, mixing) < -25
    # As little noise gets through as with the true mixture's pseudo-inverse.
    noise_gains = (
        np.linalg.norm(B) for B in (1e-12 * separator.components_, np.linalg.pinv(mixing))
    )
    assert next(noise_gains) < 1.03 * next(noise_gains)
    assert separator.mixing_.shape == (8, 3)


def test_many_light_tailed_sources():
    """Their mixtures are so nearly Gaussian that the steps are mostly noise for a long time."""
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(64, 64)))[0]
    x = sources("uniform", 120_000, 64) @ mixing.T
    assert index_db(cbss.OnlineICA().fit(x), mixing) < -20
