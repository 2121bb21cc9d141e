import numpy as np
import pytest
from support import DTYPES, assert_same_bits, every_instruction_set, mixed

import cbss


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_against_the_definition(dtype):
    x, mean = mixed(1000, 3, dtype), np.array([1, 2, 3])
    R = cbss.frame_correlations(x, 300, lags=[0, 7, 280], hop=100, mean=mean)
    assert R.shape == (8, 3, 3, 3)
    frame = x[500:800] - mean
    for found, lag in zip(R[5], [0, 7, 280]):
        np.testing.assert_allclose(found, frame[lag:].T @ frame[: 300 - lag].conj() / (300 - lag))
    np.testing.assert_allclose(
        cbss.frame_correlations(x, 400)[1], x[400:800].T @ x[400:800].conj() / 400
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 8, 13])
@pytest.mark.parametrize("options", [{}, {"lags": [3, 0, 300], "hop": 111}])
def test_the_reference_has_the_same_bits_for_any_layout(dtype, n, options, monkeypatch):
    x = mixed(1500, n, dtype)
    expected = cbss.reference.frame_correlations(x, 601, mean=x[0], **options)
    layouts = [x, np.asfortranarray(x), np.repeat(x, 2, 1)[:, ::2], x[::-1].copy()[::-1]]
    for _ in every_instruction_set(monkeypatch):
        for layout in [*layouts, x.astype(x.dtype.newbyteorder())]:
            assert_same_bits(cbss.frame_correlations(layout, 601, mean=x[0], **options), expected)


def test_threads_and_memory_maps_have_the_same_bits(tmp_path):
    x = mixed(400_000, 4)
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert_same_bits(
        cbss.frame_correlations(mapped, 777, threads=3), cbss.frame_correlations(x, 777, threads=1)
    )


@pytest.mark.parametrize("options", [{}, {"hop": 70, "lags": [0, 5]}, {"hop": 450}])
def test_the_accumulator_has_the_same_bits(options):
    x, accumulator = mixed(3000, 3, "float32"), cbss.FrameAccumulator(300, **options)
    cuts = np.sort(np.random.default_rng(0).integers(0, 3000, 40))
    frames = np.concatenate([accumulator.push(chunk) for chunk in np.split(x, cuts)])
    assert_same_bits(frames, cbss.frame_correlations(x, 300, **options))


def test_single_precision_survives_long_frames_and_offsets():
    x = (mixed(2_000_000, 2) + 1e4).astype("float32")
    exact = x.astype(float)
    np.testing.assert_allclose(
        cbss.frame_correlations(x, len(x))[0], exact.T @ exact / len(x), rtol=2e-7
    )
    centred = cbss.frame_correlations(x, len(x), mean=exact.mean(0))[0]
    np.testing.assert_allclose(centred, np.cov(exact.T), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"frame_length": 500}, "too few samples"),
        ({"lags": [50]}, "does not fit"),
        ({"lags": [-1]}, "lag"),
        ({"hop": 0}, "hop"),
        ({"mean": [1]}, "mean"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        cbss.frame_correlations(mixed(100, 2), **{"frame_length": 50} | options)
