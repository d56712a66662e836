import numpy as np
import pandas as pd
import pytest

import thinslab as ts
from thinslab import fitting

SHORT = {"draws": 60, "chains": 2, "random_state": 0}
SUMMARY = ["inclusion", "mean", "sd", "lower", "upper"]


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, 15)), index=[f"s{i}" for i in range(30)]).add_prefix("gene")
    return X, pd.DataFrame({f"trait{j}": 2 * X[f"gene{j}"] + rng.normal(0, 0.2, 30) for j in range(4)})


@pytest.fixture
def calls(monkeypatch):
    """The names of the steps of `fitting` as they are taken."""
    taken = []
    for name in ("prepare", "fit"):
        step = getattr(fitting, name)
        monkeypatch.setattr(
            fitting, name, lambda *given, step=step: taken.append(step.__name__) or step(*given)
        )
    return taken


def _fit_many(X, Y, **options):
    return ts.fit_many(X, Y, ts.SparseRegressor(**SHORT), **{"n_jobs": 1} | options)


def _of(table, target):
    return table[table.target == target].set_index("predictor")


def test_each_target_equals_its_own_fit(data):
    X, Y = data
    Y.iloc[:3, 1], Y["tissue"] = np.nan, np.where(X.gene9 > 0, "tumour", "normal")
    settings = SHORT | {"prior": ts.SpikeSlab(expected_active=1), "always": ["gene14"]}
    noise = {"noise_floor": 0.1, "noise_df": 5}
    table = ts.fit_many(X, Y, ts.SparseRegressor(**settings, **noise), n_jobs=1)
    for name, y in Y.items():
        model = (
            ts.SparseClassifier(**settings) if name == "tissue" else ts.SparseRegressor(**settings, **noise)
        )
        alone = model.fit(X[y.notna()], y.dropna()).summary()
        np.testing.assert_array_equal(_of(table, name)[SUMMARY], alone)
        assert _of(table, name).index.tolist() == alone.index.tolist()
        assert (
            table.attrs["notes"][name][name == "tissue" :] == model.notes_
        )  # that one begins with its classes
    assert table.positive.dropna().unique().tolist() == ["tumour"]
    assert table.groupby("target", sort=False).n_rows.first().tolist() == [30, 27, 30, 30, 30]


def test_bounds_are_censored_and_other_text_is_set_aside(data):
    X, y = data[0], data[1].trait0
    cells = y.astype(object).mask(y < -1, "< -1").mask(y > 2, ">=2")
    cells.iloc[0] = "failed"
    sides = 1 * (y > 2) - (y < -1)
    alone = ts.SparseRegressor(**SHORT).fit(X[1:], y.clip(-1, 2)[1:], censored=sides[1:])
    np.testing.assert_array_equal(_fit_many(X, cells)[SUMMARY], alone.summary())


def test_the_positive_class_is_named_as_it_was_given(data):
    high = data[1].trait0 > 0
    Y = pd.DataFrame({"a": high, "b": high + 1.0, "c": high.map({True: ">50", False: "<50"})})
    assert _fit_many(data[0], Y, top=1).positive.tolist() == ["True", "2", ">50"]


def test_the_preparation_is_shared(data, calls):
    _fit_many(*data)
    assert calls == ["prepare", *["fit"] * 4]


def test_no_target_is_a_predictor_of_another(data):
    X, Y = data
    expected = _fit_many(X, Y)
    pd.testing.assert_frame_equal(_fit_many(X.join(Y), "trait*"), expected)
    pd.testing.assert_frame_equal(_fit_many(X.join(Y), Y), expected)
    pd.testing.assert_frame_equal(_fit_many(X, Y.iloc[::-1]), expected)


def test_arrays_and_top(data):
    table = _fit_many(*(part.to_numpy() for part in data), top=1)
    assert table.target.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(table["mean"], 2, atol=0.2)


def test_failures_lose_nothing_else(data):
    X, Y = data
    bad = {"flat": 1.0, "blank": np.nan, "words": list("abc") * 10, "endless": [np.inf, *range(29)]}
    table = _fit_many(X, Y.assign(**bad, lone=[1.0] + [np.nan] * 29))
    assert table.target[table.error.notna()].tolist() == [*bad, "lone"]
    assert "constant" in _of(table, "flat").error.item()
    pd.testing.assert_frame_equal(table[table.error.isna()], _fit_many(X, Y))


def test_an_interrupted_run_resumes(data, tmp_path, calls, monkeypatch):
    expected, fit = _fit_many(*data), fitting.fit

    def interrupted(*given):
        if calls.count("fit") == 2:
            raise KeyboardInterrupt
        return fit(*given)

    calls.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting, "fit", interrupted)
        _fit_many(*data, checkpoint=tmp_path)
    resumed = _fit_many(*(part.copy() for part in data), checkpoint=tmp_path)
    assert (calls.count("fit"), resumed.attrs["resumed"]) == (4, 2)
    pd.testing.assert_frame_equal(resumed, expected, check_exact=True)
    assert resumed.attrs["notes"] == expected.attrs["notes"]


def test_a_checkpoint_is_never_stale(data, tmp_path):
    X, Y = data

    def resumed(X, Y, **options):
        return _fit_many(X, Y, checkpoint=tmp_path, **options).attrs["resumed"]

    assert resumed(X, Y) == 0
    next(tmp_path.iterdir()).write_bytes(b"cut short")
    assert resumed(X, Y) == 3
    assert resumed(X, Y.assign(trait0=-Y.trait0)) == 3
    assert (
        resumed(X.assign(gene3=-X.gene3), Y) == resumed(X, Y, level=0.5) == resumed(X, Y, random_state=1) == 0
    )


def test_bad_input(data):
    X, Y = data
    for targets in (Y.iloc[:5], "nothing*", Y.set_axis(list("aabc"), axis=1)):
        with pytest.raises(ts.InputError):
            _fit_many(X, targets)
