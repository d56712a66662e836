"""What a proposal shows beside its prediction: what to make, what it resembles, and why it was chosen."""

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from thinslab.lab.candidates import Candidates, own_labels, rows_at
from thinslab.lab.goal import Goal
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.prediction import Forecast
from thinslab.tables.columns import columns_of
from thinslab.tables.encoding import Encoder
from thinslab.tables.names import made_distinct
from thinslab.tables.roles import positions_in

_MOST_CONDITIONS = 20  # more numbers than this describe an experiment rather than specify it
_MINOR = 0.05  # a reason must have this share of the row's largest shift
_NEGLIGIBLE = 0.01  # and this share of the target's SD


def with_recipes(
    results: pd.DataFrame, candidates: Candidates, chosen: np.ndarray, encoder: Encoder
) -> pd.DataFrame:
    """The results under the pool's labels, followed by the cells that say what to make."""
    table = candidates.table
    cells = columns_of(rows_at(table, chosen))
    positions = positions_in(cells, encoder.columns, encoder.named)
    worded = [name for name in reversed(encoder.spans) if len(encoder.spans[name]) > 1]  # molecules first
    numeric = [name for name in encoder.input_columns if name not in encoder.spans]
    wanted = {encoder.id_column, *worded[:_MOST_CONDITIONS], *numeric * (len(numeric) <= _MOST_CONDITIONS)}
    shown = [at for name, at in zip(encoder.columns, positions, strict=True) if name in wanted and at >= 0]
    recipes = pd.DataFrame(cells.numbers[:, shown]) if cells.frame is None else cells.frame.iloc[:, shown]
    labels = own_labels(table)[chosen]
    joined = pd.concat([results.reset_index(drop=True), recipes.reset_index(drop=True)], axis=1)
    joined.columns = pd.Index(made_distinct([*results.columns, *(cells.names[at] for at in shown)]))
    return joined.set_axis(labels)


def nearest_measured(forecast: Forecast) -> np.ndarray:
    """Positions of training rows, by distance between standardised predictors."""
    design = forecast.posterior.design
    if not len(forecast.standard):
        return np.empty(0, dtype=int)
    return pairwise_distances_argmin(forecast.standard, design.standard(design.scores))


def reasons(posterior: Posterior, standard: np.ndarray, values: np.ndarray, goal: Goal) -> str:
    """The predictors that move one row furthest towards the goal, from the average measured row.

    A factor counts as a whole, under the row's own level, if that level has been measured.
    """
    design = posterior.design
    offsets = standard - design.standard(np.zeros_like(standard))
    shifts = offsets * posterior.mean_coef * design.units
    for levels in design.encoder.factors.values():
        shifts[levels] = shifts[levels].sum() * (values[levels] == 1) * design.scaling.tested[levels]
    pull = shifts * (goal.direction or np.sign(shifts.sum()))
    least = max(_MINOR * np.abs(shifts).max(), _NEGLIGIBLE * posterior.response.unit)
    shown = [at for at in np.argsort(-pull, kind="stable")[:3] if pull[at] > least]
    sides = np.where(design.encoder.indicators, "", np.where(offsets > 0, " high", " low"))
    return "; ".join(f"{design.names[at]}{sides[at]} ({shifts[at]:+.3g})" for at in shown)
