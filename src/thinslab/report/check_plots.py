"""Plots of how well a model predicts rows that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy.stats import beta, binom

from thinslab.report.canvas import FAINT, GUIDE, STRONG, WARNING, axes_or_new, plain

_MOST_NAMED = 3
_MOST_VECTOR_POINTS = 1000


def predicted(model: Any, ax: Axes | None = None) -> Axes:
    """Each training row's leave-one-out prediction against its reading. Possible outliers are named."""
    loo, ax = model.loo(), axes_or_new(ax)
    x, y = loo.table["observed"].to_numpy(), loo.table["predicted"].to_numpy()
    if loo.binary:
        x = x + np.random.default_rng(0).uniform(-0.18, 0.18, len(x))
        ax.axhline(0.5, color=GUIDE, linewidth=0.8, linestyle="--")
        ax.set_xticks([0, 1], [plain(name) for name in model.classes_])
        ax.set(xlim=(-0.5, 1.5), ylim=(-0.03, 1.03), ylabel=f"Predicted chance of {plain(model.classes_[1])}")
    else:
        span = [np.nanmin([x, y]), np.nanmax([x, y])]
        ax.plot(span, span, color=GUIDE, linewidth=0.8, linestyle="--")
        ax.set_ylabel("Predicted from the other rows")
    missed = (loo.correct if loo.binary else loo.covered).to_numpy() == 0
    size, many = np.clip(1500 / len(x), 4, 24), len(x) > _MOST_VECTOR_POINTS
    ax.scatter(x[~missed], y[~missed], s=size, color=STRONG, alpha=0.8, linewidths=0, rasterized=many)
    ax.scatter(x[missed], y[missed], s=size, color=WARNING, marker="D", linewidths=0, rasterized=many)
    for row in model.fit_.outliers[:_MOST_NAMED]:
        name = plain(loo.table.index[row], 16)
        ax.annotate(name, (x[row], y[row]), (0, 5), textcoords="offset points", ha="center", size="small")
    ax.set_xlabel("Observed")
    return ax


def calibration(model: Any, ax: Axes | None = None) -> Axes:
    """What leave-one-out predictions promise, against how often it comes true."""
    loo, ax = model.loo(), axes_or_new(ax)
    ax.plot([0, 1], [0, 1], color=GUIDE, linewidth=0.8, linestyle="--")
    if loo.binary:
        _reliability(ax, loo.table.dropna(subset="predicted"))
        ax.set(xlabel=f"Predicted chance of {plain(model.classes_[1])}", ylabel="Observed share")
    else:
        _interval_coverage(ax, loo.table["pit"].dropna().to_numpy())
        ax.set(xlabel="Interval's stated probability", ylabel="Share of rows inside")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _interval_coverage(ax: Axes, pit: np.ndarray) -> None:
    levels, rows = np.linspace(0, 1, 101), max(len(pit), 1)
    low, high = binom.interval(0.95, rows, levels)
    ax.fill_between(levels, low / rows, high / rows, color=FAINT, alpha=0.35, linewidth=0)
    ax.plot(levels, np.sum(np.abs(2 * pit - 1) <= levels[:, None], axis=1) / rows, color=STRONG)


def _reliability(ax: Axes, table: pd.DataFrame) -> None:
    """Rows in bins of equal size, each with a 90% Jeffreys interval."""
    ordered = table.sort_values("predicted")[["predicted", "observed"]].to_numpy()
    bins = np.array_split(ordered, np.clip(len(ordered) // 12, 2, 10))
    chance, share = np.transpose([part.mean(axis=0) for part in bins])
    sizes = np.array([len(part) for part in bins])
    ax.vlines(chance, *beta.interval(0.9, sizes * share + 0.5, sizes * (1 - share) + 0.5), color=FAINT)
    ax.plot(chance, share, "o-", color=STRONG, markersize=4)
