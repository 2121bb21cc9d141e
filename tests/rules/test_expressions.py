"""C agrees with plain numpy to rounding, and with the twin bit for bit."""

import numpy as np
import pytest
from numpy import zeros
from scipy.special import expit
from support import DTYPES, assert_same_bits
from written import of_function

from cbss.reference.rule import Evaluator, Traced
from cbss.rules.series import spelt_out

POINTS = np.array([-3.0, -1, 1, 3])


def matrix(x):
    return np.outer(x, np.roll(x, 1)) + np.diag(x + 4)[::-1]


def assigned(x):
    A = zeros((3, 3), x.dtype)
    A[0], A[1:, 2] = x, x[1] * x[2]
    row = A[1]  # a view
    row += 2
    A[[2], [0]] = np.array([x[0] + 1])
    np.fill_diagonal(A, A.diagonal() * 3)
    first = total = x[0]
    total += 1  # a scalar, which is no view
    return A + first * total


def masked(x):
    x[x.real > 0.2] = 5
    return x


def by_index(x):
    line, k = np.array([x[0], x[1], 7]), np.argmax(abs(x))
    line[k] = line[k - 1] + 1
    return line


def views(x):
    A, z, real = matrix(x), x + 2j, x.real.copy()
    diagonal, re, same, also = np.diag(A), z.real, x.astype(x.dtype, copy=False), real.conj()
    A *= 2
    z *= 3
    z.imag[0] = 5
    same += 1
    also += 1
    return [diagonal, re, abs(z), x, real]


def keeps_its_kind(x):
    numbers, flags, roots = np.zeros(3), x.real > 9, np.zeros(3, complex)
    numbers[:], flags[0], roots[:] = x.real > 0, x.real[0], -abs(x)
    joined = np.concatenate([x.real[:2] > 0, [0.5]])
    return [numbers + numbers, flags, np.sqrt(roots).imag, joined + joined, (flags @ flags) * x]


def by_indices(x):
    A, k, points = matrix(x), np.argmax(abs(x)), np.array(POINTS)
    A[:, k] = x
    A[k, 0] += 1
    row = A[k]
    A[k] += x
    row[1:] *= 2
    nearest = np.argmin(abs(x[:, None] - points), axis=1)
    return [
        *A,
        row,
        A[1:, k][0] * x,
        points[nearest],
        np.take(POINTS, nearest),
        x[np.argsort(abs(x))],
    ]


def into(x):
    a, b, c = np.ones_like(x), x.real.copy(), np.arange(3.0)
    np.divide(1, x, out=a, where=abs(x) > 1)
    np.clip(b, -1, 1, out=b)
    np.copyto(c, b, where=b > 0)
    return [a, b, c]


def with_nan(x):
    a = np.where(x.real > 0, np.nan, x.real)
    return [*np.fmax(a, -1), *np.nan_to_num(np.sort(a)), np.argmax(a), np.argmin(a)]


EXPRESSIONS = {
    "arithmetic": lambda x: (1 - x) * (x + 2) / (x[0] - 7) - (-x) / 3 + 2 / (5 + x),
    "powers": lambda x: [x**2, x**3, (x + 5) ** -2, x**0, abs(x) ** 1.5, abs(x) ** 0.3, 2**x],
    "parts": lambda x: [
        np.conj(x) * x[0],
        x.conjugate(),
        x.real,
        np.imag(x),
        np.abs(x),
        np.sign(x),
    ],
    "functions": lambda x: [
        np.sqrt(x + 9),
        np.tanh(x / 2),
        np.exp(x),
        np.log(x + 9),
        np.log1p(x / 9),
    ],
    "waves": lambda x: [np.sin(3 * x), np.cos(x), np.cosh(x), np.angle(x), np.exp(1j * x).imag],
    "choices": lambda x: [
        np.where((x.real > 0) & ~(abs(x) >= 1) | (x == x[0]), x, 2),
        np.minimum(x.real, x[0].real) + np.maximum(0.1, x.imag),
        x.real.clip(-0.5, 0.3) + np.clip(abs(x), None, 1) * (x.real < 0),
    ],
    "sums": lambda x: [
        x.sum(),
        np.sum(x.real > 0),
        x.mean(),
        x.var(),
        abs(x).max(),
        sum(x),
        x.prod(),
    ],
    "products": lambda x: [matrix(x) @ x, x @ matrix(x).T, np.einsum("ij,j", matrix(x), x)],
    "inner": lambda x: [
        np.vdot(x, x[::-1]),
        np.dot(x, x),
        np.vecdot(x, x + 1),
        np.trace(matrix(x)),
    ],
    "triangles": lambda x: np.tril(matrix(x), -1) + np.triu(matrix(x)) * matrix(x).sum(axis=0),
    "norms": lambda x: [np.linalg.norm(a, o) for a, o in [(x, 1), (x, np.inf), (matrix(x), None)]],
    "rows": lambda x: matrix(x) / np.linalg.norm(matrix(x), axis=1, keepdims=True),
    "solve": lambda x: np.linalg.solve(matrix(x), x) + np.linalg.det(matrix(x)) / 50,
    "inverse": lambda x: np.linalg.inv(matrix(x)) + np.linalg.inv(np.diag(x + 4)[::-1]),
    "cholesky": lambda x: np.linalg.cholesky(np.outer(x, x.conj()) + np.eye(3)),
    "joining": lambda x: np.concatenate(
        [x[1:], [1], np.append(x, x[0]), np.r_[1.0, 2], np.flip(x)]
    ),
    "stacking": lambda x: np.vstack([x, np.cumsum(x), np.full(3, x[1])]).T.reshape(-1),
    "decisions": lambda x: [np.round(3 * x.real), np.floor(x.real), 7 * x.real % 2, expit(x.real)],
    "nearest": lambda x: np.array(POINTS)[np.argmin(abs(x[0] - POINTS))],
    "assigned": assigned,
    "masked": masked,
    "by index": by_index,
    "by indices": by_indices,
    "views": views,
    "kinds": keeps_its_kind,
    "out and where": into,
    "NaN": with_nan,
    "lists": lambda x: [
        np.concatenate(([x[0]], x[:-1])) + np.append(x[1:], [x[0]]),
        np.sum([x, x], axis=0) + np.mean([x[0], 1]) + np.max([abs(x[0]), 1]),
        np.diag([x[0], 1, 2]) @ x + (np.diag(x.real > 0) + np.diag(x.real > 0)) @ x,
    ],
    "r_ and c_": lambda x: np.c_[np.r_[x[0], 1, x[1:]], np.r_[0:3, x[2]]],
    "statistics": lambda x: [
        np.median(x.real),
        np.average(x, weights=abs(x)),
        np.ptp(x.real) + np.count_nonzero(x.real > 0) + np.max(x.real, initial=0),
        np.sum(x, where=x.real > 0) + np.sum(3 * x.real, dtype=int),
        np.linalg.slogdet(matrix(x))[1],
    ],
    "more functions": lambda x: [
        np.select([x.real > 1, x.real < -1], [1, -1], x),
        np.sinc(x.real) + np.cbrt(x.real) + np.fix(x.real) + divmod(x.real, 2)[0],
    ],
}


def samples(rng, count, dtype):
    x = rng.normal(size=(count, 3))
    return (x + 1j * rng.normal(size=x.shape) if "complex" in dtype else x).astype(dtype)


def assert_agreement(function, x, tolerance):
    rule = of_function(function)
    found = np.array([rule.partial_fit(sample[None]).state_["value"] for sample in x])
    expected = np.array([function(sample.astype(np.result_type(x, float))) for sample in x])
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)

    stage = rule._stage()
    twin = Traced(stage.program, np.empty((0, 1), stage.state.dtype))
    with np.errstate(all="ignore"):
        twin.step(x[-1][:, None])
    assert_same_bits(twin.state[:, 0], stage.state[: len(twin.state)])


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("name", EXPRESSIONS)
def test_what_authors_write(name, dtype):
    x = samples(np.random.default_rng(0), 30, dtype)
    assert_agreement(EXPRESSIONS[name], x, 1e-12 if dtype == "float64" else 3e-4)


# Each is bounded and smooth but for the choices, so that rounding errors do not grow.
STEPS = [
    lambda a, b: a + b,
    lambda a, b: a - b[::-1],
    lambda a, b: -a * b / (1 + abs(a) * abs(b)),
    lambda a, b: a / (2 + abs(b) ** 2) - 0.5,
    lambda a, b: np.tanh(a.real) + np.conj(b),
    lambda a, b: np.exp(-abs(a)) * b,
    lambda a, b: np.log(1 + abs(a)) - np.sqrt(1 + abs(b)),
    lambda a, b: np.where(a.real > b.real + 0.123, a, -b),
    lambda a, b: np.maximum(a.real, b.imag) + np.clip(b.real, -1, 0.5),
    lambda a, b: np.tril(np.outer(a, b)) @ a.conj() / (1 + np.linalg.norm(a) ** 2),
    lambda a, b: np.linalg.solve(np.eye(3) + np.outer(a, a.conj()), b),
    lambda a, b: np.concatenate([a[1:], b[:1]]) - np.sum(b) / 3 + a * 0 + b * 1,
    lambda a, b: (a / (1 + abs(a))) ** 3 - (-b),
]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("seed", range(5))
def test_random_expressions(seed, dtype):
    rng = np.random.default_rng([seed, DTYPES.index(dtype)])
    plan = [(rng.choice(STEPS), *rng.integers(max(k - 3, 0), k + 2, 2)) for k in range(14)]

    def function(x):
        found = [x, x[::-1] / 2]
        for step, a, b in plan:
            found.append(step(found[a], found[b]))
        return found

    assert_agreement(function, samples(rng, 10, dtype), 2000 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["exp", "log", "tanh", "sin", "cos", "arctan"])
def test_the_series_over_their_whole_range(name, dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    top = 100 if name in ("sin", "cos") else info.max / 2
    sizes = np.r_[
        np.geomspace(float(info.smallest_subnormal), float(top), 5000), rng.uniform(0, 100, 5000)
    ]
    x = np.r_[sizes, -sizes, rng.normal(size=5000), 0, np.nan, np.inf, -np.inf].astype(dtype)
    nodes, result = spelt_out(name, info.dtype)
    with np.errstate(all="ignore"):
        found = Evaluator(nodes, [result], info.dtype)(len(x), input=x[None])[0]
        expected = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
    floor = info.eps if name in ("sin", "cos") else 4 * info.smallest_subnormal
    np.testing.assert_allclose(found, expected, rtol=4 * info.eps, atol=floor)
