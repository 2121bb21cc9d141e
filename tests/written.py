"""Rules as users write them, and what plain numpy makes of them."""

import numpy as np

import cbss


class Mine(cbss.Rule):
    step: float = 0.005

    def start(self, n):
        return {"B": np.eye(n)}

    def update(self, state, x):
        B = state["B"]
        y = B @ x
        g = y * abs(y) ** 2
        change = np.outer(y, y.conj()) - np.eye(len(y))
        change += np.outer(g, y.conj()) - np.outer(y, g.conj())
        return y, {"B": B - self.step * change @ B}


class Lagged(cbss.Rule):
    """Has a delay line, a count, a mean, and settings that shape the graph."""

    step: float = 0.002
    lag: int = 2
    nonlinearity: str = "tanh"
    gain: float = 1.0

    def start(self, n):
        return {
            "B": self.gain * np.eye(n),
            "past": np.zeros((self.lag, n)),
            "t": 0,
            "m": np.zeros(n),
        }

    def update(self, state, x):
        t, past = state["t"] + 1, state["past"]
        y = state["B"] @ (x - state["m"])
        g = np.zeros(len(y), y.dtype)
        for i in range(len(y)):
            g[i] = np.tanh(y[i] / 4) if self.nonlinearity == "tanh" else np.exp(-abs(y[i])) * y[i]
        change = np.eye(len(y)) - np.outer(g + y, y.conj()) + 0.1 * np.outer(y, past[-1].conj())
        B = state["B"] + np.where(t % 3 == 0, self.step, 0) * change @ state["B"]
        past = np.concatenate([y[None], past[:-1]])
        return y, {"B": B, "past": past, "t": t, "m": state["m"] + (x - state["m"]) / (t + 50)}

    def channel_means(self, state):
        return state["m"]


def in_numpy(rule, x):
    state, outputs = rule.start(x.shape[1]), []
    for sample in x:
        y, state = rule.update(state, sample.copy())
        outputs.append(np.array(y))
    return np.array(outputs), state


def of_function(function):
    """A rule whose state's "value" is that function of the last sample."""

    class Function(cbss.Rule):
        def start(self, n):
            with np.errstate(all="ignore"):
                shape = np.shape(function(np.arange(1.0, n + 1)))
            return {"B": np.eye(n), "value": np.zeros(shape)}

        def update(self, state, x):
            return x, {"B": state["B"], "value": function(x.copy())}

    return Function()
