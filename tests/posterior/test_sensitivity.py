import pytest

import thinslab as ts


def fit(X, y, prior=None):
    return ts.SparseRegressor(prior, n_jobs=1, random_state=0).fit(X, y)


def test_clear_effects_survive_the_usual_alternatives():
    table = fit(*ts.make_weak_sparse(20, 30, random_state=0)[:2]).sensitivity()
    assert sorted(table.index) == ["x0", "x1"] and table["survives"].all()
    assert [*table] == [
        "as fitted",
        "fewer effects",
        "more effects",
        "no weak effects",
        "horseshoe",
        "survives",
    ]


def test_a_finding_does_not_survive_a_prior_that_loses_it():
    table = fit(*ts.make_weak_sparse(random_state=0)[:2]).sensitivity([ts.Ridge(scale=0.01)])
    assert table["Ridge(scale=0.01)"].max() < 0.1 and not table["survives"].any()


def test_what_only_another_prior_finds_is_listed():
    table = fit(*ts.make_weak_sparse(random_state=0)[:2], ts.Ridge()).sensitivity({"sparse": ts.SpikeSlab()})
    assert table.loc["x0", "sparse"] > 0.95 and not table.loc["x0", "survives"]


def test_one_predictor_is_enough():
    assert fit(*ts.make_weak_sparse(10, 0, strong=[1], random_state=0)[:2]).sensitivity()["survives"]["x0"]


@pytest.mark.parametrize("priors", [[], ["horseshoe"], {"survives": ts.Ridge()}])
def test_bad_priors_are_refused(priors):
    with pytest.raises(ts.InputError, match="prior"):
        fit(*ts.make_weak_sparse(10, 2, random_state=0)[:2]).sensitivity(priors)
