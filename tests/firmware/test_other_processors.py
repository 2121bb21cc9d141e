"""Other processors give the bits that Python does."""

import numpy as np
import pytest
from support import ADAPTIVE, assert_same_bits, gentle, mixed
from toolchains import ARM64, CORTEX_M4, CSRC, HERE, SANITIZED, Target

import cbss
from cbss.adaptive.export import TYPES
from cbss.lab.run import kernel

# The layout of AVX-512, on whatever instructions this machine has.
WIDEST = Target(["gcc", "-O1", "-ffp-contract=off", "-DVECTOR_BYTES=64", "-Wno-psabi"], [], [])


@pytest.mark.parametrize(
    ("target", "dtype", "n"),
    [
        (CORTEX_M4, "float32", 2),
        (CORTEX_M4, "float32", 4),
        (CORTEX_M4, "complex64", 2),
        (ARM64, "float32", 5),
        (ARM64, "float64", 2),
    ],
    ids=["cortex-m4", "cortex-m4", "cortex-m4", "arm64", "arm64"],
)
def test_every_recursion_from_an_exported_state(target, dtype, n, tmp_path):
    x = mixed(100_050, n, dtype)
    separators = {kind.method: gentle(kind, n).fit(x[:50]) for kind in ADAPTIVE}
    starts = ", ".join(f"{name}_start" for name in separators)
    sources = [separator.to_c(name) for name, separator in separators.items()]
    sources.append(f"static cbss_status (*const starts[])(cbss_separator *) = {{{starts}}};\n")
    (tmp_path / "warm.h").write_text("\n".join(sources))
    x[50:].tofile(tmp_path / "x")
    library = CSRC / "cbss.c", CSRC / f"cbss_{TYPES[dtype]}.c"
    target.link(tmp_path, HERE / "warm_run.c", *library, flags=[f"-DCBSS_CHANNELS={n}"])
    target.run(tmp_path)
    outputs = np.fromfile(tmp_path / "y", dtype).reshape(len(separators), -1, n)
    assert_same_bits(outputs, [separator.process(x[50:]) for separator in separators.values()])


class Recorder:
    """Stands in for the kernels, and writes each call down as C."""

    def __init__(self, kernels):
        self.kernels, self.calls, self.totals = kernels, [], []

    def sweep(self, plan, arrays, mixtures, paused):
        def pointer(array):
            data = (
                b""
                if array is None
                else bytes(array if isinstance(array, bytes) else array.tobytes())
            )
            words = np.frombuffer(data + bytes(-len(data) % 8), "u8")
            return (
                f"(void *)(uint64_t[]){{{', '.join(f'{w}u' for w in words)}}}" if data else "NULL"
            )

        fields = [f".{name} = {v if isinstance(v, float) else int(v)}" for name, v in plan.items()]
        buffers = [f".{name} = {pointer(array)}" for name, array in arrays.items()]
        for k, (matrices, parts, condition, exact) in enumerate(mixtures):
            sizes = f"{len(matrices)}, {parts}, {condition}, {int(exact)}"
            buffers.append(f".mixtures[{k}] = {{{sizes}, {pointer(matrices)}}}")
        structs = f"(cbss_plan){{{', '.join(fields)}}}, (cbss_buffers){{{', '.join(buffers)}}}"
        self.calls.append(f"run({structs}, {arrays['totals'].size});")
        self.kernels.sweep(plan, arrays, mixtures)
        self.totals.append(arrays["totals"].ravel())


PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include "sweep/sweep.h"
cbss_sweep SWEEP;

static void run(cbss_plan plan, cbss_buffers buffers, size_t count) {
    buffers.work = malloc(SWEEP(&plan, NULL));
    SWEEP(&plan, &buffers);
    fwrite(buffers.totals, sizeof(double), count, stdout);
    free(buffers.work);
}

int main(void) { CALLS }
"""


@pytest.mark.parametrize(
    ("target", "dtype"),
    [(ARM64, "float32"), (ARM64, "float64"), (WIDEST, "float32"), (SANITIZED, "complex128")],
    ids=["arm64", "arm64", "widest", "sanitized"],
)
def test_sweeps(target, dtype, tmp_path, monkeypatch):
    recorder = Recorder(kernel.kernels(np.dtype(dtype)))
    monkeypatch.setattr(kernel, "kernels", lambda _: recorder)
    study = {"trials": 70, "samples": 100, "every": 50, "dtype": dtype, "threads": 1}
    separators = [gentle(kind, 3) for kind in ADAPTIVE]
    cbss.sweep(
        separators, mixing=cbss.RandomMixing(2), sources=["Laplace", cbss.Modulated()], **study
    )
    hard = {"snr_db": 20, "adc_bits": 8, "coefficient_bits": 16, "symbol_errors": True}
    cbss.sweep(
        separators,
        mixing=cbss.Drift(cbss.RandomMixing(3, 5), np.eye(5, 3)),
        sources="4-PAM",
        **study | hard,
    )
    cbss.sweep(
        [separators[0], cbss.Oracle()],
        **study
        | hard
        | {"mixing": cbss.Varying(np.random.default_rng(0).normal(size=(15, 3, 2)), 7)},
        powers=[1, 2],
    )
    if "complex" in dtype:
        fading = cbss.Fading(2, 3, 1e-3, k_factor=1)
        cbss.sweep(cbss.Oracle(), mixing=fading, sources="8-PSK", carrier_offsets=[0, 0.1], **study)

    name = f"sweep_{TYPES[dtype]}"
    (tmp_path / "main.c").write_text(PROGRAM.replace("CALLS", "\n".join(recorder.calls)))
    target.link(tmp_path, "main.c", CSRC / "sweep" / f"{name}.c", flags=[f"-DSWEEP=cbss_{name}"])
    assert_same_bits(np.frombuffer(target.run(tmp_path)), np.concatenate(recorder.totals))
