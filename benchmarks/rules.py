"""Users' rules against a built-in, and against the same function under JAX."""

import os
import subprocess
import sys
import tempfile
import types
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from harness import THREADS, mild_mixture, race, report, section

import cbss
from cbss.rules import HeraultJutten, Infomax, MultiUserCMA, NonlinearPCA

jax.config.update("jax_enable_x64", True)
SAMPLES, EVERY = 1000, 100

FIRST_USE = """
import time, numpy as np, cbss
from cbss.rules import NonlinearPCA
sweep, x = cbss.sweep, np.ones((10, 4))
for use in NonlinearPCA().process, lambda _: sweep(NonlinearPCA(), mixing=np.eye(4), trials=8):
    start = time.perf_counter()
    use(x)
    print(time.perf_counter() - start)"""


class EASI(cbss.Rule):
    """The built-in's published form, as the paper writes it."""

    step: float = 0.005

    def start(self, n):
        return {"B": np.eye(n)}

    def update(self, state, x):
        B, mu = state["B"], self.step
        y = B @ x
        g = y**3
        whiten = (np.outer(y, y) - np.eye(len(y))) * (mu / (1 + mu * y @ y))
        turn = (np.outer(g, y) - np.outer(y, g)) * (mu / (1 + mu * y @ g))
        return y, {"B": B - (whiten + turn) @ B}


def under_jax(rule, n, trials):
    """The rule's own code with jax.numpy, under vmap and scan. Its input is drawn beforehand, and
    nothing is scored."""
    function = type(rule).update
    update = partial(
        types.FunctionType(function.__code__, function.__globals__ | {"np": jnp}), rule
    )
    start = jax.tree.map(lambda a: jnp.tile(a, (trials, 1, 1)), rule.start(n))
    rng, shape = np.random.default_rng(0), (SAMPLES, trials, n)
    s = rng.choice([-1.0, 1], shape)
    x = jnp.asarray(s @ mild_mixture(n).T)
    run = jax.jit(
        lambda x: jax.lax.scan(lambda s, x: (jax.vmap(update)(s, x)[1], None), start, x)[0]
    )
    return lambda: jax.block_until_ready(run(x))


def ours(rule, n, trials):
    study = {"mixing": mild_mixture(n), "samples": SAMPLES, "every": EVERY}
    return lambda: cbss.sweep(rule, trials=trials, threads=THREADS, **study)


def main():
    section("Rules written in numpy")
    for n in 2, 4:
        rule, built_in = (ours(each, n, 2**17 // n) for each in (EASI(), cbss.EASI.as_published()))
        np.testing.assert_allclose(rule().mean, built_in().mean, rtol=1e-6)
        rule, built_in = race(rule, built_in)
        report(f"EASI as a rule, N = {n}, rate against the built-in", built_in / rule, at_least=0.8)

    for rule in Infomax(), MultiUserCMA(), NonlinearPCA(), HeraultJutten():
        for n in 2, 3, 4, 8:
            trials, batches = 2**18 // n**2, (64, 512, 4096 // n)  # JAX gets its best batch
            peers = [under_jax(rule, n, batch) for batch in batches]
            mine, *theirs = race(ours(rule, n, trials), *peers, seconds=0.5)
            rate, best = trials / mine, max(np.divide(batches, theirs))
            what, note = f"{type(rule).__name__}, N = {n}", f"{rate * SAMPLES / 1e6:.0f} M/s"
            report(f"{what}, against JAX", rate / best, at_least=10 if n <= 4 else 3, note=note)

    with tempfile.TemporaryDirectory() as folder:
        for what, most in ("first", 3000), ("cached", 50):
            run = partial(subprocess.check_output, env=os.environ | {"CBSS_CACHE": folder})
            for verb, seconds in zip(
                ["process", "sweep"], run([sys.executable, "-c", FIRST_USE]).split()
            ):
                report(f"{what} {verb}, N = 4", 1e3 * float(seconds), at_most=most, unit=" ms")
