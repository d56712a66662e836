import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import thinslab as ts
from thinslab.engine import sampling
from thinslab.priors.catalogue import PRIORS

X, y, _ = ts.make_weak_sparse(30, n_weak=40, random_state=0)


@parametrize_with_checks([ts.SparseRegressor(), ts.SparseClassifier(draws=200)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pipelines_and_searches():
    pipeline = make_pipeline(StandardScaler(), ts.SparseRegressor(random_state=0))
    assert cross_val_score(pipeline, X, y, cv=3).min() > 0.95
    search = GridSearchCV(pipeline, {"sparseregressor__prior__spike_sd": [1.0, 0.01]}, cv=3).fit(X, y)
    assert search.best_estimator_[-1].prior == ts.SpikeSlab(spike_sd=0.01)
    bounded = clone(ts.SparseRegressor(ts.Horseshoe(), transform=(-20, 20))).set_params(
        prior__expected_active=2
    )
    assert bounded.get_params()["prior__expected_active"] == 2
    assert cross_val_score(make_pipeline(StandardScaler(), bounded), X, y, cv=3).min() > 0.9


@pytest.mark.parametrize("prior", [None, ts.Horseshoe()], ids=repr)
def test_a_seed_gives_one_result_for_any_n_jobs_and_column_order(prior):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    table = pd.DataFrame(X).add_prefix("x")
    fits = [
        ts.SparseRegressor(prior, n_jobs=n_jobs, random_state=3).fit(given, y).summary()
        for n_jobs, given in [(1, X), (2, X), (-1, table), (3, table.iloc[:, ::-1])]
    ]
    for other in fits[1:]:
        pd.testing.assert_frame_equal(other.sort_index(), fits[0].sort_index(), rtol=1e-6)
    pd.testing.assert_frame_equal(fits[1], fits[0], check_exact=True)
    ts.SparseRegressor(prior).fit(X, y)
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@pytest.mark.parametrize("name", PRIORS)
def test_every_prior_converges_untuned(name):
    diagnostics = (
        ts.SparseRegressor(PRIORS[name](), random_state=0)
        .fit(*ts.make_weak_sparse(random_state=0)[:2])
        .diagnostics_
    )
    assert diagnostics.converged
    assert diagnostics.max_rhat <= 1.01
    assert diagnostics.min_ess >= 400


def test_a_thin_tailed_prior_converges_though_the_data_defy_it():
    model = ts.SparseRegressor(
        ts.Laplace(ts.Uniform(0.007, 0.02)), noise_sd=ts.ScaledChi(0.15, 19), random_state=0
    )
    diagnostics = model.fit(*ts.make_weak_sparse(random_state=0)[:2]).diagnostics_
    assert diagnostics.converged
    assert diagnostics.sweeps < 20_000


def test_at_its_cap_it_says_what_to_do(monkeypatch):
    monkeypatch.setattr(sampling, "_most_sweeps", lambda chain: 1000)
    monkeypatch.setattr("thinslab.engine.diagnostics.ESS_TARGET", 10**6)
    with pytest.warns(ConvergenceWarning, match="not converged.*draws="):
        model = ts.SparseRegressor(random_state=0).fit(X, y)
    assert not model.diagnostics_.converged
    assert "not converged" in model.notes_[-1]


@pytest.mark.parametrize("prior", [None, ts.RegularizedHorseshoe()], ids=repr)
def test_modes_that_no_single_change_reaches_are_found(prior):
    five, target, _ = ts.make_weak_sparse(20, 195, [1] * 5, weak_sd=0, random_state=100)
    assert ts.SparseRegressor(prior, random_state=0).fit(five, target).inclusion_[:5].min() > 0.5
    rng = np.random.default_rng(100)
    pair = rng.standard_normal((40, 200))
    pair[:, 1] = 0.99 * pair[:, 0] + np.sqrt(1 - 0.99**2) * pair[:, 1]
    target = pair[:, 0] - pair[:, 1] + 0.014 * rng.standard_normal(40)
    assert ts.SparseRegressor(prior, random_state=0).fit(pair, target).inclusion_[:2].min() > 0.5


def test_always_columns_are_unshrunk_and_change_no_other_finding():
    age = np.random.default_rng(1).normal(50, 10, 30)
    table = pd.DataFrame(X).add_prefix("x").assign(age=age)
    small, large = (
        ts.SparseRegressor(always=["age"], random_state=0).fit(table, y + slope * age) for slope in (0, 1000)
    )
    assert small.inclusion_[-1] == 1
    assert large.coef_[-1] - small.coef_[-1] == pytest.approx(1000, abs=1e-3)
    np.testing.assert_allclose(large.inclusion_, small.inclusion_, atol=0.02)
    draws = large.posterior_
    fitted = draws.intercept[:, :, None] + draws.coef @ table.to_numpy().T
    np.testing.assert_allclose(fitted.mean(axis=(0, 1)), large.predict(table), atol=0.02)
    assert fitted.std(axis=(0, 1)).max() < 0.2


def test_the_noise_floor_cuts_the_prior_off():
    assert ts.SparseRegressor(noise_floor=0.4, random_state=0).fit(X, y).posterior_.noise_sd.min() > 0.4


def test_dozens_of_clear_effects_are_not_swallowed_by_the_spike():
    rng = np.random.default_rng(2)
    wide = rng.standard_normal((300, 120))
    model = ts.SparseRegressor(draws=50, random_state=0).fit(
        wide, 5 * wide[:, :60].sum(axis=1) + rng.standard_normal(300)
    )
    assert np.array_equal(model.inclusion_ > 0.5, np.arange(120) < 60)


def test_many_actives_outgrow_the_first_arrays():
    model = ts.SparseRegressor(ts.SpikeSlab(0.8, 0.1, 1), noise_sd=1e6, draws=100, random_state=0).fit(X, y)
    assert model.inclusion_.mean() == pytest.approx(0.8, abs=0.03)


def test_draws_and_their_export():
    model = ts.SparseRegressor(ts.RegularizedHorseshoe(), chains=2, draws=30, random_state=0).fit(X, y)
    posterior, exported = model.posterior_, model.to_arviz()["posterior"]
    assert posterior.coef.shape == (2, 30, 42)
    assert set(posterior.hyper) == {"global_scale", "slab_scale"}
    assert (
        posterior.intercept.shape
        == posterior.noise_sd.shape
        == posterior.hyper["global_scale"].shape
        == (2, 30)
    )
    np.testing.assert_array_equal(exported["coef"].sel(predictor="x1"), posterior.coef[:, :, 1])
    np.testing.assert_allclose(
        model.summary(0.5).loc["x1", "lower"], np.quantile(posterior.coef[:, :, 1], 0.25)
    )
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_interval(X), model.predict_interval(X)
    )


def test_the_classifier_takes_any_two_labels_and_mixes_under_separation():
    wide, target, _ = ts.make_weak_sparse(260, random_state=1)
    labels = np.where(target > 0, "tumour", "normal")
    model = ts.SparseClassifier(random_state=0).fit(wide[:60], labels[:60])
    assert model.diagnostics_.converged
    assert model.classes_.tolist() == ["normal", "tumour"]
    assert model.inclusion_[1] > 0.9
    assert model.score(wide[60:], labels[60:]) > 0.85
    lower, upper = model.predict_interval(wide[60:])
    assert np.all((lower >= 0) & (lower <= upper) & (upper <= 1))


def test_student_t_noise_names_an_outlier_and_still_finds_the_effects():
    wide, target, _ = ts.make_weak_sparse(random_state=6)
    target[4] -= 1000
    model = ts.SparseRegressor(noise_df=4, random_state=0).fit(wide, target)
    assert model.outliers_ == [4]
    np.testing.assert_allclose(model.coef_[:2], [0.9, 2.1], atol=0.15)


def test_censoring_removes_the_bias_of_a_detection_limit():
    naive = ts.SparseRegressor(random_state=0).fit(X, np.maximum(y, 0))
    model = ts.SparseRegressor(random_state=0).fit(X, np.maximum(y, 0), censored=-1 * (y < 0))
    assert naive.coef_[1] < 1.6
    assert model.coef_[1] == pytest.approx(2.1, abs=0.15)
