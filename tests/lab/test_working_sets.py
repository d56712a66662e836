"""A working set must give the fit to the whole table. Coefficients need not be unique, so losses are compared."""

import numpy as np
import pytest
from sklearn.linear_model import lasso_path
from sklearn.preprocessing import scale

import thinslab as ts
from thinslab.lab import working_sets
from thinslab.lab.baselines import _Standardised

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=[(30, 600, 0.0), (40, 300, 0.9), (80, 5, 0.5)])
def table(request, monkeypatch):
    monkeypatch.setattr(working_sets, "_NEWCOMERS", 2)  # so that the first working set is never enough
    rows, weak, correlation = request.param
    X, y, _ = ts.make_weak_sparse(rows, weak, (1, -1), 0.05, 0.5, correlation, random_state=0)
    return np.column_stack([scale(X), scale(X[:, 0]), np.zeros(rows)]), scale(y)


@pytest.mark.parametrize("warm", [False, True])
def test_the_lasso_is_that_of_the_whole_table(table, warm):
    X, y = table
    penalties, start = np.geomspace(2, 0.01, 14), np.eye(X.shape[1])[3] if warm else None
    found = working_sets.lasso_coefficients(X, y, penalties, start)
    exact = lasso_path(X, y, alphas=penalties, tol=1e-9, max_iter=100_000)[1]

    def loss(coef):
        return np.mean((y[:, None] - X @ coef) ** 2, axis=0) / 2 + penalties * np.abs(coef).sum(axis=0)

    np.testing.assert_allclose(loss(found), loss(exact), atol=1e-4)
    assert not warm or start.sum() == start[3] == 1


def test_l1_logistic_regression_is_that_of_the_whole_table(table):
    X, y, freedoms = table[0], (table[1] > 0) * 1.0, np.geomspace(0.01, 10, 5)
    found = working_sets.logistic_coefficients(X, y, freedoms)
    exact = np.vstack([working_sets.logistic(C, 1).set_params(tol=1e-7).fit(X, y).coef_ for C in freedoms]).T

    def loss(coef):
        return freedoms * np.logaddexp(0, (1 - 2 * y[:, None]) * (X @ coef)).sum(axis=0) + np.abs(coef).sum(
            axis=0
        )

    np.testing.assert_allclose(loss(found), loss(exact), rtol=1e-3)


def test_weighted_rows_stand_for_repeated_ones(table):
    data, rng = _Standardised.of(*table, None, 4), np.random.default_rng(0)
    rows, coef = rng.integers(len(data.target), size=len(data.target)), rng.normal(size=data.scores.shape[1])
    weighted, repeated = (np.mean((y - X @ coef) ** 2) for X, y in (data.resampled(rows), data.centred(rows)))
    assert weighted == pytest.approx(repeated)
