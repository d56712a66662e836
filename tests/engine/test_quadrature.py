"""Whole fits against enumeration and quadrature, done here with dense algebra and none of the package's code."""

import itertools

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import linalg, special, stats
from wrong_samplers import EagerBirths, WithoutJacobian

import thinslab as ts
from thinslab.engine import sampling
from thinslab.estimator.classifier import SparseClassifier

LIMIT = 4.2
FIXED = {"standardize": False, "draws": 5000, "random_state": 1, "n_jobs": 1}


def problem(n, p):
    rng = np.random.default_rng(n * p)
    X = rng.standard_normal((n, p)) + 1
    X[:, 1] = 0.9 * X[:, 0] + 0.35 * X[:, 1]
    return X, 3 + 1.2 * X[:, 0] - 0.5 * X[:, -1] + 0.4 * rng.standard_normal(n)


def enumerated(p, log_prior, spike, slab):
    active = np.array(list(itertools.product([False, True], repeat=p)))
    return np.where(active, slab**2, spike**2), log_prior(active.sum(axis=1)), active


def on_grid(p, local, variance):
    """The trapezoid rule in the logarithm of each predictor's local parameter."""
    logs = np.arange(-11, 9, 0.8)
    log_weights = local.logpdf(np.exp(logs)) + logs
    index = np.indices((len(logs),) * p).reshape(p, -1).T
    return variance(np.exp(logs)[index]), log_weights[index].sum(axis=1), None


def mixed(points, log_weights, nodes_at):
    """One more hyperparameter, integrated over the given points."""
    parts = [nodes_at(point) for point in points]
    weights = [part[1] + log_weight for part, log_weight in zip(parts, log_weights, strict=True)]
    return np.vstack([part[0] for part in parts]), np.concatenate(weights), None


def over_quantiles(distribution, count, nodes_at):
    levels, weights = np.polynomial.legendre.leggauss(count)
    return mixed(distribution.ppf((levels + 1) / 2), np.log(weights), nodes_at)


def bernoulli(p, rate):
    return lambda k: k * np.log(rate) + (p - k) * np.log1p(-rate)


CASES = {
    "two normals": (ts.SpikeSlab(0.3, 0.1, 1.5), 7, lambda p: enumerated(p, bernoulli(p, 0.3), 0.1, 1.5)),
    "point mass": (
        ts.SpikeSlab(ts.Beta(1, 3), 0, 1),
        7,
        lambda p: enumerated(p, lambda k: special.betaln(1 + k, 3 + p - k), 0, 1),
    ),
    "soft": (ts.SoftSpikeSlab(0.5, 2, 0.1, 2), 7, lambda p: enumerated(p, bernoulli(p, 0.2), 0.1, 2)),
    "ridge": (
        ts.Ridge(ts.Uniform(0.1, 2)),
        7,
        lambda p: over_quantiles(stats.uniform(0.1, 1.9), 30, lambda s: (np.full((1, p), s**2), np.zeros(1))),
    ),
    "laplace": (ts.Laplace(0.5), 3, lambda p: on_grid(p, stats.expon(), lambda e: 2 * 0.5**2 * e)),
    "horseshoe": (
        ts.Horseshoe(0.3),
        3,
        lambda p: on_grid(p, stats.halfcauchy(), lambda local: (0.3 * local) ** 2),
    ),
    "regularized": (
        ts.RegularizedHorseshoe(0.3, slab_scale=1, slab_df=6),
        3,
        lambda p: over_quantiles(
            stats.invgamma(3, scale=3),
            8,
            lambda c2: on_grid(
                p, stats.halfcauchy(), lambda local: c2 * (0.3 * local) ** 2 / (c2 + (0.3 * local) ** 2)
            ),
        ),
    ),
}


def exact_gaussian(X, y, nodes, noises, known=0.0):
    """Posterior means of the flat intercept, β, |β| > 0.4, σ and the indicators, under a uniform prior on σ."""
    variances, log_prior, active = nodes
    basis = linalg.null_space(np.ones((1, len(y))))
    A, z = basis.T @ X, basis.T @ y
    logs, moments = [], []
    for noise, weight in noises:
        M = (A * variances[:, None, :]) @ A.T + basis.T * (noise**2 + known) @ basis
        solved = np.linalg.solve(M, np.column_stack([A, z]))
        mean = variances * (solved[:, :, -1] @ A)
        sd = np.sqrt(
            np.maximum(variances - variances**2 * np.einsum("ij,kij->kj", A, solved[:, :, :-1]), 1e-30)
        )
        logs.append(log_prior + np.log(weight) - 0.5 * (np.linalg.slogdet(M)[1] + solved[:, :, -1] @ z))
        large = special.ndtr((mean - 0.4) / sd) + special.ndtr((-mean - 0.4) / sd)
        errors = (noise**2 + known) * (solved[:, :, -1] @ basis.T)
        intercept = np.mean(y - mean @ X.T - errors, axis=1)
        moments.append(
            np.column_stack(
                [intercept, mean, large, np.full(len(M), noise), *([] if active is None else [active])]
            )
        )
    return special.softmax(np.concatenate(logs)) @ np.vstack(moments)


def standard_errors(draws):
    return array_stats.mcse(np.moveaxis(draws.astype(float), 2, 0)) + 2e-4  # the reference's own error


def gaussian_error(case, n, known=None):
    prior, p, nodes = CASES[case]
    X, y = problem(n, p)
    model = ts.SparseRegressor(prior, noise_sd=ts.Uniform(0.2, 0.8), **FIXED).fit(X, y, y_sd=known)
    levels, weights = np.polynomial.legendre.leggauss(7)
    exact = exact_gaussian(
        X, y, nodes(p), zip(0.5 + 0.3 * levels, weights, strict=True), 0.0 if known is None else known**2
    )
    posterior = model.posterior_
    parts = [posterior.intercept, posterior.coef, np.abs(posterior.coef) > 0.4, posterior.noise_sd]
    draws = np.dstack([*parts, posterior.by_chain(posterior.strong.toarray())])[:, :, : len(exact)]
    averaged = draws.mean(axis=(0, 1))
    reported = np.hstack([model.intercept_, model.coef_, averaged[p + 1 : 2 * p + 2], model.inclusion_])
    return np.max(np.abs([averaged - exact, reported[: len(exact)] - exact]) / standard_errors(draws))


@pytest.mark.parametrize("rows", ["fewer", "more"])
@pytest.mark.parametrize("case", CASES)
def test_normal_noise(case, rows):
    p = CASES[case][1]
    assert gaussian_error(case, max(p - 2, 3) if rows == "fewer" else p + 4) < LIMIT


@pytest.mark.parametrize(("case", "n"), [("two normals", 5), ("point mass", 11), ("horseshoe", 6)])
def test_known_errors(case, n):
    assert gaussian_error(case, n, known=np.linspace(0, 1, n)) < LIMIT


def grid_error(prior, log_prior, likelihood):
    """Two correlated coefficients and an intercept, integrated directly on a grid."""
    X, y = problem(7, 2)
    X, y = X - X.mean(axis=0), y - y.mean()
    axes = np.arange(-12, 12, 0.15), *[np.arange(-7.5, 7.5, 0.1) + 0.05] * 2
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    gaps = y - points[:, :1] - points[:, 1:] @ X.T
    if likelihood == "probit":
        labels = (y > 0) ^ (np.arange(7) == 2)
        model = SparseClassifier(prior, **FIXED).fit(X, labels)
        logs = special.log_ndtr((y - gaps) * (2 * labels - 1)).sum(axis=1) - 0.5 * (points[:, 0] / 5) ** 2
    elif likelihood == "student":
        shift = 4 * (np.arange(7) == 2)
        model = ts.SparseRegressor(prior, noise_sd=0.6, noise_df=3, **FIXED).fit(X, y + shift)
        logs = -2 * np.log1p(((gaps + shift) / 0.6) ** 2 / 3).sum(axis=1)
    else:
        sides = np.array([0, 1, 0, -1, 0, 1, 0])
        model = ts.SparseRegressor(prior, noise_sd=0.6, **FIXED).fit(X, y, censored=sides)
        logs = special.log_ndtr(-(sides * gaps)[:, sides != 0] / 0.6).sum(axis=1)
        logs -= 0.5 * np.sum((gaps[:, sides == 0] / 0.6) ** 2, axis=1)
    weights = special.softmax(logs + log_prior(points[:, 1:]).sum(axis=1))
    draws = np.dstack([model.posterior_.intercept, model.posterior_.coef])
    both, exact = np.dstack([draws, draws**2]), weights @ np.hstack([points, points**2])
    errors = standard_errors(both)
    reported = np.abs(np.append(model.intercept_, model.coef_) - exact[:3]) / errors[:3]
    return max(np.max(np.abs(both.mean(axis=(0, 1)) - exact) / errors), reported.max())


def mixture_density(beta):
    return np.logaddexp(
        np.log(0.7 / 0.2) - 0.5 * (beta / 0.2) ** 2, np.log(0.3 / 1.5) - 0.5 * (beta / 1.5) ** 2
    )


@pytest.mark.parametrize("likelihood", ["probit", "student", "censored"])
@pytest.mark.parametrize(
    ("prior", "log_prior"),
    [(ts.SpikeSlab(0.3, 0.2, 1.5), mixture_density), (ts.Laplace(0.7), lambda beta: -np.abs(beta) / 0.7)],
    ids=["two normals", "laplace"],
)
def test_other_likelihoods(prior, log_prior, likelihood):
    assert grid_error(prior, log_prior, likelihood) < LIMIT


@pytest.mark.parametrize(("sampler", "case"), [(EagerBirths, "two normals"), (WithoutJacobian, "horseshoe")])
def test_a_wrong_sampler_is_caught(sampler, case, monkeypatch):
    monkeypatch.setattr(sampling, "Chain", sampler)
    assert gaussian_error(case, 5) > LIMIT


@pytest.mark.parametrize("likelihood", ["probit", "student", "censored"])
def test_a_wrong_sampler_is_caught_under_other_likelihoods(likelihood, monkeypatch):
    monkeypatch.setattr(sampling, "Chain", EagerBirths)
    assert grid_error(ts.SpikeSlab(0.3, 0.2, 1.5), mixture_density, likelihood) > LIMIT
