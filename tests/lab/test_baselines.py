import numpy as np
import pandas as pd
import pytest

import thinslab as ts


def test_split_intervals_cover_as_promised():
    covered = []
    for seed in range(40):
        X, y, coef = ts.make_weak_sparse(40, 6, strong=[1, 2, 3], weak_sd=0, noise_sd=0.5, random_state=seed)
        table = ts.baselines.data_splitting(
            pd.DataFrame(X, columns=list("abcdefghi")), y, 0.7, seed
        ).sort_index()
        covered.append(((table.lower < coef) & (coef < table.upper))[:3].mean())
    assert abs(np.mean(covered) - 0.7) < 3 * np.std(covered) / np.sqrt(40)


def test_the_bootstrap_approaches_least_squares_when_rows_abound():
    X, y, _ = ts.make_weak_sparse(500, 3, noise_sd=1, random_state=0)
    table = ts.baselines.lasso_bootstrap(X, y, random_state=0)
    assert table.selected.iloc[:2].tolist() == [1, 1]
    np.testing.assert_allclose(table.sd.iloc[:2], 1 / np.sqrt(500), rtol=0.25)
    np.testing.assert_allclose(table.estimate.iloc[:2], [2.1, 0.9], atol=4 / np.sqrt(500))


@pytest.mark.parametrize("method", ["lasso_bootstrap", "data_splitting"])
def test_effects_are_named_and_in_the_users_units(method):
    X, y, _ = ts.make_weak_sparse(24, 10, random_state=0)
    frame, baseline = pd.DataFrame(X).add_prefix("d"), getattr(ts.baselines, method)
    plain, scaled = baseline(frame, y, random_state=0), baseline(frame * 1e3 + 7, y * 1e-6, random_state=0)
    assert plain.index[:2].tolist() == ["d1", "d0"]
    np.testing.assert_allclose(scaled.iloc[:2, 1:] * 1e9, plain.iloc[:2, 1:], rtol=1e-4)


@pytest.mark.parametrize("y", [np.ones(9), np.arange(8), [np.nan, *range(8)], list("abcdefghi")])
def test_bad_targets(y):
    with pytest.raises(ts.InputError):
        ts.baselines.data_splitting(np.random.default_rng(0).random((9, 3)), y)
