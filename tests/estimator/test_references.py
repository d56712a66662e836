"""Results that others published, and real tables."""

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

import thinslab as ts


def test_posteriordb(shared_data):
    table = pd.read_csv(shared_data / "posteriordb_sblrc.csv")
    reference = pd.read_csv(shared_data / "reference" / "posteriordb_sblrc-blr.csv")
    model = ts.SparseRegressor(
        ts.Ridge(10),
        noise_sd=ts.HalfNormal(10),
        fit_intercept=False,
        standardize=False,
        draws=5000,
        random_state=0,
    ).fit(table.drop(columns="y"), table["y"])
    draws = np.moveaxis(np.dstack([model.posterior_.coef, model.posterior_.noise_sd]), 2, 0)
    errors = np.hypot(array_stats.mcse(draws), reference["mcse_stored"]).to_numpy()
    assert np.all(np.abs(draws.mean(axis=(1, 2)) - reference["mean_stored"]) < 4 * errors)
    assert np.all(np.abs(draws.std(axis=(1, 2)) - reference["sd_draws"]) < 4 * errors)
    limits = np.quantile(draws, [0.025, 0.975], axis=(1, 2))
    assert np.all(np.abs(limits - reference[["q025_draws", "q975_draws"]].T) < 4 * 2.7 * errors)


def test_park_and_casella(shared_data):
    table = pd.read_csv(shared_data / "diabetes.csv")
    reference = pd.read_csv(shared_data / "reference" / "park_casella_fig2_digitised.csv")
    model = ts.SparseRegressor(ts.Laplace(229), standardize=False, draws=20_000, random_state=0)
    draws = model.fit(table[reference["variable"]], table["y"]).posterior_.coef
    found = np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1)).T
    np.testing.assert_allclose(
        found, reference[["median", "lower95", "upper95"]], atol=10
    )  # read off a figure


@pytest.mark.parametrize(("prior", "agreement"), [(None, 0.05), (ts.RegularizedHorseshoe(), 0.1)], ids=repr)
def test_two_seeds_agree_on_riboflavin(prior, agreement, shared_data):
    table = pd.read_csv(shared_data / "riboflavin.csv.gz", index_col="id")
    X, y = table.iloc[:, 1:], table.iloc[:, 0]
    first, second = (ts.SparseRegressor(prior, random_state=seed).fit(X, y) for seed in (0, 1))
    assert first.diagnostics_.converged
    assert second.diagnostics_.converged
    assert np.abs(first.inclusion_ - second.inclusion_).max() < agreement
