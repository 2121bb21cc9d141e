"""Correlation matching against FastICA, Picard, qndiag and pyRiemann."""

import tempfile
import tracemalloc
import warnings
from functools import partial

import numpy as np
from harness import mild_mixture, race, report, section
from pyriemann.geometry.ajd import rjd
from qndiag import qndiag
from sklearn.decomposition import FastICA

import cbss
from cbss.papers.speech_like import speech_like


def numpy_frames(x, length):
    frames = x[: len(x) // length * length].reshape(-1, length, x.shape[1])
    return frames.swapaxes(1, 2) @ frames / length


def fastica(x):
    return FastICA(whiten_solver="eigh", random_state=0).fit(x).components_


def whitened_frames(x, length):
    R = numpy_frames(x - x.mean(0), length)
    whiten = np.linalg.inv(np.linalg.cholesky(R.mean(0)))
    return whiten @ R @ whiten.T, whiten


def ours(x):
    return cbss.CorrelationMatching().fit(x).components_


def frames():
    section("Frame correlations of 128 MB in frames of 1500, against numpy's matmul")
    values = np.random.default_rng(0).normal(size=2**24)
    for n in 2, 3, 5, 7, 8, 16, 33, 64:
        x = values[: len(values) // n * n].reshape(-1, n)
        layouts = {"float64": x, "Fortran": np.asfortranarray(x), "float32": x.astype("float32")}
        for name, data in layouts.items():
            c, peer = race(
                partial(cbss.frame_correlations, data, 1500),
                partial(numpy_frames, data, 1500),
                seconds=0.4,
            )
            report(f"{n} channels, {name}", peer / c, 3 if n <= 16 else 2, note=f"{1e3 * c:.1f} ms")


def whole_fits():
    section("A whole fit of 200,000 speech-like samples")
    for n in 2, 3, 5, 8, 16, 33, 64:
        x = speech_like(200_000, n) @ mild_mixture(n).T
        length = cbss.CorrelationMatching().fit(x).frame_length_
        c, ica, qn = race(
            partial(ours, x),
            partial(fastica, x),
            lambda x=x, L=length: qndiag(numpy_frames(x, L)),
            seconds=0.6,
        )
        report(f"{n} channels, against FastICA", ica / c, 20, note=f"{1e3 * c:.2f} ms")
        report(f"{n} channels, against numpy frames and qndiag", qn / c, 2)
        if n >= 8:
            R = whitened_frames(x, 2000)[0]
            c, jacobi = race(
                partial(cbss.joint_diagonalize, R, "orthogonal"), partial(rjd, R), seconds=0.3
            )
            report(f"{n} channels, orthogonal solver against pyRiemann", jacobi / c, 10)


def memory_map():
    with tempfile.NamedTemporaryFile() as file:
        x = np.memmap(file, float, "w+", shape=(2**25, 8))
        x.reshape(128, -1, 8)[:] = speech_like(2**18, 8) @ mild_mixture(8).T
        tracemalloc.start()
        ours(x)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    report("allocated while fitting a 2 GB memory map", peak / 1e6, at_most=200, unit=" MB")


def main():
    warnings.simplefilter("ignore")
    frames()
    whole_fits()
    memory_map()
