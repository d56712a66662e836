import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import norm

import thinslab as ts
from thinslab.lab.strategies import STRATEGIES


def quick(**options):
    return ts.SparseRegressor(**{"draws": 100, "random_state": 0, "n_jobs": 1} | options)


def problem(rows=220, noise=0.1):
    rng = np.random.default_rng(0)
    ids = pd.Index([f"s{row}" for row in range(rows)], name="id")
    X = pd.DataFrame(rng.standard_normal((rows, 8)), index=ids, columns=list("abcdefgh"))
    return X, 2 * X["a"] - X["b"] + noise * rng.standard_normal(rows)


X, y = problem()
POOL = X[20:]


@pytest.fixture(scope="module")
def model():
    return quick().fit(X[:20], y[:20])


@pytest.mark.parametrize(("goal", "merit"), [("max", y), ("min", -y), (1.5, -(y - 1.5).abs())])
def test_the_batch_serves_the_goal(model, goal, merit):
    batch = model.propose(POOL, goal=goal)
    assert merit[20:].rank(ascending=False)[batch.index[:4]].max() <= 20


def test_a_proposal_shows_prediction_recipe_neighbour_and_reasons(model):
    batch = model.propose(POOL)
    assert list(batch.columns[:4]) == ["mean", "sd", "lower", "upper"]
    pd.testing.assert_frame_equal(batch.iloc[:, :5], model.predict_table(POOL.loc[batch.index]))
    pd.testing.assert_frame_equal(batch[list(X)], POOL.loc[batch.index])
    first, scaled = batch.iloc[0], X / X[:20].std()
    assert first["nearest"] == ((scaled[:20] - scaled.loc[first.name]) ** 2).sum(axis=1).idxmin()
    assert first["nearest_value"] == y[first["nearest"]]
    assert first["why"].startswith("a high (+") and "b low (+" in first["why"]


def test_the_reason_names_the_rows_own_level():
    table = X[["a"]].assign(ligand=np.resize(["P", "Q", "R"], len(X)))
    target = 0.3 * table["a"] + 5 * (table["ligand"] == "Q") + 0.1 * X["h"]
    batch = quick().fit(table[:20], target[:20]).propose(table[20:], n=1)
    assert batch["ligand"].tolist() == ["Q"] and batch["why"].iloc[0].startswith("ligand=Q (+3.")
    unseen = quick().fit(table[:20], target[:20]).propose(table[20:].assign(ligand="S"), goal="min")
    assert not unseen["why"].str.contains("ligand").any() and unseen["outside_data"].all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_repeats_and_passes_over_closed_rows(model, strategy):
    first = model.propose(X, strategy=strategy)
    pd.testing.assert_frame_equal(first, model.propose(X, strategy=strategy))
    second = model.propose(X, strategy=strategy, pending=first.index[:3], exclude=first.index[3:])
    assert len({*first.index, *second.index} - {*X.index[:20]}) == 10


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_near_copies_do_not_fill_a_batch(model, strategy):
    star = np.array([4.0, -3, 0, 0, 0, 0, 0, 0]) + np.random.default_rng(1).normal(0, 0.01, (6, 8))
    pool = pd.concat([pd.DataFrame(star, columns=X.columns), POOL], ignore_index=True)
    assert (model.propose(pool, strategy=strategy).index < 6).sum() == 1
    assert not (model.propose(pool, strategy=strategy, pending=[0]).index < 6).any()


def test_small_batches_explore_in_their_turn():
    pool = pd.DataFrame({"a": [1.0, 0.5], "new": [0.0, 3.0]})
    picks = []
    for rows in (18, 19):
        known = X[["a"]][:rows].assign(new=0.0)
        fitted = quick().fit(known, known["a"] + 0.05 * X["h"][:rows], pool=pool)
        picks += fitted.propose(pool, n=1).index.tolist()
    assert picks == [0, 1]


def test_a_column_constant_so_far_is_uncertainty():
    fitted = quick().fit(X[:20].assign(new=0.0), y[:20])
    pool = pd.concat([X.loc[[y[:20].idxmax()]] * 0.9] * 2, ignore_index=True).assign(new=[0.0, 1.0])
    batch = fitted.propose(pool, n=2, strategy="best")
    assert batch.index.tolist() == [1, 0] and batch["outside_data"].tolist() == [True, False]
    assert batch["sd"][1] > 1.5 * batch["sd"][0]


def test_learning_separates_two_confounded_predictors():
    known = X[:20].assign(c=X["a"][:20])
    pool = POOL.assign(c=POOL["a"])
    pool.loc["s77", ["a", "c"]] = 1.0, -1.0
    assert quick().fit(known, y[:20]).propose(pool, n=1, strategy="learn").index[0] == "s77"


@pytest.mark.parametrize("strategy", ["balanced", "best", "thompson"])
@pytest.mark.parametrize("column", ["a", "h"])
def test_a_candidate_does_not_win_on_an_overflow(model, strategy, column):
    pool = POOL.copy()
    pool.loc["s50"] = 0.0
    pool.loc["s50", column] = 1e163
    batch = model.propose(pool, strategy=strategy)
    assert "s50" not in batch.index and np.isfinite(batch["sd"]).all()


def test_a_short_batch_has_a_note(model):
    batch = model.propose(X[:23], n=10)
    assert sorted(batch.index) == ["s20", "s21", "s22"] and "short" in batch.attrs["notes"][-1]
    spent = model.propose(X[:20])
    assert spent.empty and list(spent) == list(batch) and spent.attrs["stopping_chance"] == 0


def test_only_a_named_index_marks_a_row_as_measured():
    fitted = quick().fit(X[:20].to_numpy(), y[:20])
    assert sorted(fitted.propose(POOL[:3].to_numpy()).index) == [0, 1, 2]
    assert "predictors of a measured row" in fitted.propose(X[:9].to_numpy()).attrs["notes"][-1]


def test_ids_match_as_numbers_or_text_and_in_a_column():
    table = X.reset_index(drop=True).assign(id=range(len(X)))
    fitted = quick().fit(table[:20], y[:20])
    batch = fitted.propose(pl.from_pandas(table[15:24].astype({"id": str})), n=9, pending=["23"])
    assert sorted(batch["id"]) == ["20", "21", "22"] and sorted(batch.index) == [5, 6, 7]


def test_a_row_listed_twice_is_proposed_once(model):
    assert sorted(model.propose(pd.concat([POOL[:2]] * 2)).index) == ["s20", "s21"]


@pytest.mark.parametrize(("goal", "sign"), [("max", 1), ("min", -1)])
def test_chances_match_the_predictive_distribution(goal, sign):
    noisy = problem(noise=2.0)[1]
    fitted = quick(draws=250).fit(X[:60], noisy[:60])
    best, row = (sign * noisy[:60]).max(), POOL[-1:].assign(a=2.0 * sign)
    batch = fitted.propose(row, goal=goal, margin=1.0)
    mean, sd = sign * batch["mean"].iloc[0], batch["sd"].iloc[0]
    assert batch["chance_to_beat"].iloc[0] == pytest.approx(norm.sf(best, mean, sd), abs=0.02)
    assert batch.attrs["stopping_chance"] == pytest.approx(norm.sf(best + 1, mean, sd), abs=0.02)


def test_the_stopping_figure_is_the_joint_chance_over_the_whole_pool():
    X, y = problem(rows=700, noise=1.0)
    fitted = quick(draws=250).fit(X[:30], y[:30])
    draws, bar = fitted.posterior_, y[:30].max() + 4
    signal = draws.coef.reshape(-1, 8) @ X[30:].to_numpy().T + draws.intercept.reshape(-1, 1)
    expected = 1 - norm.cdf(bar, signal, draws.noise_sd.reshape(-1, 1)).prod(axis=1).mean()
    assert 0.05 < expected < 0.95
    assert fitted.propose(X, margin=4).attrs["stopping_chance"] == pytest.approx(expected, abs=0.005)


def test_nothing_beats_a_bound_or_an_exact_hit(model):
    percent = (50 + 25 * y).clip(0, 100)
    bounded = quick(transform=(0, 100)).fit(X[:20], percent[:20])
    assert percent[:20].max() == 100 and bounded.propose(POOL).attrs["stopping_chance"] == 0
    assert model.propose(POOL, goal=y.iloc[0]).attrs["stopping_chance"] == 0
    assert model.propose(POOL, goal=y[:20].max() + 1).attrs["stopping_chance"] > 0.9


def test_units_and_transforms_keep_the_ranking(model):
    expected = model.propose(POOL, margin=2)
    rescaled = quick().fit(X[:20] * 1e9, y[:20] * 1e-9).propose(POOL * 1e9, margin=2e-9)
    assert rescaled.index[:4].equals(expected.index[:4])
    assert rescaled.attrs["stopping_chance"] == pytest.approx(expected.attrs["stopping_chance"], abs=0.1)
    logged = quick(transform="log").fit(X[:20], np.exp(y[:20]))
    assert logged.propose(POOL).index[:4].equals(expected.index[:4])
    assert logged.propose(POOL, goal=20.0)["mean"].iloc[0] == pytest.approx(20, rel=0.2)


def test_robust_and_two_class_models_propose():
    assert (y[quick(noise_df=4).fit(X[:20], y[:20]).propose(POOL).index] > 3).all()
    classifier = ts.SparseClassifier(draws=100, random_state=0).fit(X[:40], y[:40] > 0)
    batch = classifier.propose(X, goal="min")
    assert (y[batch.index] < 0).all()
    np.testing.assert_allclose(batch["chance_to_beat"], 1 - batch["probability"], atol=0.01)
    with pytest.raises(ts.InputError, match="two-valued"):
        classifier.propose(X, margin=1)


def test_memory_stays_flat_as_the_pool_grows(model):
    def peak(rows):
        pool = pd.DataFrame(np.random.default_rng(0).standard_normal((rows, 8)), columns=X.columns)
        tracemalloc.start()
        model.propose(pool, n=10)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(100_000) < peak(5_000) + 30e6  # all its draws at once would be 320 MB


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pool": POOL[:0]}, "no candidates"),
        ({"n": 0}, "batch size"),
        ({"goal": "high"}, "'max', 'min'"),
        ({"goal": float("nan")}, "finite"),
        ({"strategy": "ucb"}, "'thompson'"),
        ({"margin": -1}, "margin"),
        ({"pending": ["s999"]}, "'s999'"),
        ({"exclude": np.ones(200, bool)}, "not a mask"),
    ],
)
def test_bad_arguments_are_named(model, arguments, message):
    with pytest.raises(ts.InputError, match=message):
        model.propose(**{"pool": POOL} | arguments)


def test_no_reason_is_negligible(model):
    rows = pd.DataFrame(1.0, ["helped", "held back", "average"], X.columns)
    rows[["a", "b"]] = X[["a", "b"]][:20].mean().to_numpy() + np.array([[2, 0], [-2, -0.1], [0, 0]])
    rows.loc["average", "c":] = X[:20].mean()["c":] + 0.3
    why = model.propose(rows, n=3)["why"]
    assert why["helped"].startswith("a high") and ";" not in why["helped"]
    assert why["held back"] == why["average"] == ""
