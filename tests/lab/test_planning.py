import math

import numpy as np
import pandas as pd
import pytest
from sklearn.covariance import oas

import thinslab as ts
from thinslab.lab.row_sources import Lookalikes


def test_resolution_agrees_with_simulation():
    assert ts.resolution(20, 0.05, 200, 0.01) == pytest.approx(0.0335, abs=5e-5)
    squares = []
    for seed in range(4000):
        X, y, coef = ts.make_weak_sparse(random_state=seed)
        known = np.column_stack([X[:, :2], np.ones(20)])
        squares.append(np.mean((np.linalg.lstsq(known, y)[0][:2] - coef[:2]) ** 2))
    plain, error = ts.resolution(20, 0.05, 200, 0.01) ** 2, np.std(squares) / math.sqrt(len(squares))
    assert abs(np.mean(squares) - plain * 20 / (20 - 2 - 2)) < 3 * error
    assert abs(np.mean(squares) - plain) > 6 * error


def test_the_plan_agrees_with_independent_full_fits():
    plan = ts.plan_sample_size(202, (0.9, 2.1), 0.05, 0.01, sizes=[11], random_state=0, n_jobs=1).loc[11]
    fits = []
    for seed in range(70):
        X, y, _ = ts.make_weak_sparse(11 + 40, random_state=seed)
        model = ts.SparseRegressor(n_jobs=1, random_state=seed).fit(X[:11], y[:11])
        found, new = model.inclusion_ > 0.5, model.predict_table(X[11:])
        rmse, inside = (
            np.sqrt(np.mean((new["mean"] - y[11:]) ** 2)),
            (new.lower < y[11:]) & (y[11:] < new.upper),
        )
        fits.append({"power": found[:2].all(), "rmse": rmse, "coverage": inside.mean()})
    assert 0.5 < plan.power < 0.95
    for name, values in pd.DataFrame(fits, dtype=float).items():
        assert abs(plan[name] - values.mean()) < 3 * math.hypot(plan[f"{name}_se"], values.sem()), name


def test_the_search_ends_beside_a_size_that_is_too_small():
    plan = ts.plan_sample_size(30, [1.0], 0.5, replicates=30, random_state=0)
    n = plan.attrs["smallest_n"]
    assert plan.power[n] >= 0.8 > plan.power[n - 1]
    assert f"n = {n} " in plan.attrs["verdict"]


def test_many_effects_at_once():
    plan = ts.plan_sample_size(16, 0.7 ** np.arange(14), 0.03, sizes=[150], replicates=3, random_state=0)
    assert plan.rmse[150] < 0.04


def test_a_result_depends_neither_on_other_sizes_nor_on_units():
    both = ts.plan_sample_size(30, [1.0], 0.5, sizes=[12, 8], replicates=12, random_state=1)
    tiny = ts.plan_sample_size(30, [1e-9], 0.5e-9, sizes=[12], replicates=12, random_state=1)
    np.testing.assert_allclose(tiny.loc[12] * [1, 1, 1, 1, 1e9, 1e9, 1, 1], both.loc[12], rtol=1e-3)


@pytest.fixture
def pool():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 6)) * 100, columns=list("abcdef"))
    return frame.assign(twin=frame.a + rng.normal(size=40), flat=1.0, base=rng.choice(["K", "Na"], 40))


def test_a_pools_correlations_bring_false_discoveries(pool):
    def plan(name):
        return ts.plan_sample_size(pool, {name: 1}, 0.3, sizes=[20], replicates=30, random_state=0).loc[20]

    twinned, alone, level = plan("a"), plan("b"), plan("base=Na")
    assert alone.power == level.power == 1
    assert twinned.false_discoveries > 0.2 > level.false_discoveries


def test_a_pool_too_small_for_the_power_says_so(pool):
    plan = ts.plan_sample_size(pool, [0.05], 1, replicates=6, random_state=0)
    assert (plan.attrs["smallest_n"], plan.index[-1]) == (None, 40)
    assert plan.attrs["verdict"].startswith("No size up to n = 40")


def test_more_rows_settle_an_open_question():
    X, y, _ = ts.make_weak_sparse(8, 40, random_state=1)
    model = ts.SparseRegressor(n_jobs=1, random_state=0).fit(X, y)
    plan = ts.plan_more_samples(model, sizes=[0, 60], replicates=20, random_state=0, min_effect=0.5)
    assert (plan.index.tolist(), plan.more.tolist()) == ([8, 68], [0, 60])
    assert plan.power[68] > plan.power[8] + 0.2
    assert abs(plan.coverage[68] - 0.9) < 4 * plan.coverage_se[68]


def test_a_settled_question_needs_no_more_rows():
    X, y, _ = ts.make_weak_sparse(30, 40, random_state=0)
    model = ts.SparseRegressor(n_jobs=1, random_state=0).fit(X[:20], y[:20])
    plan = ts.plan_more_samples(model, X[20:], replicates=10, random_state=0)
    assert plan.attrs["smallest_n"] == 20
    assert "already" in plan.attrs["verdict"]


@pytest.mark.parametrize("kind", ["classes", "imperfect", "horseshoe"])
def test_every_kind_of_fit_can_be_continued(kind):
    X, y, _ = ts.make_weak_sparse(25, 8, strong=[2], noise_sd=0.3, random_state=0)
    short = {"draws": 100, "n_jobs": 1, "random_state": 0}
    if kind == "classes":
        model = ts.SparseClassifier(**short).fit(X, y > 0)
    elif kind == "imperfect":
        model = ts.SparseRegressor(noise_df=4, transform="log", **short)
        model.fit(X, np.exp(np.maximum(y, -2)), y_sd=0.001, censored=-1 * (y < -2))
    else:
        model = ts.SparseRegressor(ts.Horseshoe(), min_effect=0.5, **short).fit(X, y)
    plan = ts.plan_more_samples(model, sizes=[30], replicates=10, random_state=0, min_effect=1).loc[55]
    assert plan.power >= 0.7
    assert abs(plan.coverage - 0.9) < 4 * plan.coverage_se


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"effects": []}, "effects"),
        ({"effects": [0]}, "effects"),
        ({"effects": [1] * 30}, "30 effects"),
        ({"effects": {"flat": 1}}, "constant"),
        ({"effects": {"nowhere": 1}}, "nowhere"),
        ({"noise_sd": -1}, "noise_sd"),
        ({"sizes": [2]}, "sizes"),
        ({"sizes": [41]}, "only 40 rows"),
        ({"power": 80}, "power"),
        ({"replicates": 1}, "replicates"),
        ({"predictors": 2.5}, "predictors"),
        ({"model": ts.SparseClassifier()}, "SparseRegressor"),
    ],
)
def test_bad_input(pool, change, message):
    with pytest.raises(ts.InputError, match=message):
        ts.plan_sample_size(**{"predictors": pool, "effects": [1], "noise_sd": 1} | change)


def test_lookalikes_have_the_shrunk_covariance():
    X, y, _ = ts.make_weak_sparse(12, 20, correlation=0.9, random_state=0)
    design = ts.SparseRegressor(draws=10, n_jobs=1).fit(5 + 3 * X, y).posterior_.design
    rows, _ = Lookalikes.of(design).draw(20_000, np.random.default_rng(0))
    scores = (rows - design.scaling.centre) / design.scaling.sd
    np.testing.assert_allclose(np.cov(scores.T), oas(design.scores)[0], atol=5 * math.sqrt(2 / 20_000))
