import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import thinslab as ts

FORMULA = r"$\oops{ and $"
PLOTS = ["inclusion", "effects", "marginals", "predicted", "calibration", "traces"]


@pytest.fixture(scope="module")
def models():
    X, y, _ = ts.make_weak_sparse(24, 3, noise_sd=0.5, random_state=0)
    X, quick = pd.DataFrame(X, columns=["a", FORMULA, *"cde"]), {"draws": 200, "n_jobs": 1, "random_state": 0}
    classes = np.where(y > 0, FORMULA, "$")
    return ts.SparseRegressor(**quick).fit(X, y), ts.SparseClassifier(**quick).fit(X, classes)


def axes():
    return Figure().add_subplot()


@pytest.mark.parametrize("name", PLOTS)
def test_each_draws_on_the_axes_given_and_dollars_stay_text(models, name):
    for model in models:
        ax = axes()
        assert getattr(ts.plots, name)(model, ax) is ax and ax.has_data() and ax.get_xlabel()
        ax.figure.savefig(io.BytesIO(), format="svg")  # a formula would fail to parse here


def test_without_axes_a_figure_is_made(models):
    pyplot.switch_backend("agg")
    assert ts.plots.inclusion(models[0]).figure is pyplot.gcf()
    pyplot.close()


def test_the_marks_are_the_models_figures(models):
    model, summary = models[0], models[0].summary()
    assert [bar.get_width() for bar in ts.plots.inclusion(model, axes()).patches] == summary[
        "inclusion"
    ].tolist()
    ax = ts.plots.effects(model, axes(), predictors=["a"], level=0.9)
    ends = ax.collections[0].get_segments()[0][:, 0] / model.posterior_.design.scaling.sd[0]
    assert ends == pytest.approx(summary.loc["a", ["lower", "upper"]].tolist())
    points = np.vstack([dots.get_offsets() for dots in ts.plots.predicted(model, axes()).collections])
    assert sorted(points[:, 1]) == sorted(model.loo().table["predicted"])
    assert ts.plots.calibration(model, axes()).lines[-1].get_ydata()[90] == model.loo().coverage
    chains = ts.plots.traces(model, axes(), name="noise_sd").lines
    assert np.array_equal([line.get_ydata() for line in chains], model.posterior_.noise_sd)


def test_an_unknown_predictor_is_named(models):
    with pytest.raises(ts.InputError, match="'z'"):
        ts.plots.effects(models[0], axes(), predictors=["z"])
