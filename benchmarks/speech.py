"""How well recordings of speech are separated."""

import itertools
import warnings
from functools import partial

import numpy as np
from harness import report, section
from matching import fastica, ours, whitened_frames
from picard import picard
from pyriemann.geometry.ajd import rjd, uwedge
from qndiag import qndiag
from recordings import random_mixtures, readers

import cbss


def by_picard(x):
    whiten, rotate, _ = picard(x.T, ortho=False, random_state=0)
    return rotate @ whiten


def on_frames(solver, length, x):
    R, whiten = whitened_frames(x, length)
    return solver(R) @ whiten


SOLVERS = {
    "qndiag": lambda R: qndiag(R)[0],
    "Jacobi": lambda R: rjd(R)[0].T,
    "U-WEDGE": lambda R: uwedge(R)[0],
}
PEERS = {"FastICA": fastica, "Picard": by_picard} | {
    f"{name}, frames of {length}": partial(on_frames, solver, length)
    for name, solver in SOLVERS.items()
    for length in (80, 160, 640, 1500)
}


def median_index(method, cases):
    def index(x, A):
        W = method(x)
        return cbss.separation_index(W / (x @ W.T).std(0)[:, None] @ A) / len(A)

    return 10 * np.log10(np.median([index(*case) for case in cases]))


def correlation_matching(voices):
    section("Speech: median index per source of 15 mixtures, and the lead over the best peer")
    rng = np.random.default_rng(0)
    for snr, lead in (np.inf, -1), (20, 10), (10, 10):
        for n in range(2, 7):
            cases = []
            for A in random_mixtures(n, 15):
                x = voices[:, rng.permutation(6)[:n]] @ A.T
                cases.append((x + rng.normal(size=x.shape) * 10 ** (-snr / 20), A))
            found = median_index(ours, cases)
            best, name = min((median_index(peer, cases), name) for name, peer in PEERS.items())
            note = f"{found:.0f} dB; {name}: {best:.0f} dB"
            report(f"{n} readers, SNR {snr} dB", best - found, lead, unit=" dB", note=note)


def adaptive(voices):
    section("Speech: pairs of readers that end under -20 dB")
    A = np.array([[1, 0.9], [0.7, 1]])
    pairs = [voices[:, pair] @ A.T for pair in itertools.permutations(range(6), 2)]
    for kind, share in (cbss.NS, 90), (cbss.PWS, 90), (cbss.EASI, None), (cbss.OnlineICA, 100):
        indices = cbss.separation_index([kind().fit(x).components_ @ A for x in pairs])
        note = f"median {10 * np.log10(np.median(indices)):.0f} dB"
        report(kind.__name__, 100 * np.mean(indices < 0.01), share, unit=" %", note=note)


def main():
    warnings.simplefilter("ignore")
    if (voices := readers()) is not None:
        adaptive(voices)
        correlation_matching(voices)
