"""Pictures of a batch of proposals, and of a replayed campaign."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from thinslab.errors import InputError
from thinslab.report.canvas import FAINT, GUIDE, STRONG, WARNING, axes_or_new, label_rows

if TYPE_CHECKING:
    from thinslab.lab.backtest import Backtest

_MOST_ROWS = 30
_COLOURS = {"thinslab": STRONG, "greedy lasso": WARNING, "random": FAINT}


def proposals(batch: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each proposal's prediction and 90% interval, in rank order, against the best result so far."""
    centre = "probability" if "probability" in batch else "mean"
    if not {centre, "lower", "upper"} <= {*batch} or not batch[centre].notna().any():
        raise InputError("There are no predictions to plot: pass a batch that a fitted model proposed.")
    ax, shown = axes_or_new(ax), batch.head(_MOST_ROWS)
    places, outside = np.arange(len(shown)), np.asarray(shown.get("outside_data", False), dtype=bool)
    outside = np.broadcast_to(outside, places.shape)
    ax.hlines(places, shown["lower"], shown["upper"], color=np.where(outside, WARNING, STRONG).tolist())
    ax.plot(shown[centre][~outside], places[~outside], "o", color=STRONG)
    if outside.any():
        ax.plot(shown[centre][outside], places[outside], "D", color=WARNING, label="outside the data")
    if (best := batch.attrs.get("best")) is not None:
        ax.axvline(best, color=GUIDE, linestyle="--", linewidth=1, label="best so far")
    label_rows(ax, shown.index.tolist())
    ax.set_xlabel(f"{'probability' if centre == 'probability' else 'predicted result'}, with 90% interval")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def backtest(result: "Backtest", measure: str = "share", *, ax: Axes | None = None) -> Axes:
    """Each method's mean `share` or `gap` as the campaign goes on, with a band of two standard errors."""
    labels = {"share": f"share of the best {result.top} found", "gap": "gap to the very best, in SDs"}
    if measure not in labels:
        raise InputError(f"measure must be 'share' or 'gap', not {measure!r}.")
    ax = axes_or_new(ax)
    for method, history in result.history.groupby("method", sort=False):
        rounds = history.groupby("measured")[measure]
        mean, reach, colour = rounds.mean(), 2 * rounds.sem().fillna(0), _COLOURS[str(method)]
        ax.plot(mean.index, mean, marker="o", markersize=3, color=colour, label=method)
        ax.fill_between(mean.index, mean - reach, mean + reach, color=colour, alpha=0.2, linewidth=0)
    ax.set(xlabel="rows measured", ylabel=labels[measure], ylim=(0, 1.02 if measure == "share" else None))
    ax.legend(frameon=False)
    return ax
