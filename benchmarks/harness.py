"""Times contenders side by side and prints each ratio beside its target."""

import os
import time

import numpy as np

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def race(*contenders, seconds=1.5):
    """The best time of each function. They take turns, so that all meet the same noise."""
    best = [np.inf] * len(contenders)
    for contender in contenders:
        contender()  # compiles, and warms the caches
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < 2 or time.perf_counter() < deadline:
        rounds += 1
        for k, contender in enumerate(contenders):
            turn_ends = time.perf_counter() + seconds / 20
            while True:
                start = time.perf_counter()
                contender()
                end = time.perf_counter()
                best[k] = min(best[k], end - start)
                if end > turn_ends:
                    break
    return best


def section(title):
    print(f"\n{title}\n{'-' * len(title)}", flush=True)


def report(what, value, at_least=None, at_most=None, unit="x", note=""):
    verdict = ""
    if at_least is not None:
        verdict = f">= {at_least:g} {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"<= {at_most:g} {'met' if value <= at_most else 'MISSED'}"
    print(
        f"{what:<58}{value:>9.{2 if abs(value) < 100 else 0}f}{unit:<4}{verdict:<16}{note}",
        flush=True,
    )


def mild_mixture(n):
    if n == 2:
        return np.array([[1, 0.6], [0.4, 1]])
    return np.eye(n) + np.random.default_rng(n).uniform(-0.4, 0.4, (n, n)) / np.sqrt(n)
