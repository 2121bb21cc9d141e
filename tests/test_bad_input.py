"""Awkward input gives the right result, or an error that names the cause."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ADAPTIVE, HARD, SAFE, assert_same_bits, each, gentle, index_db, mixed, sources

import cbss
from cbss.papers.speech_like import speech_like

X = speech_like(30_000, 2) @ HARD.T
ESTIMATORS = pytest.mark.parametrize("kind", [*SAFE, cbss.CorrelationMatching])
PRECISIONS = pytest.mark.parametrize("dtype", ["float64", "float32"])
SEEDS = pytest.mark.parametrize("seed", range(3))


def with_hole(x, seed):
    rng, x = np.random.default_rng(seed), x.copy()
    sample, channel = [0, rng.integers(len(x)), len(x) - 1][seed], rng.integers(x.shape[1])
    x[sample, channel] = [np.nan, np.inf, -np.inf][seed]
    return x, f"at sample {sample}, channel {channel}"


@each(ADAPTIVE)
@SEEDS
def test_a_stream_refuses_what_is_not_finite_and_is_unchanged(kind, seed):
    x, separator = mixed(40_000, 3), gentle(kind, 3)
    holed, where = with_hole(x, seed)
    separator.fit(x[:100])
    for verb in separator.process, separator.process_with_trajectory, separator.fit:
        with pytest.raises(ValueError, match=where):
            verb(holed)
    assert_same_bits(separator.process(x[100:300]), gentle(kind, 3).process(x[:300])[100:])


@SEEDS
def test_every_other_entry_refuses_it_too(seed):
    (holed, where), model = with_hole(X, seed), cbss.CorrelationMatching().fit(X)
    before = model.components_
    entries = [
        model.fit,
        model.partial_fit,
        model.transform,
        model.inverse_transform,
        cbss.FrameAccumulator(70).push,
    ]
    for entry in [*entries, lambda x: cbss.frame_correlations(x, 70)]:
        with pytest.raises(ValueError, match=where):
            entry(holed)
    assert_same_bits(model.components_, before)


@each(SAFE)
@PRECISIONS
@pytest.mark.parametrize("at", [0, 1, 3, 50, 5000])
@pytest.mark.parametrize("trouble", ["zeros", "subnormals", "spike"])
def test_a_stream_still_separates_after(kind, dtype, at, trouble):
    x = (sources("4-PAM", 25_000, 2, at) @ HARD.T + 3).astype(dtype)
    count = 1_000_000 if at == 5000 else 1000
    inserted = {
        "zeros": np.zeros((count, 2), dtype),
        "subnormals": np.resize(x, (count, 2)) * np.finfo(dtype).smallest_subnormal * 8,
        "spike": np.array([[1e30, -3e29]], dtype),
    }[trouble]
    separator = kind()
    y = np.vstack([separator.process(block) for block in (x[:at], inserted, x[at:])])
    assert index_db(separator, HARD) < -28
    np.testing.assert_allclose(y[-5000:].std(0), 1, atol=0.1)


@each(SAFE)
@pytest.mark.parametrize("change", [1e-4, 1e6])
def test_a_stream_survives_a_lasting_change_of_level(kind, change):
    x = sources("uniform", 60_000, 2) @ HARD.T
    x[20_000:] *= change
    assert index_db(kind().fit(x), HARD) < -20
    assert index_db(kind(memory=1000).fit(x), HARD) < -20


@PRECISIONS
@pytest.mark.parametrize("at", [0, 12_345, len(X) - 1])
def test_correlation_matching_ignores_a_spike(dtype, at):
    x = X.astype(dtype)
    x[at, 0] = 1e12
    assert index_db(cbss.CorrelationMatching().fit(x), HARD) < -45


@each(SAFE)
@PRECISIONS
@pytest.mark.parametrize(
    ("third", "cause"),
    [
        (0 * X[:, 0], "channel 2 is constant"),
        (7 + 0 * X[:, 0], "channel 2 is constant"),
        (X[:, 0] - X[:, 1], "duplicate"),
    ],
)
def test_dead_and_duplicated_channels(kind, dtype, third, cause):
    x = np.column_stack([X, third]).astype(dtype)
    with pytest.raises(ValueError, match=f"{cause}.*n_sources=2"):
        kind().fit(x)
    separator, mixing = (
        kind(n_sources=2).fit(x),
        np.vstack([HARD, (HARD[0] - HARD[1]) * (cause == "duplicate")]),
    )
    assert index_db(separator, mixing) < -15


@each(SAFE)
@pytest.mark.parametrize("third", [0 * X[:, 0], X[:, 0]], ids=["dead", "duplicated"])
def test_a_stream_names_such_channels_rather_than_give_nonsense(kind, third):
    x, separator = np.column_stack([X, third]), kind()
    with pytest.raises(ValueError, match="n_sources=2"):
        separator.process(x)
    with pytest.raises(ValueError, match="n_sources=2"):
        for block in np.split(np.tile(x, (3, 1)), 1800):
            separator.process(block)


@ESTIMATORS
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (X[:0], "too few samples"),
        (X[:5], "too few samples"),
        (X.T, r"x\.T"),
        (X[:100].T, r"x\.T"),
        (X[:, 0], "samples, channels"),
        (X[:, :1], "1 channels"),
        (np.ones((500, 2)), "constant"),
        (np.ma.masked_greater(X, 3), "masked"),
        ([["a", "b"]] * 99, "numbers"),
    ],
)
def test_what_cannot_be_fitted(kind, x, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        kind().fit(x)


@ESTIMATORS
def test_a_changed_channel_count(kind):
    separator = kind().fit(X)
    for verb in separator.transform, separator.partial_fit:
        with pytest.raises(ValueError, match="3 channels, but 2"):
            verb(np.ones((10, 3)))
        with pytest.raises(ValueError, match=r"x\.T"):
            verb(X[:10].T)


def layouts(x):
    unaligned = np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    packed = np.zeros(len(x), [("flag", "u1"), ("x", x.dtype, 2)])
    packed["x"] = x
    read_only = np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)
    swapped = x.astype(x.dtype.newbyteorder())
    return [read_only, unaligned, packed["x"], swapped, np.asfortranarray(x), x.repeat(2, 0)[::2]]


@ESTIMATORS
@PRECISIONS
def test_any_layout_gives_the_same_and_is_not_modified(kind, dtype):
    x = X.astype(dtype)
    expected = kind().fit(x)
    for layout in layouts(x):
        separator = kind().fit(layout)
        assert_same_bits(separator.components_, expected.components_)
        np.testing.assert_allclose(separator.transform(layout), expected.transform(x), atol=1e-4)
        np.testing.assert_array_equal(layout, X.astype(dtype))


@ESTIMATORS
def test_two_threads_on_one_separator(kind):
    separator = kind().fit(X)

    def work(block):
        separator.partial_fit(block)
        return separator.transform(block)

    with ThreadPoolExecutor(4) as pool:
        assert all(np.isfinite(y).all() for y in pool.map(work, np.split(X, 30)))
    assert index_db(separator, HARD) < -15


def test_more_than_two_to_the_31_values():
    x = np.zeros((2**30 + 500, 2), "float32")  # untouched pages take no memory
    x[2**30 :] = X[:500]
    R = cbss.frame_correlations(x, 500, hop=2**30)
    assert_same_bits(R[1], cbss.frame_correlations(X[:500].astype("float32"), 500)[0])


LIMITS = """
import itertools, resource, numpy as np, pytest, cbss
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
huge = lambda *shape: np.broadcast_to(np.float32(1), shape)
sweep = lambda **more: cbss.sweep(cbss.NS(), **{"mixing": np.eye(2)} | more)
with open("big", "wb") as file:
    file.truncate(2**32)
for cause, call in [
    ("channels", lambda: cbss.NS().process(huge(10**6, 10**5))),
    ("channels", lambda: cbss.CorrelationMatching().fit(huge(10**6, 10**5))),
    ("limit", lambda: cbss.frame_correlations(huge(10**9, 64), 100, hop=1)),
    ("lags", lambda: cbss.frame_correlations(huge(99, 2), 9, lags=range(10**10))),
    ("at most", lambda: cbss.joint_diagonalize(huge(9, 10**5, 10**5))),
    ("at most", lambda: sweep(mixing=huge(10**5, 10**5))),
    ("at most", lambda: sweep(mixing=cbss.RandomMixing(10**6))),
    ("cells", lambda: sweep(grid={"step": itertools.count()})),
    ("cells", lambda: sweep(grid={"step": range(9999), "halving": range(1, 9999)})),
    ("every", lambda: sweep(samples=10**12, every=1)),
    ("checkpoint", lambda: sweep(checkpoint="big")),
]:
    pytest.raises(ValueError, call).match(cause)
"""


def test_limits_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", LIMITS], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-1500:]
