import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import thinslab as ts
from thinslab.report import campaign_plots

X, y, _ = ts.make_weak_sparse(200, n_weak=10, random_state=0)


def replayed(X=X, y=y, **options):
    defaults = {"rounds": 3, "starts": 3, "n_jobs": 1, "random_state": 0}
    return ts.backtest(X, y, ts.SparseRegressor(draws=50), **defaults | options)


@pytest.fixture(scope="module")
def result():
    return replayed(goal="min")


def test_the_model_beats_random_picks_from_the_same_starts(result):
    summary, history = result.summary(), result.history
    assert summary.loc["thinslab", "share"] > 0.7 > 0.3 > summary.loc["random", "share"]
    assert summary.loc["greedy lasso", "share"] > 0.5 and summary.loc["thinslab", "gap"] == 0
    first = history[history["measured"] == 10].groupby("start")["gap"]
    assert (first.nunique() == 1).all() and first.first().nunique() == 3
    assert sorted(set(history["measured"])) == [10, 15, 20, 25]


def test_results_stay_hidden_until_picked():
    noise = np.random.default_rng(1).standard_normal(len(y))
    assert replayed(y=noise).summary()["share"].max() < 0.3


def test_another_outcome_is_hidden_too():
    noise = np.random.default_rng(1).standard_normal(len(y))
    table = pd.DataFrame(X).add_prefix("x").assign(purity=noise + 0.1 * X[:, 5])
    result = replayed(table, noise, pool=table[:5].assign(purity=np.nan), starts=1)
    assert result.summary()["share"].max() < 0.4 and any("'purity'" in note for note in result.notes)


def test_a_seed_repeats_and_more_starts_keep_the_first(result):
    again = replayed(goal="min", starts=1).history
    pd.testing.assert_frame_equal(again, result.history[: len(again)])


def test_the_stopping_figure_is_set_beside_the_truth(result):
    bins = result.calibration()
    assert bins["rounds"].sum() == 9
    assert bins.loc["0-20%", "observed"] == 0 and bins.loc["80-100%", "observed"] == 1


def test_a_small_table_with_ties_and_repeated_molecules():
    table = pd.DataFrame({"smiles": ["C" * size + "O" for size in range(1, 25)] + ["OC"]})
    small = replayed(table, [0.0] * 22 + [1.0, 2.0, 0.0], initial=4, rounds=8, starts=2)
    assert small.history["measured"].max() == 14 and small.top == 2
    assert "repeat a molecule" in small.notes[-2] and "half way" in small.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": np.where(np.arange(200) == 7, np.nan, y)}, "row 7"),
        ({"y": y[:5]}, "must match"),
        ({"y": 0 * y}, "no best"),
        ({"initial": 200}, "fewer than"),
        ({"starts": 0}, "starts"),
        ({"top": 500}, "top"),
        ({"methods": ["gp"]}, "greedy lasso"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ts.InputError, match=message):
        replayed(**options)


def test_the_backtest_plot_ends_at_the_summary(result):
    ax = campaign_plots.backtest(result, ax=Figure().add_subplot())
    assert {line.get_label(): line.get_ydata()[-1] for line in ax.lines} == result.summary()[
        "share"
    ].to_dict()


def test_the_proposals_plot_keeps_ids_as_text():
    pool = pd.DataFrame(X[20:23], index=[r"$\bad$", "b", "c"])
    batch = ts.SparseRegressor(draws=50, random_state=0).fit(X[:20], y[:20]).propose(pool)
    ax = campaign_plots.proposals(batch, ax=Figure().add_subplot())
    ax.figure.draw_without_rendering()
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), batch["mean"])
    assert r"\$\bad\$" in [label.get_text() for label in ax.get_yticklabels()]
