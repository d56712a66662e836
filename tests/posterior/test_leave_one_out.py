import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

import thinslab as ts
from thinslab.posterior.leave_one_out import leave_one_out, predicted_without
from thinslab.posterior.readings import Predicted
from thinslab.posterior.scoring import score_rows

QUICK = {"n_jobs": 1, "random_state": 0}


def from_plain_draws(model, row):
    """The row's log density under a refit without it, with nothing integrated out."""
    posterior = model.posterior_
    refit = model.fit_.refit(np.delete(np.arange(model.n_rows_), row))
    signal = refit.signal(posterior.design.standard(posterior.design.scores[[row]]))
    terms = Predicted(
        posterior.response.of_rows([row]), signal, 0.0, refit.standard_noise[:, None]
    ).log_density()
    return logsumexp(terms) - np.log(len(terms))


def test_it_equals_the_closed_form_when_the_scales_are_fixed():
    X, y, _ = ts.make_weak_sparse(12, 30, random_state=0)
    settings = {"noise_sd": 0.5, "fit_intercept": False, "standardize": False, "draws": 50}
    loo = ts.SparseRegressor(ts.Ridge(0.3), **settings, **QUICK).fit(X, y).loo()
    precision = np.linalg.inv(0.3**2 * X @ X.T + 0.5**2 * np.eye(12))
    errors, sd = precision @ y / np.diag(precision), np.diag(precision) ** -0.5
    assert loo.pointwise.to_numpy() == pytest.approx(norm.logpdf(errors, 0, sd))
    assert loo.elpd == pytest.approx(loo.pointwise.sum())
    assert loo.se == pytest.approx(np.sqrt(12) * loo.pointwise.std())
    assert loo.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert loo.coverage == np.mean(np.abs(errors) < 1.6449 * sd)
    assert not loo.table["refitted"].any()


def test_it_agrees_with_refits_on_the_weak_sparse_problem():
    model = ts.SparseRegressor(**QUICK).fit(*ts.make_weak_sparse(random_state=1)[:2])
    refits = np.array([from_plain_draws(model, row) for row in range(20)])
    assert model.loo().pointwise.to_numpy() == pytest.approx(refits, abs=0.2)
    assert model.loo().elpd == pytest.approx(refits.sum(), abs=0.6)


@pytest.mark.parametrize("kind", ["classes", "student", "censored", "known errors", "log", "horseshoe"])
def test_both_routes_agree_with_a_refit_under_every_likelihood(kind):
    X, y, _ = ts.make_weak_sparse(24, 4, strong=[1.0], noise_sd=0.8, random_state=0)
    model, y, extras = {
        "classes": (ts.SparseClassifier(), y > 0, {}),
        "student": (ts.SparseRegressor(noise_df=4), y, {}),
        "censored": (ts.SparseRegressor(), y.clip(-0.5), {"censored": -1 * (y < -0.5)}),
        "known errors": (ts.SparseRegressor(), y, {"y_sd": np.linspace(0.1, 0.8, 24)}),
        "log": (ts.SparseRegressor(transform="log"), np.exp(y), {}),
        "horseshoe": (ts.SparseRegressor(ts.Horseshoe()), y, {}),
    }[kind]
    model.set_params(draws=500, **QUICK).fit(X, y, **extras)
    for row in np.argsort(y)[[3, 15]].tolist():
        expected = pytest.approx(from_plain_draws(model, row), abs=0.12)
        assert model.loo().pointwise[row] == expected
        assert (
            score_rows(predicted_without(model.posterior_, model.fit_.refit, row))["log_density"][0]
            == expected
        )
    assert model.loo().errors.isna().tolist() == (extras.get("censored", np.zeros(24)) != 0).tolist()


def test_only_flagged_rows_are_refitted_and_an_outlier_is_one():
    X, y, _ = ts.make_weak_sparse(30, 10, random_state=0)
    y[4] += 8
    model, left_out = ts.SparseRegressor(**QUICK).fit(X, y), []

    def refit(rows):
        left_out.extend(np.setdiff1d(np.arange(30), rows))
        return model.fit_.refit(rows)

    loo = leave_one_out(model.posterior_, refit)
    assert 4 in left_out and len(left_out) < 5
    assert np.flatnonzero(loo.table["refitted"]).tolist() == left_out
    assert loo.errors[4] == pytest.approx(8, abs=0.3) and loo.pointwise[4] < -50


def test_a_row_that_an_always_column_fits_alone_counts_in_no_figure():
    X, y, _ = ts.make_weak_sparse(20, 5, random_state=0)
    X[:, -1] = np.arange(20) == 3
    loo = ts.SparseRegressor(always=[-1], **QUICK).fit(X, y).loo()
    assert np.flatnonzero(loo.pointwise.isna()).tolist() == [3]
    assert loo.rmse < 0.2 and np.isfinite([loo.elpd, loo.se, loo.coverage]).all()


@pytest.mark.parametrize(("rows", "draws"), [(2, 100), (3, None), (8, 5)])
def test_few_rows_or_draws_still_give_figures(rows, draws):
    X, y, _ = ts.make_weak_sparse(rows, 1, random_state=0)
    assert np.isfinite(ts.SparseRegressor(draws=draws, **QUICK).fit(X, y).loo().pointwise).all()


def test_a_result_is_the_callers_own_and_follows_the_fit(tmp_path):
    X, y, _ = ts.make_weak_sparse(20, 5, random_state=0)
    model = ts.SparseRegressor(**QUICK).fit(X, y)
    elpd = model.loo().elpd
    table = model.loo().table
    table["log_density"] = 0.0
    model.save(tmp_path / "model")
    assert model.loo().elpd == elpd == pytest.approx(ts.load(tmp_path / "model").loo().elpd)
    assert model.fit(X, 1e9 * y).loo().elpd == pytest.approx(elpd - 20 * np.log(1e9), abs=1)
