import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import thinslab as ts
from thinslab.report import plan_plots, prior_plots


@pytest.fixture
def ax():
    return Figure().subplots()


def test_a_density_is_drawn_in_the_users_units(ax):
    effects, density = prior_plots.prior_density(ts.Ridge(3), 10, target_sd=7, ax=ax).lines[0].get_data()
    np.testing.assert_allclose(density, np.exp(-(effects**2) / 18) / np.sqrt(18 * np.pi))


def test_a_point_mass_has_no_tail(ax):
    tail = prior_plots.prior_tails(ts.SpikeSlab(0.1, 0, 1), 10, ax=ax).lines[0].get_ydata()
    assert tail[0] == pytest.approx(0.1, rel=0.01)


def test_the_laplace_cost_is_a_straight_line(ax):
    prior_plots.prior_tradeoff(ts.Laplace(0.1), 10, n_samples=20, residual_sd=0.15, ax=ax)
    cost, every_row, one_row = ax.lines
    np.testing.assert_allclose(cost.get_ydata(), cost.get_xdata() / 0.1, rtol=0.01)
    np.testing.assert_allclose(every_row.get_ydata(), 20 * one_row.get_ydata())


def test_labels_stay_text(ax):
    prior_plots.prior_tails({r"$\bad{$": ts.Ridge(), "_mine": ts.elicit(n_predictors=9)}, 9, ax=ax)
    ax.figure.savefig(io.BytesIO())
    assert len(ax.get_legend().get_texts()) == 2


@pytest.mark.parametrize("column", ["n_strong", "effect_size", "r2"])
def test_a_histogram_holds_nearly_every_draw(ax, column):
    prior_plots.prior_implies(ts.prior_predictive(ts.Horseshoe(), 50, random_state=0), ax, column=column)
    assert 0.97 < sum(bar.get_height() for bar in ax.patches) < 1.0001


def test_the_power_curve_marks_the_answer(ax):
    plan = ts.plan_sample_size(20, [3], 0.1, sizes=[15], replicates=4, random_state=0)
    assert plan_plots.power_curve(plan, ax).get_title().startswith("15 rows")
