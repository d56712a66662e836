"""If (θ, y) is drawn from the model, sweeps that start at θ must leave its joint distribution with y unchanged.

Replicates are independent, so the standard errors are exact. The priors are simulated here from their
definitions, with none of the package's code.
"""

import numpy as np
import pytest
from wrong_samplers import EagerBirths, StaleNorms, WithoutJacobian

import thinslab as ts
from thinslab.engine.chain import Chain, rotated_data
from thinslab.engine.observed import Observed, Rows
from thinslab.engine.rotation import rotate
from thinslab.engine.state import EMPTY, Modes
from thinslab.engine.unshrunk import draw_unshrunk
from thinslab.priors.base import Context
from thinslab.priors.noise import resolve_noise

REPLICATES, SWEEPS, LIMIT = 3000, 6, 4.2


def two_normals(rng, p, rate, spike, slab, whole):
    active = rng.random(p) < rate
    return spike, slab, np.where(active, slab**2 + (not whole) * spike**2, spike**2), active


def default_spike_slab(rng, p):
    spike, slab = abs(rng.normal(0, 0.05)), np.sqrt(0.3 / rng.gamma(2))
    return two_normals(rng, p, rng.beta(1, p / 2), spike, slab, whole=False)


def overlapping_spike_slab(rng, p):
    spike, slab = 1, 0
    while spike >= slab:
        spike, slab = abs(rng.normal(0, 0.4)), rng.uniform(0.2, 1.5)
    return two_normals(rng, p, rng.uniform(0.1, 0.6), spike, slab, whole=True)


def point_mass(rng, p):
    while (rate := abs(rng.normal(0, 0.4))) >= 1:
        pass
    return two_normals(rng, p, rate, 0.0, 1.2 * np.sqrt(rng.chisquare(5) / 5), whole=True)


def soft_spike_slab(rng, p):
    return two_normals(rng, p, rng.beta(0.5, 1.5, p), rng.beta(2, 1), 1.5, whole=True)


def ridge(rng, p):
    scale = abs(0.3 * rng.standard_cauchy())
    return scale, np.inf, np.full(p, scale**2), np.zeros(p, bool)


def laplace(rng, p):
    scale = rng.uniform(0.1, 1)
    return scale, np.inf, rng.exponential(2 * scale**2, p), np.zeros(p, bool)


def horseshoe(rng, p, slab=np.inf):
    tau = abs(rng.normal(0, 0.3))
    return tau, slab, 1 / ((tau * rng.standard_cauchy(p)) ** -2 + slab**-2), np.zeros(p, bool)


def regularized_horseshoe(rng, p):
    return horseshoe(rng, p, slab=0.8 * np.sqrt(5 / rng.chisquare(5)))


PRIORS = {
    "default": (ts.SpikeSlab(), default_spike_slab),
    "overlapping": (
        ts.SpikeSlab(ts.Uniform(0.1, 0.6), ts.HalfNormal(0.4), ts.Uniform(0.2, 1.5)),
        overlapping_spike_slab,
    ),
    "point mass": (ts.SpikeSlab(ts.HalfNormal(0.4), 0, ts.ScaledChi(1.2, 5)), point_mass),
    "soft": (ts.SoftSpikeSlab(0.5, 1.5, ts.Beta(2, 1), 1.5), soft_spike_slab),
    "ridge": (ts.Ridge(ts.HalfCauchy(0.3)), ridge),
    "laplace": (ts.Laplace(ts.Uniform(0.1, 1)), laplace),
    "horseshoe": (ts.Horseshoe(ts.HalfNormal(0.3)), horseshoe),
    "regularized": (
        ts.RegularizedHorseshoe(ts.HalfNormal(0.3), slab_scale=0.8, slab_df=5),
        regularized_horseshoe,
    ),
}


def observe(likelihood, signal, noise, rng):
    """What is seen, with the true values and Student-t weights behind it, and each row's noise SD."""
    n = len(signal)
    df = 4.0 if "student" in likelihood else None
    known = np.linspace(0, 0.5, n) if "known" in likelihood else None
    weights = df / rng.chisquare(df, n) if df else np.ones(n)
    fixed_part = 0 if known is None else known
    values = signal + np.sqrt(noise**2 * weights + fixed_part) * rng.standard_normal(n)
    if likelihood == "probit":
        return Observed(np.zeros(n), np.sign(values), binary=True), values, weights, fixed_part
    seen, sides = values.copy(), None
    if "censored" in likelihood:  # limits relative to the first row, since the intercept is flat
        seen[2:] = np.clip(values[2:], values[0] - 0.5, values[0] + 0.8)
        sides = np.sign(values - seen) if (values != seen).any() else None
    return Observed(seen, sides, known, df), values, weights, fixed_part


def statistics(design, scales, beta, intercept, values, weights, known):
    variances = scales[0] ** 2 * weights + known
    residuals = values - intercept - design @ beta
    log_likelihood = -0.5 * np.sum(residuals**2 / variances + np.log(variances))
    with np.errstate(divide="ignore"):
        bounded = np.arctan([*np.log(scales), *beta[:2], *np.abs(beta[:2]), beta[0] * beta[1], beta @ beta])
    hidden = [np.mean(np.log(weights)), np.log(weights[-1]), np.mean(np.arctan(values - values.mean()) ** 2)]
    return [*bounded, *hidden, log_likelihood, np.sum(np.abs(beta) > 0.3), np.arctan(residuals.mean() ** 2)]


def drift(prior_name, likelihood="normal", shape=(6, 9), sampler=Chain):
    """The largest mean change of a statistic, in standard errors."""
    (prior, simulate), (n, p), rng = PRIORS[prior_name], shape, np.random.default_rng(7)
    design = rng.standard_normal((n, p))
    design[:, 1] = 0.95 * design[:, 0] + 0.3 * design[:, 1]
    design -= design.mean(axis=0)
    rotation = rotate(design, np.full((n, 1), n**-0.5))
    variances, probit = prior.resolve(Context(n, p, 1.0)), likelihood == "probit"
    noise_prior = resolve_noise(0.5 if probit else ts.ScaledChi(0.5, 4), 0.1, 1.0)
    hyperpriors = (noise_prior, variances.bulk, variances.slab)
    with np.errstate(divide="ignore"):
        centres = np.tile(np.log([scale.typical for scale in hyperpriors]), (3, 1))
    spreads = np.outer([0.3, 0.4, 0.5], [scale.learnt for scale in hyperpriors])
    members = np.array([[EMPTY, EMPTY], [0, EMPTY], [1, 2]] if prior_name != "ridge" else [[EMPTY] * 2] * 3)
    modes = Modes(members, np.full((3, 2), 0.05), centres, spreads)

    changes = []
    for _ in range(REPLICATES):
        bulk, slab, variance, active = simulate(rng, p)
        while (noise := 0.5 * (1 if probit else np.sqrt(rng.chisquare(4) / 4))) < 0.1:
            pass
        scales, beta = np.array([noise, bulk, slab]), np.sqrt(variance) * rng.standard_normal(p)
        intercept = rng.normal(0, 5 * noise)
        observed, values, weights, known = observe(likelihood, intercept + design @ beta, noise, rng)
        before = statistics(design, scales, beta, intercept, values, weights, known)

        hidden = None if observed.plain else Rows.of(rotation, observed, variances.law is not None)
        if hidden is not None:
            hidden.values[:], hidden.weights[:] = values, weights
        chain = sampler(rotated_data(rotation, observed), hidden, noise_prior, variances, rng)
        chain.modes, chain.tuning.soft_least, chain.tuning.hard = modes, 0.15, 0.2
        chain.tuning.faint, chain.tuning.jump_every = 0.05, 3
        chain.tuning.sticky[:3], chain.tuning.sticky_count = [1, 0, 2], 3
        chain.steps *= rng.choice([-1, 1], len(chain.steps))  # the walk's direction is part of its state
        chain.place(scales, np.flatnonzero(active), variance)
        draw = chain.run(1, thin=SWEEPS)
        beta = draw.coefficients(rotation.rows, np.arange(p))[0]
        intercept = draw_unshrunk(rotation, observed, draw, rng)[0].item() * n**-0.5
        values, weights = observed.completed(draw)[0], draw.weights[0] if observed.df else weights
        after = statistics(design, np.exp(draw.log_scales[0]), beta, intercept, values, weights, known)
        changes.append(np.subtract(after, before))
    errors = np.std(changes, axis=0) / np.sqrt(REPLICATES)
    assert np.isfinite(errors).all()
    assert errors[3] > 1e-3, "the chain must move"
    return np.max(np.abs(np.mean(changes, axis=0)) / (errors + 1e-9))


@pytest.mark.parametrize("shape", [(6, 9), (12, 3)], ids=["wide", "tall"])
@pytest.mark.parametrize("prior", PRIORS)
def test_normal_noise(prior, shape):
    assert drift(prior, shape=shape) < LIMIT


@pytest.mark.parametrize("likelihood", ["probit", "student", "known", "censored"])
@pytest.mark.parametrize("prior", PRIORS)
def test_other_likelihoods(prior, likelihood):
    assert drift(prior, likelihood) < LIMIT


@pytest.mark.parametrize("likelihood", ["probit", "student known censored"])
@pytest.mark.parametrize("prior", ["default", "regularized"])
def test_other_likelihoods_with_more_rows_than_predictors(prior, likelihood):
    assert drift(prior, likelihood, shape=(12, 3)) < LIMIT


@pytest.mark.parametrize(
    ("sampler", "prior", "likelihood"),
    [
        (WithoutJacobian, "horseshoe", "normal"),
        (StaleNorms, "laplace", "normal"),
        (EagerBirths, "point mass", "normal"),
        (WithoutJacobian, "default", "probit"),
        (WithoutJacobian, "default", "student known censored"),
    ],
)
def test_a_wrong_sampler_is_caught(sampler, prior, likelihood):
    assert drift(prior, likelihood, sampler=sampler) > LIMIT
