"""A 16-bit sweep against APyTypes and pyfxp, which get the same operations and formats.

The peers are given their samples, and score nothing. They skip the repair of PWS's rotation.
"""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pyfxp
from apytypes import APyFixed, APyFixedArray, OverflowMode, QuantizationMode
from harness import THREADS, mild_mixture, race, report, section
from pyfxp.constants import HALF_UP, SAT

import cbss
from cbss.rules.fixed.formats import fitting
from cbss.rules.fixed.ranges import step_of
from cbss.rules.operations import operands

TRIALS, SAMPLES, PEER_SAMPLES = 8192, 4000, 100
SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}


def step_text(fixed):
    """Lines of Python that turn the state s0, s1, ... and x0, x1 into the next state."""
    program = fixed._ready().program
    graph, formats = program.floating, fixed.formats_
    stored = {k: program.table[row].format for k, row in zip(graph.update, program.state_rows)}
    lines, needed = [], {*graph.output, *graph.update}
    for k in reversed(step_of(graph)):
        given = operands(graph.nodes[k]) if k in needed else ()
        needed.update(given[-1:] if graph.nodes[k][0] == "pick" else given)
    for k in sorted(needed):
        name, a, b = (*graph.nodes[k], None)[:3]
        if name == "pick":
            lines.append(f"v{k} = v{graph.nodes[k][-1]}")
        elif name == "constant":
            bits, fraction = fitting(16, abs(a), 0)
            lines.append(f"v{k} = constant({a!r}, {bits - fraction}, {fraction})")
        elif name in ("state", "input"):
            lines.append(f"v{k} = {'s' if name == 'state' else 'x'}{a}")
        else:
            bits, fraction = formats.get(f"t{k}") or stored.get(k) or formats["y"]
            value = f"v{a} {SIGNS[name]} v{b}" if name in SIGNS else f"{name}(v{a})"
            lines.append(f"v{k} = cast({value}, {bits - fraction}, {fraction})")
    moving = [(at, k) for at, k in enumerate(graph.update) if graph.nodes[k][0] != "constant"]
    start = [word * 2.0 ** -stored[k].fraction for word, k in zip(program.start, graph.update)]
    return lines + [f"s{at} = v{k}" for at, k in moving], start


def with_apytypes(lines, start, x):
    modes = {"quantization": QuantizationMode.RND, "overflow": OverflowMode.SAT}
    step = compile("\n".join(lines), "step", "exec")
    tools = {
        "constant": APyFixed.from_float,
        "cast": lambda a, whole, fraction: a.cast(whole, fraction, **modes),
        "negative": lambda a: -a,
        "root": lambda a: APyFixedArray.from_float(np.sqrt(a.to_numpy()), 3, 13),
    }
    shares = [
        [[APyFixedArray.from_float(row.copy(), 3, 13) for row in sample] for sample in share.T]
        for share in np.array_split(x.transpose(0, 2, 1), THREADS)
    ]

    def run(share):
        ones = np.ones(share[0][0].shape)
        names = tools | {
            f"s{k}": APyFixedArray.from_float(v * ones, 3, 29) for k, v in enumerate(start)
        }
        for names["x0"], names["x1"] in share:
            exec(step, names)

    return lambda: list(ThreadPoolExecutor(THREADS).map(run, shares))


def with_pyfxp(lines, start, x):
    cast = numba.njit(inline="always")(
        lambda a, whole, fraction: pyfxp.fxpt(a, whole, fraction, True, HALF_UP, SAT)
    )
    state = [f"s{k}" for k in range(len(start))]
    text = [
        "def run(x, ends):",
        "    for trial in prange(len(x)):",
        *(f"        {name} = {value}" for name, value in zip(state, start)),
        "        for t in range(x.shape[1]):",
        "            x0, x1 = x[trial, t, 0], x[trial, t, 1]",
        *(f"            {line}" for line in lines),
        f"        ends[trial] = {' + '.join(state)}",
    ]
    names = {"prange": numba.prange, "constant": cast, "cast": cast}
    names |= {"root": np.sqrt, "negative": np.negative}
    exec("\n".join(text), names)
    run = numba.njit(parallel=True, fastmath=True, error_model="numpy")(names["run"])
    return lambda: run(x, np.empty(len(x)))


def main():
    section("Fixed point: 2 x 2, 16 bits, and 32 for the state")
    mixing = mild_mixture(2)
    x = np.random.default_rng(0).choice([-1.0, 1], (TRIALS, PEER_SAMPLES, 2)) @ mixing.T
    study = {"mixing": mixing, "trials": TRIALS, "samples": SAMPLES, "every": 20}
    for kind in (cbss.NS, cbss.PWS, cbss.EASI):
        floating = kind.as_published()
        fixed = cbss.FixedPoint(floating).calibrate(x[:50].reshape(-1, 2))
        lines, start = step_text(fixed)
        ours, in_floats, apytypes, in_numba = race(
            lambda fixed=fixed: cbss.sweep(fixed, **study),
            lambda floating=floating: cbss.sweep(floating, **study),
            with_apytypes(lines, start, x),
            with_pyfxp(lines, start, x),
        )
        name, share = kind.__name__, PEER_SAMPLES / SAMPLES
        report(f"{name} against APyTypes", apytypes / share / ours, at_least=20)
        report(f"{name} against pyfxp in numba", in_numba / share / ours, at_least=3)
        report(f"{name} against float64", in_floats / ours, at_least=1 / 3)
