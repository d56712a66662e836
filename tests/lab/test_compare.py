import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import thinslab as ts
from thinslab.lab.folds import linked_rows, splits
from thinslab.posterior.scoring import standard_error

QUICK = {"priors": [ts.SpikeSlab()], "folds": 4, "n_jobs": 1, "random_state": 0}


def test_sparse_priors_win_on_a_sparse_problem():
    X, y, _ = ts.make_weak_sparse(24, 40, random_state=0)
    table = ts.compare(X, y, **QUICK | {"priors": None})
    assert {*table.index[:2]} == {"SpikeSlab", "RegularizedHorseshoe"} and len(table) == 7
    assert table["rmse"]["SpikeSlab"] < table["rmse"]["lasso (CV)"] < table["rmse"]["ridge (CV)"]
    assert table["behind_best"].to_numpy() == pytest.approx(table["log_score"].max() - table["log_score"])
    assert (table[["rmse_se", "log_score_se"]] > 0).all(axis=None) and table["coverage"].min() > 0.7


def test_leaving_one_out_matches_loo():
    X, y, _ = ts.make_weak_sparse(16, 4, noise_sd=0.3, random_state=0)
    model = ts.SparseRegressor(transform="log", random_state=0)
    table, loo = ts.compare(X, np.exp(y), model, **QUICK | {"folds": 99}), model.fit(X, np.exp(y)).loo()
    assert table["log_score"]["SpikeSlab"] == pytest.approx(loo.elpd / 16, abs=0.08)


def test_replicates_cannot_vouch_for_each_other():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(12, 40)), 3, axis=0), np.repeat(rng.normal(size=12), 3)
    table = ts.compare(X, y + 0.01 * rng.normal(size=36), **QUICK)
    assert not np.ptp(np.reshape(table.attrs["folds"], (12, 3)), axis=1).any()
    assert table["rmse"].min() > 0.7 * y.std()
    assert table["coverage"]["ridge (CV)"] > 0.6  # its inner folds keep replicates together too


def test_a_group_column_is_kept_in_one_fold_and_is_no_predictor():
    X, y, _ = ts.make_weak_sparse(24, 2, random_state=0)
    frame = pd.DataFrame(X, columns=[*"abcd"]).assign(Batch=np.arange(24) // 4)
    table = ts.compare(frame, y, groups="batch", **QUICK)
    assert not np.ptp(np.reshape(table.attrs["folds"], (6, 4)), axis=1).any()
    assert "Used 4 numeric columns" in table.attrs["notes"][0]
    assert table.equals(ts.compare(frame[[*"abcd"]], y, groups=frame["Batch"], **QUICK))


def test_a_molecule_column_can_group_and_still_predict():
    pytest.importorskip("rdkit")
    frame = pd.DataFrame({"smiles": ["C" * k + "O" for k in range(1, 7)] * 2, "T": [20] * 6 + [60] * 6})
    table = ts.compare(frame, np.arange(12.0), groups="smiles", **QUICK)
    assert "RDKit descriptors" in table.attrs["notes"][0]
    assert table.attrs["folds"][:6] == table.attrs["folds"][6:]


def test_rivals_leave_always_columns_unshrunk():
    X, y, _ = ts.make_weak_sparse(20, 30, strong=[5], random_state=0)
    assert ts.compare(X, y, ts.SparseRegressor(always=[0]), **QUICK)["rmse"].max() < 0.2


def test_two_classes_are_set_beside_logistic_regression():
    X, y, _ = ts.make_weak_sparse(40, 20, strong=[2], noise_sd=0.5, random_state=0)
    table = ts.compare(X, np.where(y > 0, "active", "inactive"), **QUICK)
    assert {*table.index} == {"SpikeSlab", "L1 logistic (CV)", "L2 logistic (CV)", "class shares"}
    assert table["log_score"].idxmin() == "class shares" and "coverage" not in table
    assert table["accuracy"]["SpikeSlab"] > table["accuracy"]["class shares"] + 0.2
    assert table["log_score"]["class shares"] == pytest.approx(np.log(0.5), abs=0.05)


def test_censored_rows_and_known_errors_follow_their_rows():
    X, y, _ = ts.make_weak_sparse(24, 4, random_state=0)
    table = ts.compare(X, y.clip(-1), censored=-1 * (y < -1), y_sd=np.full(24, 0.02), **QUICK)
    assert table["rmse"]["SpikeSlab"] < 0.15 < table["rmse"]["lasso (CV)"]


def test_workers_change_nothing():
    X, y, _ = ts.make_weak_sparse(12, 4, random_state=0)
    with joblib.parallel_config(backend="threading"):
        shared = ts.compare(X, y, **QUICK | {"n_jobs": 2})
    pd.testing.assert_frame_equal(ts.compare(X, y, **QUICK), shared)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"folds": 1}, "folds"),
        ({"groups": [0, 1]}, "each of the 12 rows"),
        ({"groups": "batch"}, "no names"),
        ({"groups": [0, 1] * 6}, "only 2 groups"),
        ({"y": [0] * 10 + [1] * 2}, "each class"),
        ({"y": [*range(11), np.nan]}, "row 11"),
        ({"model": ts.Horseshoe()}, "priors="),
    ],
)
def test_bad_input_is_named(changes, message):
    X, y, _ = ts.make_weak_sparse(12, 4, random_state=0)
    with pytest.raises(ts.InputError, match=message):
        ts.compare(**{"X": X, "y": y} | QUICK | changes)


def test_links_chain_and_blanks_link_nothing():
    groups = linked_rows(np.array([0, 0, 1, 2, 3]), np.array([None, "a", "a", None, None]))
    assert groups.tolist() == [0, 0, 0, 1, 2]


@given(st.lists(st.integers(0, 9), min_size=4).filter(lambda g: len({*g}) > 1), st.integers(2, 12))
def test_each_row_is_held_out_once_and_with_its_group(groups, folds):
    groups = np.array(groups)
    made = splits(groups, np.zeros(len(groups), int), folds, 0)
    assert sorted(np.concatenate([test for _, test in made])) == list(range(len(groups)))
    assert all(len(train) and not {*groups[train]} & {*groups[test]} for train, test in made)


def test_copies_of_a_row_do_not_shrink_a_standard_error():
    values = pd.Series([1.0, 4, 2, 8])
    assert standard_error(values.repeat(3), np.repeat(range(4), 3)) == pytest.approx(values.sem())
