"""Channels, oracles and the scoring of outputs have the same bits in C and numpy."""

import numpy as np
import pytest
from support import assert_same_bits

import cbss

KNOTS = np.eye(3, 2) + np.random.default_rng(0).normal(size=(35, 12, 3, 2)) / 3
SCENES = {
    "slow fading": {"mixing": cbss.Fading(2, 4, 1e-4), "sources": "16-QAM", "powers": [1, 3]},
    "fast fading": {"mixing": cbss.Fading(2, 2, 0.03, 2), "sources": ["8-PSK", "Gaussian"]},
    "knots": {"mixing": cbss.Varying(KNOTS, 9), "sources": "4-PAM", "powers": [2, 0.5]},
    "carriers": {"mixing": KNOTS[0, 0], "sources": "QPSK", "carrier_offsets": [0.01, -0.3]},
    "exact": {"mixing": cbss.Jump(cbss.RandomMixing(3, exact=True), np.eye(3), 40)},
    "drift": {"mixing": cbss.Drift(KNOTS[0, 0], -KNOTS[0, 1], 37, 70)},
    "saturating": {"mixing": KNOTS[0, 0], "coefficient_bits": 9, "coefficient_full_scale": 1},
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.filterwarnings("ignore::cbss.SaturationWarning")
def test_scenes(scene, dtype, instruction_set):
    study = {"trials": 35, "samples": 100, "every": 45, "snr_db": 15, "symbol_errors": True}
    receivers = [cbss.EASI(), cbss.NS.as_published(), cbss.Oracle(), cbss.Oracle("zero-forcing")]
    receivers.append(cbss.CorrelationMatching.as_published(n_frames=2, max_iterations=2))
    ours, twin = (
        run(receivers, dtype=dtype, **study | SCENES[scene])
        for run in (cbss.sweep, cbss.reference.sweep)
    )
    assert_same_bits(ours._tally.totals, twin._tally.totals)


def test_long_sums_in_single_precision():
    study = {"mixing": np.eye(2), "trials": 2, "samples": 4200, "every": 4200, "snr_db": 3}
    ours, twin = (
        run(cbss.EASI.as_published(), dtype="float32", **study)
        for run in (cbss.sweep, cbss.reference.sweep)
    )
    assert_same_bits(ours._tally.totals, twin._tally.totals)
