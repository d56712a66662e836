"""Awkward tables, followed through to the fit and its predictions."""

import numpy as np
import pandas as pd
import pytest

import thinslab as ts


@pytest.fixture
def screen():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.normal(size=40), "solvent": ["A", "B"] * 20, "base": rng.choice(list("PQR"), 40)}
    )
    return X, X["x"] + 3 * (X["solvent"] == "A") + 0.2 * rng.normal(size=40)


def test_each_factor_gets_one_probability(screen):
    inclusion = ts.SparseRegressor(random_state=0).fit(*screen).factor_inclusion_
    assert inclusion["solvent"] > 0.95
    assert inclusion["base"] < 0.5


@pytest.mark.parametrize("in_pool", [False, True])
def test_a_new_solvent_is_flagged_with_a_wider_interval(screen, in_pool):
    new = pd.DataFrame({"x": 0.0, "solvent": ["A", "B", "C"], "base": "P"})
    model = ts.SparseRegressor(random_state=0).fit(*screen, pool=new if in_pool else None)
    table = model.predict_table(new)
    assert table["outside_data"].tolist() == [False, False, True]
    assert table["sd"][2] > 2 * table["sd"][:2].max()
    assert table["mean"][1] + 0.5 < table["mean"][2] < table["mean"][0] - 0.5


def test_five_percent_blanks_keep_the_findings():
    X, y, _ = ts.make_weak_sparse(60, 30, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    model = ts.SparseRegressor(random_state=0).fit(X, y)
    assert model.inclusion_[:2].min() > 0.95
    assert any(f"Filled {np.isnan(X).sum()} missing cells" in note for note in model.notes_)


@pytest.mark.parametrize("in_training", [False, True])
def test_a_column_that_reaches_1e163_decides_nothing(screen, in_training):
    X, y = screen
    X = X.assign(
        Ipc=np.geomspace(1, 1e163 if in_training else 1e3, 40)[np.random.default_rng(1).permutation(40)]
    )
    new = pd.DataFrame({"x": [1.5, 0, 0], "solvent": "A", "base": "P", "Ipc": [10, 10, 1e163]})
    table = ts.SparseRegressor(random_state=0).fit(X, y, pool=new).predict_table(new)
    assert np.isfinite(table[["mean", "sd", "lower", "upper"]]).all(axis=None)
    assert table["mean"].idxmax() == 0


def test_interactions_find_a_pair_that_only_works_together(screen):
    X, y = screen
    y = X["x"] * (X["base"] == "P") * 3 + 0.1 * np.random.default_rng(1).normal(size=40)
    model = ts.SparseRegressor(features=ts.Features(interactions=True), random_state=0).fit(X, y)
    assert model.summary().index[0] == "base=P * x"
