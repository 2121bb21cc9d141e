"""Signals and separators that the tests share."""

import numpy as np
import pytest

import cbss
from cbss import _core
from cbss.adaptive.base import Adaptive
from cbss.adaptive.forms import Published

F1 = np.array([[1, 0.6], [0.4, 1]])
HARD = np.array([[1, 0.9], [0.7, 1]])

# Found, not listed, so that a new recursion gets every shared test.
ADAPTIVE = [kind for kind in Adaptive.classes.values() if hasattr(kind, "method")]
SAFE = [kind for kind in ADAPTIVE if not issubclass(kind, Published)]
PUBLISHED = [kind for kind in ADAPTIVE if issubclass(kind, Published)]
DTYPES = ["float64", "float32", "complex128", "complex64"]


def each(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.method)


def every_instruction_set(monkeypatch):
    for name in _core.INSTRUCTION_SETS:
        monkeypatch.setenv("CBSS_ISA", name)
        yield name


def gentle(kind, n):
    """Settings under which a published recursion stays finite on `mixed`."""
    return kind(step=0.002 / n**2) if kind in PUBLISHED else kind()


def sources(law, samples, n, seed=0):
    rng = np.random.default_rng(seed)
    if law == "Laplace":
        return rng.laplace(size=(samples, n)) / np.sqrt(2)
    if law == "uniform":
        return rng.uniform(-1, 1, (samples, n)) * np.sqrt(3)
    levels = {"binary": [-1.0, 1.0], "4-PAM": np.array([-3, -1, 1, 3]) / np.sqrt(5)}[law]
    return rng.choice(levels, (samples, n))


def mild_mixture(n, dtype="float64", seed=0):
    spread = np.random.default_rng(seed).uniform(-0.4, 0.4, (2, n, n)) / np.sqrt(n)
    return np.eye(n) + spread[0] + (1j * spread[1] if "complex" in dtype else 0)


def mixed(samples, n, dtype="float64", law="4-PAM", seed=0):
    s = sources(law, samples, n, seed)
    if "complex" in dtype:
        s = (s + 1j * sources(law, samples, n, seed + 1000)) / np.sqrt(2)
    return (s @ mild_mixture(n, dtype).T).astype(dtype)


def random_mixtures(n, count, seed=0):
    """Gaussian rows of unit norm, redrawn until the condition number is under 10."""
    rng, kept = np.random.default_rng(seed), np.empty((0, n, n))
    while len(kept) < count:
        drawn = rng.normal(size=(2 * count, n, n))
        drawn /= np.linalg.norm(drawn, axis=2, keepdims=True)
        kept = np.concatenate([kept, drawn[np.linalg.cond(drawn) < 10]])
    return kept[:count]


def with_noise(x, snr_db):
    return x + np.random.default_rng(1).normal(size=x.shape) * x.std() * 10 ** (-snr_db / 20)


def index_db(separator, mixing):
    """Per source."""
    return 10 * np.log10(cbss.separation_index(separator.components_ @ mixing) / mixing.shape[1])


def assert_same_bits(a, b):
    """Adding zero makes -0 into +0, the one difference that is allowed."""
    a, b = np.asarray(a), np.asarray(b)
    assert (a.dtype, a.shape) == (b.dtype, b.shape)
    assert np.isfinite(a).all()
    np.testing.assert_array_equal(a, b)
    assert (a + 0).tobytes() == (b + 0).tobytes()


def assert_same_results(a, b):
    for ours, theirs in zip(a._tally, b._tally):
        np.testing.assert_array_equal(ours, theirs)
    assert_same_bits(a.mean, b.mean)
