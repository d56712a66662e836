"""Plots of the posterior. Each takes a fitted model and, if you like, an Axes, and returns the Axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from thinslab.errors import InputError
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.summary import central_interval, ranking
from thinslab.report.canvas import FAINT, GUIDE, STRONG, axes_or_new, label_rows, plain
from thinslab.report.phrases import effect_scale
from thinslab.tables.names import require

Chosen = int | str | Sequence[str]
_TRACE_POINTS = 500


def inclusion(model: Any, ax: Axes | None = None, *, predictors: Chosen = 12) -> Axes:
    """Each predictor's probability of a strong effect. `predictors` is a count of the strongest, or names."""
    posterior = model.posterior_
    shown, ax = _positions(posterior, predictors), axes_or_new(ax)
    chances = posterior.inclusion[shown]
    ax.barh(range(len(shown)), chances, height=0.65, color=_colours(posterior, shown))
    shared = {
        at: found.probability for found in model.credible_sets() if len(found) > 1 for at in found.positions
    }
    if rows := [row for row, at in enumerate(shown) if at in shared]:
        together = [shared[shown[row]] for row in rows]
        ax.barh(rows, together, height=0.65, fill=False, edgecolor=STRONG, linewidth=0.7, linestyle=":")
    ax.axvline(0.5, color=GUIDE, linewidth=0.6, linestyle="--")
    ax.set(xlim=(0, 1.01), xlabel="Probability of a strong effect")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    label_rows(ax, [posterior.design.names[at] for at in shown])
    return ax


def effects(model: Any, ax: Axes | None = None, *, predictors: Chosen = 12, level: float = 0.9) -> Axes:
    """Mean effects with central intervals, per SD of each predictor so that they can be compared."""
    posterior = model.posterior_
    shown, ax = _positions(posterior, predictors), axes_or_new(ax)
    rows, colours = np.arange(len(shown)), _colours(posterior, shown)
    ax.hlines(rows, *central_interval(_comparable_draws(posterior, shown), level), color=colours, linewidth=2)
    ax.scatter(posterior.mean_coef[shown] * _steps(posterior, shown), rows, s=22, color=colours, zorder=3)
    return _frame_effects(ax, posterior, shown)


def marginals(model: Any, ax: Axes | None = None, *, predictors: Chosen = 6) -> Axes:
    """Each effect's posterior. Heights are square roots, or a spike at zero would flatten all else."""
    posterior = model.posterior_
    shown, ax = _positions(posterior, predictors), axes_or_new(ax)
    draws = _comparable_draws(posterior, shown)
    limits = np.quantile(draws, [0.002, 0.998], axis=1)
    edges = np.histogram_bin_edges(limits, 90)
    for row, (values, colour) in enumerate(zip(draws, _colours(posterior, shown), strict=True)):
        heights = np.sqrt(np.histogram(values, edges)[0])
        ax.stairs(row - 0.8 * heights / max(heights.max(), 1), edges, baseline=row, fill=True, color=colour)
        ax.axhline(row, color=FAINT, linewidth=0.5)
    ax.use_sticky_edges = False
    return _frame_effects(ax, posterior, shown)


def traces(model: Any, ax: Axes | None = None, *, name: str | None = None) -> Axes:
    """Each chain's draws of a predictor, "noise_sd" or a hyperparameter; by default the strongest."""
    posterior = model.posterior_
    scalars = {"noise_sd": posterior.noise_sd, **posterior.hyper}
    if name in scalars and name not in posterior.design.names:
        draws, label = scalars[name], plain(name)
    else:
        shown = _positions(posterior, 1 if name is None else name)
        draws = posterior.by_chain(posterior.coef_of(shown)[:, 0])
        label = f"Effect of {plain(posterior.design.names[shown[0]])}"
    ax, kept = axes_or_new(ax), np.arange(0, draws.shape[1], 1 + (draws.shape[1] - 1) // _TRACE_POINTS)
    ax.plot(kept, draws[:, kept].T, linewidth=0.5, alpha=0.7)
    ax.set(xlabel="Draw", ylabel=label)
    return ax


def _positions(posterior: Posterior, predictors: Chosen) -> np.ndarray:
    if isinstance(predictors, int | np.integer):
        shown = ranking(posterior)[: max(predictors, 0)]
    else:
        names = dict.fromkeys([predictors] if isinstance(predictors, str) else predictors)
        shown = np.array(
            [require(str(name), posterior.design.names, "the plot", "The model") for name in names]
        )
    if not len(shown):
        raise InputError(f"predictors must be a count of at least 1, or names; got {predictors!r}.")
    return shown


def _colours(posterior: Posterior, shown: np.ndarray) -> list[str]:
    return [STRONG if chance > 0.5 else FAINT for chance in posterior.inclusion[shown]]


def _steps(posterior: Posterior, shown: np.ndarray) -> np.ndarray:
    """One SD of a number, but the whole of a level."""
    return np.where(posterior.design.encoder.indicators[shown], 1.0, posterior.design.scaling.sd[shown])


def _comparable_draws(posterior: Posterior, shown: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray((posterior.coef_of(shown) * _steps(posterior, shown)).T)


def _frame_effects(ax: Axes, posterior: Posterior, shown: np.ndarray) -> Axes:
    levels = posterior.design.encoder.indicators[shown]
    step = "per level" if levels.all() else "per SD, or level" if levels.any() else "per SD"
    ax.axvline(0, color=GUIDE, linewidth=0.6)
    ax.set_xlabel(f"Change in {effect_scale(posterior.response, 'target')} {step}")
    label_rows(ax, [posterior.design.names[at] for at in shown])
    return ax
