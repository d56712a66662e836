import math

import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.preprocessing import scale

import thinslab as ts
from thinslab.priors.catalogue import PRIORS
from thinslab.priors.lasso import cross_validated_lasso


@pytest.mark.parametrize("predictors", [200, 20_000])
@pytest.mark.parametrize("kind", PRIORS)
def test_about_ten_matter(kind, predictors):
    belief = ts.elicit(kind, n_predictors=predictors, expected_active=10, effect_size=1, negligible=0.1)
    assert 7.5 <= ts.prior_predictive(belief, random_state=0).n_strong.median() <= 12.5


@pytest.mark.parametrize("kind", ["spike-slab", "soft_spike_slab", ts.Horseshoe, "RegularizedHorseshoe"])
@pytest.mark.parametrize("known", [{}, {"response_range": (0, 100)}, {"effect_size": 1e-6}, {"weak_sd": 2}])
def test_the_count_holds_whatever_else_is_known(kind, known):
    belief = ts.elicit(kind, n_predictors=500, expected_active=10, **known)
    assert 7.5 <= ts.prior_predictive(belief, random_state=0).n_strong.median() <= 12.5


def test_the_laplace_scale_from_a_threshold():
    assert 2 * ts.elicit("laplace", negligible=0.01).prior.scale ** 2 == pytest.approx(0.01**2)
    assert 2 * ts.elicit("laplace", weak_sd=0.01, negligible=0.1).prior.scale ** 2 == pytest.approx(0.01**2)


def test_the_laplace_mode_is_the_cross_validated_lasso():
    X, y, _ = ts.make_weak_sparse(40, 30, noise_sd=0.5, random_state=0)
    b = ts.elicit("laplace", lasso=(X, y), residual_sd=0.5).prior.scale
    scores = scale(X)
    coef = Lasso(cross_validated_lasso(scores, y).alpha_, tol=1e-12).fit(scores, y).coef_
    pull = scores.T @ (y - y.mean() - scores @ coef) / 0.5**2
    np.testing.assert_allclose(pull[coef != 0], np.sign(coef[coef != 0]) / b, rtol=1e-6)


def test_the_chi_squared_noise_prior():
    belief = ts.elicit(n_predictors=202, expected_active=2, weak_sd=0.01, repeatability=0.05, n_samples=20)
    assert (belief.noise_sd.scale, belief.noise_sd.df) == (pytest.approx(0.15), 19)
    assert belief.noise_floor == 0.05


def test_repeatability_alone_is_only_a_floor():
    assert dict(ts.elicit(repeatability=0.05, n_samples=20)) == {"prior": ts.SpikeSlab(), "noise_floor": 0.05}


@pytest.mark.parametrize("kind", PRIORS)
def test_units_do_not_matter(kind):
    def implied(unit):
        sizes = {"effect_size": unit, "negligible": 0.1 * unit, "repeatability": 0.05 * unit}
        belief = ts.elicit(kind, n_predictors=100, expected_active=3, response_range=8 * unit, **sizes)
        return ts.prior_predictive(belief, draws=50, random_state=0)

    np.testing.assert_allclose(implied(1e-9) / [1, 1e-9, 1e-9, 1e-9, 1], implied(1.0), rtol=1e-4)


@pytest.mark.parametrize("kind", ["spike-slab", "soft-spike-slab", "horseshoe", "regularized-horseshoe"])
def test_a_fit_under_the_belief_finds_the_effects(kind):
    X, y, _ = ts.make_weak_sparse(random_state=0)
    belief = ts.elicit(
        kind, n_predictors=202, expected_active=2, effect_size=1.5, negligible=0.2, repeatability=0.05
    )
    model = ts.SparseRegressor(**belief, draws=150, n_jobs=1, random_state=0).fit(X, y)
    assert np.flatnonzero(model.inclusion_ > 0.5).tolist() == [0, 1]
    assert model.posterior_.noise_sd.min() >= 0.05


def test_effects_too_large_for_the_range_are_pointed_out():
    assert "range" in ts.elicit(n_predictors=99, expected_active=9, effect_size=5, response_range=10).notes[0]


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"prior": "lasso"}, "SpikeSlab"),
        ({"expected_active": 3}, "n_predictors"),
        ({"expected_active": 30, "n_predictors": 20}, "expected_active.*n_predictors"),
        ({"effect_size": 1, "negligible": 2}, "negligible.*effect_size"),
        ({"residual_sd": 1, "repeatability": 2}, "repeatability.*residual_sd"),
        ({"effect_size": math.nan}, "effect_size"),
        ({"response_range": (3, 1)}, "response_range"),
        ({"response_range": (0, 1), "repeatability": 5}, "repeatability.*response_range"),
        ({"prior": "laplace", "expected_active": 3, "n_predictors": 20}, "negligible"),
        ({"lasso": (np.eye(5), np.arange(5))}, "Laplace"),
        ({"prior": "laplace", "lasso": np.eye(5)}, "pair"),
    ],
)
def test_contradictions_are_named(known, message):
    with pytest.raises(ts.InputError, match=message):
        ts.elicit(**known)
