"""One stream against numpy and numba loops."""

from functools import partial

import numba_online_ica
import numba_peers
import numpy as np
from harness import mild_mixture, race, report, section

import cbss


def signals(samples, n):
    return np.random.default_rng(0).choice([-1.0, 1.0], (samples, n)) @ mild_mixture(n).T


def afresh(separator, x):
    return separator.reset().process(x)


def main():
    section("One stream")
    x, ns = signals(100_000, 2), cbss.NS.as_published()
    c, loop = race(partial(afresh, ns, x), partial(cbss.reference.process, ns, x[:1000]))
    report("published NS, N = 2, against a numpy loop", 100 * loop / c, 1000)
    for kind in cbss.NS, cbss.PWS, cbss.EASI:
        for n in 2, 3, 5, 8, 16, 33, 64:
            x, published = signals(400_000 // n**2, n), kind.as_published(step=0.008 / n**2)
            peer = partial(numba_peers.kernels(published.method, n)[0], x, published.step)
            np.testing.assert_allclose(peer(), afresh(published, x), atol=1e-6)
            contenders = partial(afresh, published, x), partial(afresh, kind(), x), peer
            c, safe, numba = race(*contenders, seconds=0.5)
            note = f"{len(x) / c / 1e6:.3g} M/s; safe defaults {len(x) / safe / 1e6:.3g} M/s"
            what = f"published {kind.__name__}, N = {n}, against numba"
            report(what, numba / c, 2 if n >= 8 else 1, note=note)

    for n in 2, 3, 5, 8, 16, 33, 64:
        x = signals(800_000 // n, n)
        ica = cbss.OnlineICA().fit(signals(120_000, n))
        peer = partial(numba_online_ica.stream(n), x, ica.components_.copy(), len(x))
        assert cbss.separation_index(peer()[1] @ mild_mixture(n)) < 0.01 * n
        c, numba = race(partial(ica.process, x), peer, seconds=0.5)
        report(
            f"OnlineICA, N = {n}, against numba",
            numba / c,
            2 if n >= 8 else 1,
            note=f"{len(x) / c / 1e6:.3g} M/s",
        )

    ns, B, ones = cbss.NS(), np.eye(2), list(signals(1000, 2)[:, None])
    c, product = race(lambda: [ns.process(x) for x in ones], lambda: [x @ B.T for x in ones])
    report("process on one sample, cost against x @ B.T", c / product, at_most=3)
