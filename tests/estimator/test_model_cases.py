"""Ordinary inputs that break similar tools."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import thinslab as ts
from thinslab.priors.catalogue import PRIORS

EVERY_PRIOR = pytest.mark.parametrize("prior", [kind() for kind in PRIORS.values()], ids=list(PRIORS))


def fit(X, y, prior=None, **settings):
    return ts.SparseRegressor(prior, **{"random_state": 0} | settings).fit(X, y)


def width(model, X):
    lower, upper = model.predict_interval(X)
    return upper - lower


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.mark.parametrize("factor", [1e-9, 1e9, 1e170])
@pytest.mark.parametrize("prior", [ts.SpikeSlab(), ts.RegularizedHorseshoe(), ts.Ridge()], ids=repr)
def test_units_and_origins_change_nothing(prior, factor):
    X, y, _ = ts.make_weak_sparse(25, n_weak=30, random_state=1)
    moved = X.copy()
    moved[:, 0], moved[:, 5] = (X[:, 0] + 100) * factor, X[:, 5] / factor**0.5
    plain, other = fit(X[:20], y[:20], prior), fit(moved[:20], (y[:20] - 40) * factor, prior)
    np.testing.assert_allclose(other.inclusion_, plain.inclusion_, atol=0.06)
    first, second = plain.summary(), other.summary()
    spread = first.loc["x1", "sd"]
    np.testing.assert_allclose(second.loc["x0"].iloc[1:], first.loc["x0"].iloc[1:], atol=0.3 * spread)
    np.testing.assert_allclose(
        second.loc["x1"].iloc[1:] / factor, first.loc["x1"].iloc[1:], atol=0.3 * spread
    )
    expected = np.array(plain.predict_interval(X[20:]))
    found = np.array(other.predict_interval(moved[20:])) / factor + 40
    np.testing.assert_allclose(found, expected, atol=0.07 * width(plain, X[20:]).max())


def test_a_direction_that_no_row_spans_keeps_the_prior_variance(rng):
    X = rng.standard_normal((8, 30))
    model = fit(X, X[:, 0], ts.Ridge(0.7), noise_sd=0.1, standardize=False, fit_intercept=False, draws=2000)
    unspanned = np.linalg.svd(X)[2][-1]
    mean, sd = model.predict(unspanned[None], return_std=True)
    assert abs(mean[0]) < 1e-9
    assert sd[0] == pytest.approx(np.hypot(0.7, 0.1), rel=4 / np.sqrt(2 * 8000))


def test_varying_a_constant_column_widens_the_interval(rng):
    X = np.column_stack([rng.standard_normal((30, 5)), np.full(30, 2.0)])
    model = fit(X, X[:, 0] + 0.1 * rng.standard_normal(30))
    rows = np.array([X[0], [*X[0, :5], 3.0]])
    assert model.coef_[5] == model.inclusion_[5] == 0
    assert model.outside_data(rows).tolist() == [False, True]
    assert width(model, rows)[1] > 2 * width(model, rows)[0]


def test_noise_and_a_thinly_spread_signal_select_nothing_and_are_told_apart(rng):
    X = rng.standard_normal((200, 300))
    noise, dense = fit(X, rng.standard_normal(200)), fit(X, X @ rng.choice([-1, 1], 300))
    assert max(noise.inclusion_.max(), dense.inclusion_.max()) < 0.5
    assert "cannot be told from noise" in " ".join(noise.notes_)
    assert "spread over many" in " ".join(dense.notes_)


@pytest.mark.parametrize("prior", [ts.SpikeSlab(), ts.Horseshoe(), ts.RegularizedHorseshoe()], ids=repr)
def test_eight_clear_effects_among_ten(prior, rng):
    X = rng.standard_normal((100, 10))
    model = fit(X, X[:, :8] @ np.linspace(1, 2, 8) + 0.5 * rng.standard_normal(100), prior)
    assert model.inclusion_[:8].min() > 0.95
    assert model.inclusion_[8:].max() < 0.5


def test_an_outlier_is_named_and_a_finding_that_rests_on_it_is_marked():
    X, y, _ = ts.make_weak_sparse(random_state=2)
    table = pd.DataFrame(X, index=pd.Index([f"run {i}" for i in range(20)], name="run")).add_prefix("d")
    y[7] += 25
    assert fit(table, y).outliers_ == ["run 7"]
    model = fit(table.assign(flag=np.arange(20) == 7), y)
    assert model.fragile_ == {"flag": "run 7"}
    assert any("'flag'" in note and "'run 7'" in note for note in model.notes_)


@pytest.mark.parametrize(("prior", "tolerance"), [(ts.SpikeSlab(), 0.005), (ts.Horseshoe(), 0.06)], ids=repr)
def test_duplicated_and_negated_columns_share_equally(prior, tolerance):
    X, y, _ = ts.make_weak_sparse(random_state=3)
    model = fit(np.column_stack([X, X[:, 1], -X[:, 1]]), y, prior, draws=1000)
    copies = model.inclusion_[[1, 202, 203]]
    assert np.ptp(copies) < tolerance
    assert copies.sum() > 0.99
    assert {"x1", "x202", "x203"} in [set(found.names) for found in model.credible_sets()]


def prior_only(prior, predictors, **settings):
    """With overwhelming noise, the posterior is the prior."""
    X = np.random.default_rng(0).standard_normal((20, predictors))
    return fit(X, X[:, 0], prior, noise_sd=1e9, **settings)


def test_the_expected_count_does_not_grow_with_the_predictors():
    for predictors in (200, 20_000):
        model = prior_only(None, predictors)
        counts = model.posterior_.by_chain(model.posterior_.run.draws.counts)
        error = counts.reshape(20, -1).mean(axis=1).std() / np.sqrt(19)
        assert abs(model.inclusion_.sum() - 2) < 4 * error + 0.03


def regularized(rng, size):
    raw, slab = (0.2 * rng.standard_cauchy(size)) ** 2, 4 * 1.5**2 / rng.chisquare(4, size)
    return np.sqrt(slab * raw / (slab + raw))


@pytest.mark.parametrize(
    ("prior", "simulate"),
    [
        (ts.Ridge(0.5), lambda rng, size: rng.normal(0, 0.5, size)),
        (ts.Laplace(0.5), lambda rng, size: rng.laplace(0, 0.5, size)),
        (ts.Horseshoe(0.2), lambda rng, size: rng.normal(0, 0.2 * np.abs(rng.standard_cauchy(size)))),
        (
            ts.RegularizedHorseshoe(0.2, slab_scale=1.5),
            lambda rng, size: rng.normal(0, regularized(rng, size)),
        ),
        (
            ts.SpikeSlab(0.3, 0.1, 2),
            lambda rng, size: rng.normal(0, np.where(rng.random(size) < 0.3, 2, 0.1)),
        ),
        (
            ts.SoftSpikeSlab(1, 4, 0.1, 2),
            lambda rng, size: rng.normal(0, np.where(rng.random(size) < rng.beta(1, 4, size), 2, 0.1)),
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_draws_from_each_prior_alone_match_direct_simulation(prior, simulate, rng):
    draws = prior_only(prior, 5, standardize=False, draws=4000).posterior_.coef[:, ::8].ravel()
    assert stats.ks_2samp(np.abs(draws), np.abs(simulate(rng, 100_000))).pvalue > 1e-3


@EVERY_PRIOR
def test_an_exact_relation_and_collinear_columns(prior, rng):
    X = rng.standard_normal((30, 8))
    X[:, 3] = X[:, 1] + X[:, 2]
    model = fit(X, 2 * X[:, 0], prior)
    assert np.isfinite(model.summary().to_numpy()).all()
    assert model.coef_[0] == pytest.approx(2, abs=1e-3)
    np.testing.assert_allclose(model.predict(X), 2 * X[:, 0], atol=1e-3)


@pytest.mark.parametrize(
    "prior", [ts.SpikeSlab(), ts.SpikeSlab(spike_sd=0), ts.RegularizedHorseshoe()], ids=repr
)
def test_an_exact_relation_among_many_predictors(prior, rng):
    X = rng.standard_normal((20, 200))
    model = fit(X, 2 * X[:, 0], prior)
    assert model.diagnostics_.converged
    np.testing.assert_allclose(model.coef_, 2 * (np.arange(200) == 0), atol=1e-3)


def test_identical_rows_with_different_targets_set_the_noise():
    X, y, _ = ts.make_weak_sparse(25, random_state=4)
    X[:5], y[:5] = X[0], y[0] + np.array([-0.6, -0.3, 0, 0.3, 0.6])
    model = fit(X, y)
    assert 0.2 < np.median(model.posterior_.noise_sd) < 0.7
    assert model.inclusion_[:2].min() > 0.9


@EVERY_PRIOR
@pytest.mark.parametrize("shape", [(3, 1), (3, 50), (15, 1)])
def test_the_smallest_tables(prior, shape, rng):
    X = rng.standard_normal(shape)
    model = fit(X, X[:, 0] + 0.3 * rng.standard_normal(len(X)), prior, draws=50)
    assert model.coef_.shape == model.inclusion_.shape == (shape[1],)
    assert model.posterior_.coef.shape == (4, 50, shape[1])
    lower, upper = model.predict_interval(X[:1])
    assert lower.shape == upper.shape == model.predict(X[:1]).shape == (1,)
    assert -np.inf < lower[0] < upper[0] < np.inf


def test_a_wild_value_is_damped_unless_extrapolation_is_asked_for():
    X, y, _ = ts.make_weak_sparse(random_state=5)
    rows = np.zeros((4, 202))
    rows[:, 1] = [2, 20, 1e6, 1e163]
    damped, linear = fit(X, y), fit(X, y, extrapolate=True)
    assert damped.outside_data(rows).tolist() == [False, True, True, True]
    assert np.all(np.diff(damped.predict(rows)) > 0)
    assert damped.predict(rows)[-1] < 15 * y.std()
    np.testing.assert_allclose(linear.predict(rows), rows @ linear.coef_ + linear.intercept_)


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        (lambda X, y: (X, 0 * y + 3), {}, "constant"),
        (lambda X, y: (np.where(X[4, 2] == X, np.inf, X), y), {}, "x2"),
        (lambda X, y: (X, np.where(y == y[6], np.nan, y)), {}, "row 6"),
        (lambda X, y: (X, y[:-1]), {}, "19 values"),
        (lambda X, y: (0 * X, y), {}, "No predictor varies"),
        (lambda X, y: (X, y), {"prior": ts.SpikeSlab(expected_active=300)}, "expected_active"),
        (lambda X, y: (X, y), {"prior": ts.Horseshoe(expected_active=300)}, "expected_active"),
        (lambda X, y: (X, y), {"noise_sd": 0.1, "noise_floor": 0.2}, "noise_sd.*noise_floor"),
        (lambda X, y: (X, y), {"noise_df": 2}, "noise_df"),
        (lambda X, y: (X, y), {"chains": 0}, "chains"),
        (lambda X, y: (X, y), {"prior": "horseshoe"}, "prior must be"),
    ],
)
def test_bad_input_is_refused_before_sampling(change, settings, cause, monkeypatch):
    monkeypatch.setattr("thinslab.fitting.sample", None)
    with pytest.raises(ts.InputError, match=cause):
        ts.SparseRegressor(**settings).fit(*change(*ts.make_weak_sparse(random_state=0)[:2]))


@pytest.mark.parametrize(
    ("make", "both"),
    [
        (lambda: ts.SpikeSlab(inclusion=0.1, expected_active=3), "inclusion and expected_active"),
        (lambda: ts.Horseshoe(global_scale=0.1, expected_active=3), "global_scale and expected_active"),
        (lambda: ts.SpikeSlab(spike_sd=2, slab_sd=1), "spike_sd.*slab_sd"),
        (lambda: ts.Uniform(2, 1), "low.*high"),
    ],
)
def test_contradictory_arguments_are_both_named(make, both):
    with pytest.raises(ts.InputError, match=both):
        make()


@pytest.mark.parametrize("prior", [ts.SpikeSlab(), ts.Horseshoe(), ts.RegularizedHorseshoe(), ts.Laplace()])
@pytest.mark.parametrize("shape", [(5, 1), (40, 8)])
@pytest.mark.parametrize("noise_floor", [None, 1e-7])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_means_of_a_precise_fit_are_as_precise_as_its_draws(prior, shape, noise_floor):
    X = np.random.default_rng(0).standard_normal(shape)
    truth = np.array([2, 1, 0.05, 0, 0, 0, 0, 0])[: shape[1]]
    model = ts.SparseRegressor(prior, noise_floor=noise_floor, draws=500, random_state=0).fit(X, X @ truth)
    assert (np.abs(model.coef_ - truth) < 0.3 * model.posterior_.coef.std(axis=(0, 1))).all()
