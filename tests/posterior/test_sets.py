import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import thinslab as ts
from thinslab.posterior.grouping import LARGEST_MISS, Evidence
from thinslab.posterior.selection import discoveries
from thinslab.posterior.statements import percent


def fit(X, y, prior=None, **settings):
    return ts.SparseRegressor(prior, n_jobs=1, random_state=0, **settings).fit(X, y)


def table(rows=30, columns=20, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("c"), rng.normal(size=rows)


def evidence(strong, scores):
    return Evidence(sparse.csc_array(strong), strong.mean(axis=0), scores)


@pytest.mark.parametrize(
    "prior",
    [ts.SpikeSlab(), ts.SoftSpikeSlab(), ts.Horseshoe(), ts.RegularizedHorseshoe(), ts.Laplace(), ts.Ridge()],
)
def test_one_set_holds_a_column_its_copy_and_its_negative(prior):
    X, noise = table(40, 8)
    X = X.assign(copy=X["c0"], negative=-X["c0"])
    sets = fit(X, 2 * X["c0"] + 1.5 * X["c1"] + 0.2 * noise, prior).credible_sets()
    assert [sorted(found.names) for found in sets] == [["c1"], ["c0", "copy", "negative"]]
    assert abs(sets[1].effect) == pytest.approx(2, abs=0.15)
    assert sets[1].interval[0] < sets[1].effect < sets[1].interval[1]


def test_a_ranking_hides_what_a_set_shows():
    X, noise = table()
    X.iloc[:, :5] = X[["c0"]].to_numpy() + 0.02 * X.iloc[:, 5:10].to_numpy()
    model = fit(X, X["c2"] + 0.3 * noise)
    [found] = model.credible_sets()
    assert model.inclusion_.max() < 0.5 and model.select() == []
    assert {*found.names, *found.stand_ins} == {"c0", "c1", "c2", "c3", "c4"}
    assert found.probability >= 0.95 and found.min_correlation > 0.99


def test_a_finding_lists_its_stand_ins_and_its_scope():
    X, noise = table(60)
    X["c1"] = -X["c0"] + 0.3 * X["c1"]
    sets = fit(X, X["c0"] + 0.05 * noise).credible_sets()
    assert sets[0].names == ["c0"]
    assert sets[0].stand_ins == {"c1": pytest.approx(X["c0"].corr(X["c1"]))}
    assert "stand-ins: 'c1' (r = -0.9" in str(sets) and "not a list of everything correlated" in str(sets)


def test_noise_gives_nothing_but_a_reason_and_the_nearest_miss():
    model = fit(*table(columns=100))
    sets = model.credible_sets()
    assert sets == [] and model.select() == []
    assert len(sets.nearest_misses) == 1 and sets.nearest_misses[0].probability < 0.5
    assert "No predictor" in str(sets) and sets.nearest_misses[0].names[0] in str(sets)


def test_a_dense_prior_reports_no_group_that_is_sure_only_by_its_size():
    X, shared = table(40, 100)
    model = fit(X + 2 * shared[:, None], shared, ts.Ridge(0.06), min_effect=0.08, draws=200)
    assert model.posterior_.any_strong(np.arange(60)) > 0.95
    assert model.credible_sets() == []


def test_always_and_constant_columns_are_no_findings():
    X, noise = table()
    model = fit(X.assign(flat=1.0), X["c0"] + X["c1"] + 0.1 * noise, always=["c0"])
    assert [found.names for found in model.credible_sets()] == [["c1"]] and model.select() == ["c1"]


def test_a_factor_counts_when_no_level_does():
    X, noise = table(60, 3)
    X["solvent"] = ["a", "b", "c"] * 20
    sets = fit(X, np.tile([-1, 0, 1], 20) + 0.1 * noise).credible_sets(min_correlation=0.9)
    assert sets == [] and sets.factors["solvent"] > 0.99
    assert "some level of 'solvent'" in str(sets) and "No predictor" not in str(sets)


def test_two_levels_are_one_finding_about_their_factor():
    X, noise = table(30, 3)
    [found] = fit(X.assign(base=["KOH", "NaH"] * 15), np.tile([0, 3], 15) + 0.1 * noise).credible_sets()
    assert found.factor == "base" and not found.ambiguous
    assert found.effect == pytest.approx(3 if found.names[0] == "base=NaH" else -3, abs=0.15)


def test_a_finding_that_rests_on_one_row_says_so():
    X, y = table(20)
    y[7] = 12
    sets = fit(X.assign(rare=1.0 * (X.index == 7)), y).credible_sets()
    assert sets[0].names == ["rare"] and sets[0].rests_on == 7 and "rests on one row, 7" in str(sets)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_units_change_only_the_effects(scale):
    X, noise = table()
    X["c1"] = X["c0"] + 1e-3 * X["c1"]
    y = X["c0"] + 0.2 * noise
    [plain], [scaled] = fit(X, y).credible_sets(), fit(X * scale, y).credible_sets()
    assert sorted(plain.names) == sorted(scaled.names)
    assert scaled.effect * scale == pytest.approx(plain.effect, rel=0.02)


def test_probability_is_joint_and_not_a_sum():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(30, 1)) + 0.1 * rng.normal(size=(30, 2))
    half = np.arange(100) < 50
    assert evidence(np.column_stack([half, ~half]), scores).groups(0.95, 0.5)[0][0].probability == 1
    sets, [miss] = evidence(np.column_stack([half, half]), scores).groups(0.95, 0.5)
    assert sets == [] and miss.probability == 0.5


@given(st.integers(0, 10**6), st.floats(0.5, 0.99), st.floats(0, 1))
def test_groups_are_disjoint_pure_and_as_probable_as_they_say(seed, coverage, min_correlation):
    rng = np.random.default_rng(seed)
    scores = np.repeat(rng.normal(size=(25, 3)), 70, axis=1) + rng.uniform(0, 1.5) * rng.normal(
        size=(25, 210)
    )
    chances = rng.dirichlet(np.full(70, rng.uniform(0.02, 2)), 3)
    strong = np.hstack([rng.multinomial(1, p, 300) for p in chances]) * (rng.random((300, 1)) < 0.98) > 0
    sets, misses = evidence(strong, scores).groups(coverage, min_correlation)
    members = np.concatenate([group.members for group in sets + misses])
    assert len(members) == len(set(members))
    for group in sets + misses:
        assert group.probability == pytest.approx(strong[:, group.members].any(axis=1).mean())
        assert np.abs(np.corrcoef(scores[:, group.members].T)).min() >= min_correlation - 1e-8
    assert all(group.probability >= coverage - 1e-12 for group in sets)
    assert all(len(group.members) <= LARGEST_MISS and group.probability < coverage for group in misses)


def test_select_takes_the_longest_run_within_the_rate():
    inclusion = np.array([0.6, 1.0, 0.85, 0.97])
    assert discoveries(inclusion, 0.1).tolist() == [1, 3, 2]
    assert discoveries(inclusion, 0.2).tolist() == [1, 3, 2, 0]
    assert len(discoveries(np.array([*[1.0] * 20, 0.01]), 0.1)) == 20


def test_a_miss_is_never_rounded_up_to_a_finding():
    assert [percent(p) for p in (0.9499, 0.95, 1.0, 0.001)] == ["94%", "95%", "over 99%", "under 1%"]


def test_impossible_rates_are_refused():
    model = fit(*table(10, 3), draws=20)
    for name, call in [
        ("coverage", lambda: model.credible_sets(95)),
        ("min_correlation", lambda: model.credible_sets(min_correlation=-1)),
        ("fdr", lambda: model.select(10)),
    ]:
        with pytest.raises(ts.InputError, match=name):
            call()


def test_fine_mapping_on_real_genotypes(shared_data):
    X = pd.read_csv(shared_data / "n3finemapping.csv.gz")
    sets, true = fit(X.drop(columns="y1"), X["y1"]).credible_sets(), {"snp403", "snp653", "snp773"}
    assert len(sets) >= 2 and all(true & {*found.names} for found in sets)
    assert true <= {name for found in sets + sets.nearest_misses for name in found.names}
    assert all(len(miss) <= 50 and miss.min_correlation >= 0.5 for miss in sets.nearest_misses)
