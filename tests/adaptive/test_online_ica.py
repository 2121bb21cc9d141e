"""What OnlineICA promises beyond the shared tests."""

import itertools

import numpy as np
import pytest
from support import HARD, index_db, random_mixtures, sources

import cbss
from cbss.papers.speech_like import speech_like


@pytest.mark.parametrize(
    "laws",
    [
        ["binary"] * 2,
        ["binary", "Laplace"],
        ["uniform", "Laplace", "4-PAM", "Laplace"],
        ["binary", "Laplace"] * 4,
    ],
)
def test_any_signs_of_kurtosis(laws):
    n, trials = len(laws), 8000 // len(laws) ** 2
    result = cbss.sweep(
        cbss.OnlineICA(),
        sources=laws,
        mixing=random_mixtures(n, trials),
        trials=trials,
        samples=3000,
    )
    assert result.diverged == 0
    assert result.separated[-1] >= (0.999 if n == 2 else 0.99)


@pytest.mark.parametrize(("law", "samples"), [("binary", 30), ("4-PAM", 60), ("Laplace", 200)])
def test_half_the_trials_reach_20_db_per_pair_early(law, samples):
    study = {
        "mixing": random_mixtures(4, 200),
        "trials": 200,
        "separated_db": -20 + 10 * np.log10(3),
    }
    assert cbss.sweep(cbss.OnlineICA(), sources=law, samples=samples, **study).separated[-1] > 0.5


@pytest.mark.parametrize("laws", ["QPSK", "binary", ["binary", "QPSK", "Laplace"]])
def test_complex_mixtures_need_no_circularity(laws):
    mixing = np.random.default_rng(0).normal(size=(3, 6)).view(complex)
    result = cbss.sweep(cbss.OnlineICA(), sources=laws, mixing=mixing, trials=100, samples=5000)
    assert result.mean[-1] < 1e-3


@pytest.mark.parametrize("law", ["binary", "Laplace"])
def test_recovery_from_an_abrupt_change(law):
    for seed, (A, B) in enumerate(zip(random_mixtures(4, 20, 1), random_mixtures(4, 20, 2))):
        s = sources(law, 8000, 4, seed)
        ica = cbss.OnlineICA(memory=500).fit(np.vstack([s[:3000] @ A.T, s[3000:] @ B.T]))
        assert index_db(ica, B) < -15


def test_skewed_sources():
    s = np.random.default_rng(0).exponential(size=(20_000, 2))
    assert index_db(cbss.OnlineICA().fit(s @ HARD.T), HARD) < -30


def test_sources_that_begin_steady_and_gaussian_leave_no_saddle():
    fits = (cbss.OnlineICA().fit(speech_like(30_000, 2, seed) @ HARD.T) for seed in range(100))
    assert max(index_db(ica, HARD) for ica in fits) < -20


def test_every_pair_of_readers(readers):
    for pair in itertools.permutations(readers, 2):
        assert index_db(cbss.OnlineICA().fit(np.column_stack(pair) @ HARD.T), HARD) < -30
