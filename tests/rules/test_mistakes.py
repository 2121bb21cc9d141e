"""Mistakes name the user's line and the remedy; builds are never stale; files run no code."""

import json
import math
import subprocess

import numpy as np
import pytest
from support import mixed
from written import Mine

import cbss
from cbss._support import storage
from cbss.rules import building

X = mixed(50, 2)
PLAIN = np.zeros(2)
GAIN = 1.0


def branch(B, y):
    if y[0] > 0:  # this line
        B = -B
    return B


def loop(B, y):
    while abs(y).max() > 1:  # this line
        y = y / 2


def into_a_plain_array(B, y):
    PLAIN[0] = y[0]  # this line


MISTAKES = {
    branch: "np.where",
    loop: "fixed length",
    into_a_plain_array: "inside the rule",
    (lambda B, y: B * max(y[0], 1)): "np.maximum",  # this line
    (lambda B, y: B * math.tanh(y[0])): "numpy's functions",  # this line
    (lambda B, y: np.linalg.eigh(B)[1]): "eigh is not supported",  # this line
    (lambda B, y: B * np.arcsin(y)): "arcsin is not supported",  # this line
    (lambda B, y: B * y[y > 0].sum()): "np.where",  # this line
    (lambda B, y: B * ((1j * y) > 0)): "abs",  # this line
    (lambda B, y: B @ np.ones(3)): "mismatch",  # this line
    (lambda B, y: B.argpartition(0)): "no .argpartition",  # this line
}


def with_change(change):
    class Changed(Mine):
        def update(self, state, x):
            y = state["B"] @ x
            return y, {"B": change(state["B"], y)}

    return Changed()


@pytest.mark.parametrize("change", MISTAKES)
def test_the_line_and_the_remedy_are_named(change):
    with pytest.raises(
        cbss.RuleError, match=rf'test_mistakes.py", line \d+.*\n.*# this line\n.*{MISTAKES[change]}'
    ):
        with_change(change).process(X)
    assert type(np.zeros) is type(len)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda B, y: np.vstack([B, y]),
            r"return y.*\n.*'B' changes its shape from \(2, 2\) to \(3, 2\)",
        ),
        (lambda B, y: B + np.random.default_rng().normal(), "draws random numbers"),
        (lambda B, y: 1j * B, "complex, but the samples are real"),
        (lambda B, y: None, "not with None"),
    ],
)
def test_what_a_rule_returns(change, cause):
    with pytest.raises(cbss.RuleError, match=cause):
        with_change(change).process(X)


def test_mistakes_in_the_class():
    class Counting(Mine):
        def update(self, state, x):
            self.step *= 0.99
            return x, state

    class Nameless(Mine):
        def start(self, n):
            return {"W": np.eye(n)}

    class Forgetful(Mine):
        def update(self, state, x):
            return x, {}

    for kind, cause in (Counting, "use the state"), (Nameless, "demixing"), (Forgetful, "all of"):
        with pytest.raises(cbss.RuleError, match=cause):
            kind().process(X)
    with pytest.raises(cbss.RuleError, match="'score' is a name"):
        type("Clash", (Mine,), {"__annotations__": {"score": float}, "score": 1.0})
    with pytest.raises(ValueError, match="a setting of Mine"):
        Mine().stepp = 1


def test_a_graph_past_the_limit():
    with pytest.raises(cbss.RuleError, match="over 50,000 operations"):
        Mine().process(mixed(10, 64))


@pytest.mark.parametrize(("compiler", "cause"), [("no-such-cc", "Install gcc"), ("false", "CC")])
def test_no_compiler(compiler, cause, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    rule = with_change(lambda B, y: B * 0.123)
    with pytest.raises(cbss.RuleError, match=cause):
        rule.process(X)
    assert cbss.reference.process(rule, X).outputs.shape == X.shape


def test_a_changed_constant_is_built_anew_and_the_same_one_is_not(monkeypatch):
    rule = with_change(lambda B, y: GAIN * B)
    assert rule.fit(X).components_[0, 0] == 1
    monkeypatch.setitem(globals(), "GAIN", 0.5)
    assert rule.fit(X).components_[0, 0] == 0.5 ** len(X)
    monkeypatch.setattr(building, "_loaded", {})
    monkeypatch.setattr(subprocess, "run", None)
    assert rule.fit(X).components_[0, 0] == 0.5 ** len(X)


def test_no_name_can_break_the_c(tmp_path):
    names = ["int", "a*/b", "a b", "é", "", "I", "_Bool", "9", "a\nb"]

    class Odd(Mine):
        double: float = 0.5

        def start(self, n):
            return {"B": np.eye(n)} | dict.fromkeys(names, 1.0)

        def update(self, state, x):
            y = state["B"] @ x  # */ ??/ /* é \
            return y, state | {name: state[name] * self.double for name in names}

    Odd.__name__ = "*/ Odd"
    (tmp_path / "odd.c").write_text(Odd().fit(X).to_c("odd"), "ascii")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    assert subprocess.run(["cc", *strict, "-c", "odd.c"], cwd=tmp_path).returncode == 0
    with pytest.raises(ValueError, match="C identifier"):
        Odd().fit(X).to_c("not a name")


@pytest.mark.parametrize(
    "node",
    [
        ["constant", "1); abort(); ("],
        ["state", 99],
        ["system", 0],
        ["add", 0, 10**6],
        ["input", "0"],
    ],
)
def test_a_file_holds_nothing_but_arithmetic(node, tmp_path):
    Mine().partial_fit(X).save(tmp_path / "rule")
    with storage.reading(tmp_path / "rule", "separator") as (header, arrays):
        header = json.loads(json.dumps(header))
    header["programs"][0]["nodes"][-1] = node
    storage.write(tmp_path / "rule", "separator", header, arrays)
    with pytest.raises(ValueError, match="damaged"):
        cbss.load(tmp_path / "rule")
