"""Well-known rules, written as a user would. All take real and complex samples of about unit power
and zero mean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .rule import Rule

State = dict[str, Any]


class Infomax(Rule):
    """Bell and Sejnowski's Infomax with Amari's natural gradient, for super-Gaussian sources.

    Parameters
    ----------
    step : float
    """

    step: float = 0.002

    def start(self, n: int) -> State:
        return {"B": np.eye(n)}

    def update(self, state: State, x: NDArray) -> tuple[NDArray, State]:
        B = state["B"]
        y = B @ x
        score = np.sign(y) * np.tanh(abs(y)) if np.iscomplexobj(y) else np.tanh(y)
        return y, {"B": B + self.step * B - np.outer(self.step * score, y.conj() @ B)}


class MultiUserCMA(Rule):
    """Papadias and Paulraj's constant modulus algorithm for several users, for sub-Gaussian
    sources. With `n_sources` it has that many outputs, and no subspace stage.

    Parameters
    ----------
    step : float
    modulus : float
        E|s|^4 / E|s|^2: 1 for PSK, 1.32 for 16-QAM.
    penalty : float
        The weight of the correlations between outputs, which keeps them on different users.
    rate : float
        At which those correlations are followed.
    """

    step: float = 0.005
    modulus: float = 1.0
    penalty: float = 2.0
    rate: float = 0.02

    def start(self, n: int) -> State:
        outputs = self.n_sources or n
        return {"B": np.eye(outputs, n), "R": np.zeros((outputs, outputs))}

    def update(self, state: State, x: NDArray) -> tuple[NDArray, State]:
        B, R = state["B"], state["R"]
        y = B @ x
        error = (abs(y) ** 2 - self.modulus) * y + self.penalty * (R @ y)
        products = np.outer(y, y.conj()) * (1 - np.eye(len(y)))
        return y, {
            "B": B - np.outer(self.step * error, x.conj()),
            "R": R + self.rate * (products - R),
        }


class HeraultJutten(Rule):
    """Herault and Jutten's feedback network, y = x - C y, for sub-Gaussian sources that each rule
    one channel.

    Parameters
    ----------
    step : float
    """

    step: float = 0.005

    def start(self, n: int) -> State:
        return {"C": np.zeros((n, n))}

    def update(self, state: State, x: NDArray) -> tuple[NDArray, State]:
        C, identity = state["C"], np.eye(len(x))
        y = np.linalg.solve(identity + C, x)
        change = np.outer(self.step * abs(y) ** 2 * y, y.conj())
        return y, {"C": C + change * (1 - identity)}

    def demixing(self, state: State) -> NDArray:
        return np.linalg.inv(np.eye(len(state["C"])) + state["C"])


class NonlinearPCA(Rule):
    """Pajunen and Karhunen's nonlinear PCA by recursive least squares, behind adaptive whitening,
    for sub-Gaussian sources.

    Parameters
    ----------
    forgetting : float
        Of the least squares, just under 1.
    whitening_step : float
    """

    forgetting: float = 0.99
    whitening_step: float = 0.005

    def start(self, n: int) -> State:
        return {"V": np.eye(n), "W": np.eye(n), "P": np.eye(n)}

    def update(self, state: State, x: NDArray) -> tuple[NDArray, State]:
        V, W, P = state["V"], state["W"], state["P"]
        white = V @ x
        y = W @ white
        z = np.tanh(y.real) + 1j * np.tanh(y.imag) if np.iscomplexobj(y) else np.tanh(y)
        h = P @ z
        gain = h / (self.forgetting + (z.conj() @ h).real)
        # Rounding would let P drift from being Hermitian, and the recursion would blow up.
        lower = np.tril(P - np.outer(gain, h.conj()), -1)
        P = lower + lower.conj().T + np.diag((np.diag(P) - gain * h.conj()).real)
        W = W + np.outer(gain, white.conj() - z.conj() @ W)
        V = V + self.whitening_step * V - np.outer(self.whitening_step * white, white.conj() @ V)
        return y, {"V": V, "W": W, "P": P / self.forgetting}

    def demixing(self, state: State) -> NDArray:
        return state["W"] @ state["V"]
