"""What a prior implies before there are any data."""

from typing import Any

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.priors.base import Prior
from thinslab.priors.belief import Belief
from thinslab.priors.distributions import Hyperparameter, check_count
from thinslab.priors.noise import resolve_noise
from thinslab.priors.simulation import Hyperparameters, scale_quantiles


def prior_predictive(
    prior: Prior | Belief | None = None,
    predictors: Any = None,
    *,
    n_samples: int | None = None,
    target_sd: float | None = None,
    noise_sd: Hyperparameter = None,
    noise_floor: float | None = None,
    min_effect: float | None = None,
    draws: int = 1000,
    random_state: Any = None,
) -> pd.DataFrame:
    """Draw whole sets of effects from a prior, and describe each in a row.

    The columns are `n_strong`; `effect_size`, the median size of the strong effects (NaN if there are none);
    `largest`, the size of the largest effect; `noise_sd`; and `r2`, the share of variance that is not noise.

    prior: a prior, or what `elicit` returned, which supplies whichever of the other arguments it knows.
    predictors: how many independent ones there are, or a numeric table, whose correlations count in `r2`.
    n_samples, target_sd: what defaults are scaled by in a fit; 20 rows (or the table's) and 1 unless given.
    noise_sd, noise_floor, min_effect: as for `SparseRegressor`.
    """
    check_count("draws", draws)
    scores = _scores(predictors) if np.ndim(predictors) else None
    belief = Belief.of(
        prior,
        n_predictors=predictors if scores is None else scores.shape[1],
        n_samples=len(scores) if scores is not None and n_samples is None else n_samples,
        target_sd=target_sd,
        noise_sd=noise_sd,
        noise_floor=noise_floor,
        min_effect=min_effect,
    )
    context, rng = belief.context(), np.random.default_rng(random_state)
    noise = scale_quantiles(
        resolve_noise(belief.noise_sd, belief.noise_floor, context.unit), rng.random(draws)
    )
    settings, rows = Hyperparameters.draw(belief.prior, context, draws, rng), []
    for draw in range(draws):
        variances, active = settings.draw_variances(draw, context.predictors, rng)
        effects = np.sqrt(variances) * rng.standard_normal(context.predictors)
        sizes = np.abs(effects)
        strong = sizes[active if belief.prior.has_indicator else sizes > context.min_effect]
        explained = effects @ effects if scores is None else np.var(scores @ effects)
        rows.append((len(strong), np.median(strong) if len(strong) else np.nan, sizes.max(), explained))
    counts, typical, largest, signal = map(np.array, zip(*rows, strict=True))
    columns = {
        "n_strong": counts,
        "effect_size": context.unit * typical,
        "largest": context.unit * largest,
        "noise_sd": context.unit * noise,
        "r2": signal / (signal + noise**2),
    }
    return pd.DataFrame(columns).rename_axis("draw")


def _scores(table: Any) -> np.ndarray:
    """The columns that vary, standardised."""
    try:
        matrix = np.asarray(table, float)
    except (TypeError, ValueError):
        matrix = np.full((1, 1), np.nan)
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise InputError("predictors must be a count, or a table of numbers with no blanks. Give the count.")
    matrix = matrix[:, np.ptp(matrix, axis=0) > 0]
    matrix = matrix / np.abs(matrix).max(axis=0)  # squares of the values themselves may overflow
    return (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
