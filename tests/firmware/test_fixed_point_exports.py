"""Exported integer C gives the words of its test vectors, on a processor with no floating point."""

import re

import numpy as np
import pytest
from support import mixed
from toolchains import CORTEX_M3, CSRC, HERE, SANITIZED, c_settings, run
from written import Lagged

import cbss
from cbss.rules import NonlinearPCA

NS = cbss.NS.as_published()


def run_exported(fixed, x, target, folder, *flags):
    """Checks the outputs, and returns what the program printed."""
    source, bits = fixed.to_c(), fixed.bits
    assert not re.search(r"\b(float|double)\b", source)
    (folder / "exported.h").write_text(source)
    vectors = np.array(
        [[int(w, 16) for w in line.split()] for line in fixed.test_vectors(x).splitlines()]
    )
    words = ((vectors ^ 2 ** (bits - 1)) - 2 ** (bits - 1)).astype("i2" if bits <= 16 else "i4")
    inputs, outputs = np.hsplit(words, 2)
    inputs.copy().tofile(folder / "x")
    sizes = [
        f"-DWORD=int{8 * words.itemsize}_t",
        *(f"-D{n}={inputs.shape[1]}" for n in ("INPUTS", "OUTPUTS")),
    ]
    target.link(folder, HERE / "fixed_run.c", flags=[*sizes, *flags])
    printed = target.run(folder)
    np.testing.assert_array_equal(np.fromfile(folder / "y", words.dtype), outputs.ravel())
    unit = 2.0 ** -fixed.formats_["y"].fraction
    np.testing.assert_array_equal(fixed.process(x).view(float), outputs * unit)
    return printed


@pytest.mark.filterwarnings("ignore::cbss.SaturationWarning")
@pytest.mark.parametrize("target", [CORTEX_M3, SANITIZED], ids=["cortex-m3", "sanitized"])
@pytest.mark.parametrize(
    ("separator", "dtype", "settings"),
    [
        (NS, "float64", {}),
        (cbss.PWS.as_published(), "float64", {"bits": 12, "state_bits": 20}),
        (cbss.EASI.as_published(), "complex128", {"rounding": "truncate"}),
        (Lagged(nonlinearity="exp"), "float64", {}),
        (NonlinearPCA(), "float64", {"bits": 32}),
    ],
)
def test_the_same_words(target, separator, dtype, settings, tmp_path):
    x = mixed(100_000, 2, dtype)
    fixed = cbss.FixedPoint(separator, **settings).fit(x[:3000])
    x[-3000:] *= np.random.default_rng(0).choice([0, 1e3], (3000, 1))  # every word saturates
    run_exported(fixed, x, target, tmp_path, "-std=c99")


def test_the_cost_of_ns_on_a_cortex_m3(tmp_path, capsys):
    x = mixed(2000, 2)
    printed = run_exported(cbss.FixedPoint(NS).fit(x), x, CORTEX_M3, tmp_path, "-DTIMED")
    in_integers = max(map(int, printed.split()))
    (tmp_path / "alone.c").write_text('#include "exported.h"\n')
    (alone,) = CORTEX_M3.compile(tmp_path, "alone.c")
    assert not run(["arm-none-eabi-nm", "--undefined-only", alone], tmp_path)
    flash = int(run(["arm-none-eabi-size", alone], tmp_path).split()[6])

    options = [
        "-DCBSS_CHANNELS=2",
        "-DMETHOD=ns_published",
        f"-DSETTINGS={c_settings(NS.encoded_settings())}",
    ]
    CORTEX_M3.link(
        tmp_path, HERE / "footprint.c", CSRC / "cbss.c", CSRC / "cbss_f32.c", flags=options
    )
    in_floats = int(CORTEX_M3.run(tmp_path).split()[2])
    with capsys.disabled():
        print(
            f"\nCortex-M3, 2 x 2 NS: {in_integers} instructions and {flash} B, against {in_floats}"
        )
    assert in_integers < in_floats / 5
