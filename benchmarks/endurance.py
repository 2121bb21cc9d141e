"""A billion samples in single precision, which is over 2^31 values."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import THREADS, mild_mixture, report, section

import cbss

A = mild_mixture(2)


def after_a_billion(separator):
    x = (np.random.default_rng(0).uniform(-1, 1, (2**20, 2)) * 3**0.5 @ A.T).astype("float32")
    for _ in range(1025):
        separator.partial_fit(x)
    C = separator.components_ @ A
    return 10 * np.log10(cbss.separation_index(C)), abs(np.linalg.norm(C, axis=1) - 1).max()


def main():
    section("The index after 10^9 samples in float32")
    separators = [cbss.OnlineICA(), cbss.NS(), cbss.PWS(), cbss.EASI(), cbss.PWS.as_published()]
    with ThreadPoolExecutor(THREADS) as pool:
        for separator, (index, gain) in zip(separators, pool.map(after_a_billion, separators)):
            report(
                type(separator).__name__, index, unit=" dB", note=f"gains within {gain:.2%} of 1"
            )
