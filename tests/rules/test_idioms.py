"""Settings, state and classes mean in a rule what they mean in plain Python."""

import dataclasses
import math
from typing import Any

import numpy as np
import pytest
from numpy import zeros as blank
from support import assert_same_bits, mild_mixture, mixed
from written import Mine, in_numpy

import cbss

X = mixed(20, 2)
STUDY = {"mixing": mild_mixture(2), "trials": 4, "samples": 30}


class Free(cbss.Rule):
    """Starts with first(self, n), and gives output(self, state, x)."""

    first: Any = None
    output: Any = None
    gain: float = 0.5
    length: int = 3
    table: Any = None

    def start(self, n):
        return {"B": np.eye(n)} | (self.first(self, n) if self.first else {})

    def update(self, state, x):
        return self.output(self, state, x) if self.output else state["B"] @ x, state


def assert_as_in_numpy(rule, x=X):
    expected = in_numpy(rule, x)[0].reshape(x.shape)
    np.testing.assert_allclose(cbss.reference.process(rule, x).outputs, expected)


@pytest.mark.parametrize(
    "draw",
    [
        lambda self, n: np.random.default_rng(1).normal(size=(n, n)) + np.empty(n).size,
        lambda self, n: np.random.RandomState(1).randn(n, n),
        lambda self, n: np.random.default_rng(self.length).normal(size=(n, n)),
    ],
)
def test_a_random_start(draw):
    assert_as_in_numpy(Free(first=lambda self, n: {"B": draw(self, n)}))


@pytest.mark.parametrize(
    "output",
    [
        lambda self, state, x: sum([x] * self.length) + len(self.length * [1.0]),
        lambda self, state, x: x * (1 << self.length) * math.exp(self.gain),
        lambda self, state, x: x * isinstance(self.gain, float) * isinstance(self.length, int),
        lambda self, state, x: x * isinstance(x, np.ndarray) * np.isscalar(self.gain),
        lambda self, state, x: self.table[np.argmin(abs(x[:, None] - self.table), axis=1)],
        lambda self, state, x: state["B"] @ x[:, np.newaxis],
    ],
)
def test_settings_and_samples_pass_for_plain_values(output):
    assert_as_in_numpy(Free(output=output, table=np.array([-1.0, 0, 1])))


def test_the_state_keeps_its_form():
    def delayed(self, state, x):
        state["line"] = [x] + state["line"][:-1]  # noqa: RUF005
        return state["line"][-1] * abs(np.sqrt(state["z"]))

    assert_as_in_numpy(Free(lambda self, n: {"line": [np.zeros(n)] * 3, "z": -4 + 0j}, delayed))


def in_place(self, state, x):
    state["m"] += x
    return state["v"]


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [
        (Free(lambda self, n: dict.fromkeys("mv", np.zeros(n)), in_place), "copy"),
        (Free(lambda self, n: {"mv": (np.zeros(n), 0)}), "each of its parts a name"),
        (Free(output=lambda self, s, x: self.table.fill(0), table=np.ones(2)), "in the state"),
        (Free(output=lambda self, s, x: s["B"][np.argmax(x)].T.fill(0)), "in place"),
        (Free(output=lambda self, s, x: np.roll(x, np.argmax(x))), "index by it"),
        (Free(output=lambda self, s, x: np.linalg.pinv(s["B"])), "np.linalg.inv"),
    ],
)
def test_what_cannot_work_has_a_remedy(rule, remedy):
    with pytest.raises(cbss.RuleError, match=remedy):
        rule.process(X)
    assert rule.table is None or rule.table.all()


def test_numpy_under_another_name_in_a_static_method():
    class Helped(Mine):
        @staticmethod
        def first(x):
            y = blank(len(x))
            y[0] = x[0]
            return y

        def update(self, state, x):
            return self.first(x), state

    assert_as_in_numpy(Helped())
    assert blank is np.zeros


def test_defaults():
    @dataclasses.dataclass
    class Slow(Mine):
        step = 0.001
        weights: np.ndarray = np.ones(2)  # noqa: RUF009
        lags: list = dataclasses.field(default_factory=list)

    assert (Slow().step, Slow().lags) == (0.001, [])
    assert Slow().weights is not Slow().weights
    assert_as_in_numpy(Slow())


def test_functions_of_one_name_are_told_apart():
    rule = Free(output=lambda self, state, x: x)
    rule.process(X)
    rule.output = lambda self, state, x: 2 * x
    assert_same_bits(rule.process(X), 2 * X)

    rule = Free(first=lambda self, n: {"B": self.table[0](n)})
    tables = [(lambda n: np.eye(n),), (lambda n: np.eye(n) + 1,)]
    result = cbss.sweep(rule, grid={"table": tables}, **STUDY)
    assert result.mean[0, -1] != result.mean[1, -1]


@pytest.mark.parametrize("is_used", [False, True])
@pytest.mark.parametrize(
    "table", [np.array([[1j, 2]], "complex64"), (0.9, [1, None]), 1j, {"a": (1,)}, np.tanh]
)
def test_settings_load_as_they_were_saved(table, is_used, tmp_path):
    rule = Free(table=table)
    (rule.partial_fit(X) if is_used else rule).save(tmp_path / "rule")
    assert repr(Free.load(tmp_path / "rule").table) == repr(table)


def test_a_result_with_such_settings_is_resumed_and_saved(tmp_path):
    rule = Free(table={"a": np.ones(2)})
    for _ in range(2):
        result = cbss.sweep(rule, checkpoint=tmp_path / "checkpoint", **STUDY)
    result.save(tmp_path / "result")
    assert repr(cbss.load(tmp_path / "result").separators["Free"]) == repr(rule)


def test_only_a_default_function_is_taken_from_the_class(tmp_path):
    class Shaped(Mine):
        g: Any = lambda y: y**3

        def update(self, state, x):
            return self.g(x), state

    Shaped().save(tmp_path / "default")
    assert_same_bits(Shaped.load(tmp_path / "default").process(X), Shaped().process(X))
    Shaped(g=lambda y: -y).partial_fit(X).save(tmp_path / "used")
    assert_same_bits(cbss.load(tmp_path / "used").process(X), -X)
    Shaped(g=lambda y: -y).save(tmp_path / "unused")
    with pytest.raises(cbss.RuleError, match="make the rule anew"):
        cbss.load(tmp_path / "unused").process(X)
