"""Public calls on sizes, types and layouts that nothing was tuned to."""

import os
from functools import partial

import numba_peers
import numpy as np
from harness import mild_mixture, race, report, section
from streams import signals

import cbss

CHANNELS = [2, 3, 5, 7, 16, 33, 64]


def row(what, ratios, at_least=1):
    """The worst ratio, then all of them."""
    report(
        what,
        min(ratios),
        at_least,
        note=" ".join(f"{ratio:.2g}" if ratio < 10 else f"{ratio:.0f}" for ratio in ratios),
    )


def ratio(ours, peer):
    ours, peer = race(ours, peer, seconds=0.1)
    return peer / ours


def blocks():
    for samples in 1, 64, 10**6:
        ratios = []
        for n in CHANNELS:
            x, easi = (
                signals(min(samples, 2 * 10**7 // n**2), n),
                cbss.EASI.as_published(0.008 / n**2),
            )
            easi.process(x)
            ratios.append(
                ratio(
                    partial(easi.process, x),
                    partial(numba_peers.kernels(easi.method, n)[0], x, easi.step),
                )
            )
        row(f"published EASI, blocks of {samples:,}, against numba", ratios)


def layouts():
    forms = {
        "Fortran order": np.asfortranarray,
        "a strided view": lambda x: x.repeat(2, 1)[:, ::2],
        "float32": lambda x: x.astype("float32"),
    }
    for name, form in forms.items():
        ratios = []
        for n in CHANNELS:
            x = signals(400_000 // n**2 + 500, n)
            ratios.append(ratio(partial(cbss.NS().process, form(x)), partial(cbss.NS().process, x)))
        row(f"NS on {name}, against contiguous float64", ratios, None)


def transforms():
    for samples in 64, 10**6:
        for dtype in "float64", "float32", "complex128":
            ratios = []
            for n in CHANNELS:
                x = np.resize(signals(1000, n), (min(samples, 2**23 // n), n)).astype(dtype)
                model = cbss.EASI().fit(signals(1000, n).astype(dtype))
                B, mean = model.components_, model.mean_
                ratios.append(
                    ratio(partial(model.transform, x), lambda x=x, B=B, m=mean: (x - m) @ B.T)
                )
            row(f"transform, {samples:,} x {dtype}, against numpy", ratios)


def indices():
    def plain(C):
        p = C**2
        rows, columns = p.sum(-1) / p.max(-1) - 1, p.sum(-2) / p.max(-2) - 1
        return (rows + columns).sum(-1) / 2

    stacks = [np.random.default_rng(0).normal(size=(400_000 // n**2, n, n)) for n in CHANNELS]
    row(
        "separation_index, against its formula in numpy",
        [ratio(partial(cbss.separation_index, C), partial(plain, C)) for C in stacks],
    )


def sweeps():
    for trials in 1, 50, 10**6:
        ratios = []
        for n in CHANNELS:
            easi, count = cbss.EASI.as_published(0.008 / n**2), min(trials, 4 * 10**6 // n**2)
            samples = 2000 if trials < 100 else 40
            study = {"mixing": mild_mixture(n), "trials": count, "samples": samples, "every": 20}
            peer = partial(
                numba_peers.kernels(easi.method, n)[1],
                mild_mixture(n),
                easi.step,
                count,
                samples,
                20,
            )
            ratios.append(ratio(partial(cbss.sweep, easi, **study), peer))
        row(f"EASI sweep of {trials:,} trials, against numba", ratios)


def instruction_sets():
    def rate(name):
        os.environ["CBSS_ISA"] = name
        return (
            4096
            * 2000
            / 1e6
            / race(
                partial(cbss.sweep, cbss.NS.as_published(), mixing=mild_mixture(2), trials=4096),
                seconds=0.3,
            )[0]
        )

    chosen = cbss.instruction_set()
    for name in cbss._core.INSTRUCTION_SETS:
        report(f"published 2 x 2 NS sweep on {name}", rate(name), unit=" M/s")
    os.environ["CBSS_ISA"] = chosen


def silence():
    x, ns = signals(200_000, 2), cbss.NS()
    forms = np.zeros_like(x), x * 1e-310
    row(
        "zeros and subnormals, against a live signal",
        [ratio(partial(ns.process, quiet), partial(ns.process, x)) for quiet in forms],
        None,
    )


def main():
    section(f"Everywhere: the worst ratio, then those for {CHANNELS} channels")
    for part in blocks, layouts, transforms, indices, sweeps, silence, instruction_sets:
        part()
