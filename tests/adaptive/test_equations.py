"""The recursions against answers worked out independently of them."""

import itertools

import numpy as np
import pytest
from support import F1, mild_mixture, mixed, sources

import cbss
from cbss.reference import ns


def test_published_ns_follows_the_papers_scalar_formulas():
    mu, mu_gamma, mu_m, eps = 0.002, 0.02, 0.02, -1
    inputs = sources("4-PAM", 500, 2) @ F1.T
    h, gamma, xx, x1x2, y1y2, expected = np.zeros(2), np.ones(2), np.ones(2), 0, 0, []
    for x in inputs:
        lam = np.sqrt(gamma)
        y = lam * (x + h * x[::-1])
        dh = np.empty(2)
        for i, j in (0, 1), (1, 0):
            dh[i] = mu * lam[i] * eps * (2 * y[i] ** 3 + y[j] * y1y2 - y[i] * y[j] ** 2) * (
                x[j] - lam[i] * y[i] * (x1x2 + xx[j] * h[i])
            ) + mu * eps * y[0] * y[1] * lam[i] * (
                x1x2 * (lam[j] * h[j] - lam[i] * y1y2) + xx[j] * (lam[j] - lam[i] * h[i] * y1y2)
            )
        h, gamma, xx = h + dh, gamma + mu_gamma * (1 - y**2), xx + mu_m * (x**2 - xx)
        x1x2, y1y2 = x1x2 + mu_m * (x[0] * x[1] - x1x2), y1y2 + mu_m * (y[0] * y[1] - y1y2)
        expected.append(y)
    outputs = cbss.NS.as_published(mu, mu_gamma, mu_m, eps).process(inputs)
    np.testing.assert_allclose(outputs, expected, atol=1e-11)


def normalised(H, x):
    lam = 1 / np.sqrt(np.mean(abs(H @ x) ** 2, 1))
    return lam, lam[:, None] * (H @ x)


def contrast(H, x, beta):
    """Eq. 13; circular complex signals have one |rho|^2 in their cross cumulant, not two."""
    y = normalised(H, x)[1]
    p, weight = abs(y) ** 2, 1 if np.iscomplexobj(x) else 2
    cross = sum(
        np.mean(p[i] * p[j]) - weight * abs(np.mean(y[i] * y[j].conj())) ** 2
        for i, j in itertools.combinations(range(len(y)), 2)
    )
    return np.mean(p**2, 1).sum() - beta * cross


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("n", "beta", "offset"), [(2, 1, 0), (4, 1, 0), (3, 3, 1.7)])
def test_eq_29_is_the_gradient_of_eq_13(dtype, n, beta, offset):
    x, H = mixed(200, n, dtype).T, mild_mixture(n, dtype, seed=5)
    lam, y = normalised(H, x)
    V, rho = (H @ x @ x.conj().T / 200)[..., None], (y @ y.conj().T / 200)[..., None]
    gradient = ns.climb(0, 1, beta, offset, x, y, lam[:, None], V, rho).mean(-1)
    for seed in range(3):
        direction = mild_mixture(n, dtype, seed) - np.eye(n) * seed
        slope = contrast(H + 1e-6 * direction, x, beta) - contrast(H - 1e-6 * direction, x, beta)
        assert 2 * np.vdot(gradient, direction).real == pytest.approx(slope / 2e-6, rel=1e-6)


def test_published_pws_follows_its_description():
    mu, mu_gamma, mu_t = 0.005, 0.02, 0.01
    inputs = sources("4-PAM", 500, 2) @ F1.T
    t, gamma, angle, expected = 0, np.ones(2), 0, []
    for x in inputs:
        v = np.array([x[0], x[1] + t * x[0]])
        w = np.sqrt(gamma) * v
        y = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ w
        t, gamma = t - mu_t * v[1] * x[0], gamma + mu_gamma * (1 - w**2)
        angle += 2 * np.arctan(-mu * y[0] * y[1] * (y[0] ** 2 - y[1] ** 2) / 2)
        expected.append(y)
    outputs = cbss.PWS.as_published(mu, mu_gamma, mu_t, -1).process(inputs)
    np.testing.assert_allclose(outputs, expected, atol=1e-11)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_pws_turns_up_the_gradient_of_eq_5(dtype):
    x, mu = mixed(1, 2, dtype, "uniform"), 1e-7
    pws = cbss.PWS.as_published(mu, 0, 0, 1).partial_fit(x)

    def contrast(s):
        return (abs(np.array([[1, s], [-np.conj(s), 1]]) @ x[0]) ** 4).sum()

    gradient = sum(
        u * (contrast(1e-6 * u) - contrast(-1e-6 * u)) / 2e-6
        for u in ([1, 1j] if "complex" in dtype else [1])
    )
    assert pws.components_[0, 1] == pytest.approx(mu * gradient / 4, rel=1e-5)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_published_easi_follows_its_matrix_formula(dtype):
    inputs, mu, B = mixed(300, 3, dtype), 0.01, np.eye(3)
    for x in inputs:
        y = B @ x
        g, outer = abs(y) ** 2 * y, lambda a, b: np.outer(a, b.conj())
        whiten = (outer(y, y) - np.eye(3)) / (1 + mu * np.vdot(y, y))
        B = B - mu * (whiten + (outer(g, y) - outer(y, g)) / (1 + mu * abs(np.vdot(y, g)))) @ B
    np.testing.assert_allclose(cbss.EASI.as_published(mu).fit(inputs).components_, B, atol=1e-12)


def test_pws_stays_orthogonal_in_single_precision():
    """With its whitening held at I, the demixing matrix is the rotation itself."""
    pws, x = cbss.PWS.as_published(1e-4, 0, 0), mixed(100_000, 3, "float32")
    for _ in range(50):
        pws.partial_fit(x)
    np.testing.assert_allclose(pws.components_ @ pws.components_.T, np.eye(3), atol=1e-5)


def test_safe_pws_whitens_with_a_triangular_matrix():
    x = mixed(20_000, 4) * [1, 10, 0.1, 3]
    pws = cbss.PWS(step=0).fit(x)
    np.testing.assert_allclose(np.triu(pws.components_, 1), 0)
    np.testing.assert_allclose(np.cov(pws.transform(x).T), np.eye(4), atol=0.02)
