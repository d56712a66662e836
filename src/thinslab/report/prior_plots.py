"""Pictures of priors.

`priors` is a prior, what `elicit` returned, a list of those, or a dict from labels to them. Defaults are
scaled to `n_predictors` and `target_sd`, which a belief from `elicit` supplies itself.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from thinslab.errors import InputError
from thinslab.priors.base import Prior
from thinslab.priors.belief import Belief
from thinslab.priors.distributions import check_count, check_number
from thinslab.priors.simulation import Marginal
from thinslab.report.canvas import FAINT, STRONG, axes_or_new, plain

_POINTS = 150
_RAREST = 1e-8
_IMPLIED = {
    "n_strong": "number of strong effects",
    "effect_size": "median size of a strong effect",
    "largest": "size of the largest effect",
    "noise_sd": "noise SD",
    "r2": "R²",
}


def prior_density(
    priors: Any,
    n_predictors: int | None = None,
    *,
    target_sd: float | None = None,
    limit: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One effect's prior density out to ±`limit`, on a log scale that tells thin tails from fat ones."""
    marginals, reach = _marginals(priors, n_predictors, target_sd, limit)
    sizes = np.geomspace(reach / 1000, reach, _POINTS)
    densities = {label: marginal.density(sizes) for label, marginal in marginals.items()}
    ax = axes_or_new(ax)
    for density in densities.values():
        ax.plot(np.append(-sizes[::-1], sizes), np.append(density[::-1], density))
    top = 2 * max(density.max() for density in densities.values())
    ax.set(yscale="log", ylim=(top * _RAREST, top), xlabel="effect", ylabel="prior density")
    return _with_legend(ax, list(marginals))


def prior_tails(
    priors: Any,
    n_predictors: int | None = None,
    *,
    target_sd: float | None = None,
    limit: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The prior chance that an effect exceeds each size up to `limit`."""
    marginals, reach = _marginals(priors, n_predictors, target_sd, limit)
    sizes = np.geomspace(reach / 3000, reach, _POINTS)
    ax = axes_or_new(ax)
    for marginal in marginals.values():
        ax.plot(sizes, marginal.tail(sizes))
    ax.set(xscale="log", yscale="log", ylim=(_RAREST, 1.5))
    ax.set(xlabel="size of an effect", ylabel="prior chance of a larger one")
    return _with_legend(ax, list(marginals))


def prior_tradeoff(
    priors: Any,
    n_predictors: int | None = None,
    *,
    n_samples: int,
    residual_sd: float,
    target_sd: float | None = None,
    limit: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """What an effect of size b costs under each prior, −log P(|β| > b), beside what it gains in likelihood.

    A real effect gains ½ log(1 + b² / residual_sd²) in each row. Where a prior's cost lies between one row's
    gain and all the rows', it admits a real effect and refuses one that suits a single row.
    """
    check_count("n_samples", n_samples)
    check_number("residual_sd", residual_sd)
    marginals, reach = _marginals(priors, n_predictors, target_sd, limit)
    sizes = np.geomspace(reach / 300, reach, _POINTS)
    gain = 0.5 * np.log1p((sizes / residual_sd) ** 2)
    ax = axes_or_new(ax)
    for marginal in marginals.values():
        ax.plot(sizes, -np.log(np.maximum(marginal.tail(sizes), 1e-300)))
    ax.plot(sizes, n_samples * gain, "k--", sizes, gain, "k:")
    ax.fill_between(sizes, gain, n_samples * gain, color="0.92")
    ax.set(xscale="log", yscale="log", ylim=(0.1, max(3 * n_samples * gain[-1], 30)))
    ax.set(xlabel="size of an effect", ylabel="log probability, lost or gained")
    return _with_legend(ax, [*marginals, f"gain from {n_samples:,} rows", "gain from one row"])


def prior_implies(draws: pd.DataFrame, ax: Axes | None = None, *, column: str = "n_strong") -> Axes:
    """A histogram of one column of `prior_predictive`'s result, less the top 2%, which can be vast."""
    if column not in _IMPLIED:
        raise InputError(f"column must be one of {', '.join(_IMPLIED)}, not {column!r}.")
    if (values := draws[column].dropna()).empty:
        raise InputError("No draw has a strong effect, so there are no sizes to show.")
    top = 1.0 if column == "r2" else values.quantile(0.98)
    bins = np.linspace(0, top or 1.0, 31)
    if column == "n_strong":
        step = max(math.ceil(top / 40), 1)
        bins = np.arange(-0.5, top + step + 0.5, step)
    ax = axes_or_new(ax)
    ax.hist(values, bins.tolist(), weights=np.full(len(values), 1 / len(values)), color=FAINT)
    ax.axvline(values.median(), color=STRONG)
    ax.set(xlabel=_IMPLIED[column], ylabel="prior probability")
    return _with_legend(ax, [f"median {values.median():.3g}"])


def _marginals(
    priors: Any, n_predictors: int | None, target_sd: float | None, limit: float | None
) -> tuple[dict[str, Marginal], float]:
    """By label; and how far to draw them, which is twice the target's SD unless given."""
    marginals, units = {}, []
    for label, prior in _labelled(priors).items():
        belief = Belief.of(prior, n_predictors=n_predictors, target_sd=target_sd)
        marginals[label] = Marginal.of(belief.prior, belief.context())
        units.append(belief.context().unit)
    if not marginals:
        raise InputError("There is no prior to draw.")
    check_number("limit", reach := 2 * max(units) if limit is None else limit)
    return marginals, reach


def _labelled(priors: Any) -> dict[str, Any]:
    if isinstance(priors, Mapping) and not isinstance(priors, Belief):
        return {str(label): prior for label, prior in priors.items()}
    priors = [priors] if isinstance(priors, Prior | Belief | str) else list(priors)
    names = [type(Belief.of(prior).prior).__name__ for prior in priors]
    return {
        f"{name} {names[: at + 1].count(name)}" if names.count(name) > 1 else name: priors[at]
        for at, name in enumerate(names)
    }


def _with_legend(ax: Axes, labels: list[str]) -> Axes:
    """Label the newest lines."""
    ax.legend(
        ax.get_lines()[-len(labels) :], [plain(label) for label in labels], fontsize="small", frameon=False
    )
    return ax
