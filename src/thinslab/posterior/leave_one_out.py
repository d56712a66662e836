"""How well each row is predicted from the others.

The coefficients are integrated out, so importance sampling has only to correct the drawn variances. Where
even that fails, the model is fitted again without the row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import logsumexp

from thinslab.errors import InputError
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.readings import Predicted, held_out
from thinslab.posterior.scoring import LEVEL, Scores, score_rows, standard_error
from thinslab.progress import progress_bar
from thinslab.tables.names import counted

_PARETO_LIMIT = 0.7
# The share of the draws that still count once weighted. Above the first, a fitted tail is only noise;
# below the second, the weights cannot be trusted whatever their tail.
_EVEN_SHARE, _LEAST_SHARE = 0.75, 0.1
_LARGE_TABLE, _BRIEF_DRAWS = 100_000, 500  # cells, and draws per chain
_FEWEST_DRAWS = 50  # to fit a tail


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut(Scores):
    """`table` has `observed, predicted, log_density, pit, censored, pareto_k, refitted` for each row.

    `pit` is the chance of a lower reading. `pareto_k` is blank where the weights are too even to have a tail.
    A row that an `always` column fits alone cannot be predicted; it is blank, and counts in no figure.
    """

    @property
    def pointwise(self) -> pd.Series:
        """Each row's log predictive density, in the user's units."""
        return self.table["log_density"]

    @property
    def elpd(self) -> float:
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`."""
        return standard_error(self.pointwise) * int(self.pointwise.count())

    def __repr__(self) -> str:
        rows = counted(self.pointwise.count(), "row")
        last = (
            f"accuracy {self.accuracy:.0%}"
            if self.binary
            else f"{LEVEL:.0%} intervals hold {self.coverage:.0%}"
        )
        return (
            f"Leave-one-out over {rows} ({self.table['refitted'].sum()} refitted): elpd {self.elpd:.1f} ± "
            f"{self.se:.1f}, RMSE {self.rmse:.3g}, R² {self.r2:.2f}, {last}"
        )


def leave_one_out(posterior: Posterior, refit: Callable[..., Posterior]) -> LeaveOneOut:
    """`refit` gives the posterior from the rows at some positions, under any changed settings."""
    predicted = held_out(posterior, _affordable_draws(posterior))
    log_weights, pareto_k = _smoothed_weights(predicted.log_density())
    table = score_rows(predicted, log_weights).assign(pareto_k=pareto_k, refitted=False)
    alone = np.sum(posterior.design.rotation.unshrunk**2, axis=1) > 1 - 1e-9
    table.loc[alone, ["predicted", "log_density", "pit", "pareto_k"]] = np.nan
    limit = min(_PARETO_LIMIT, 1 - 1 / math.log10(max(len(log_weights), _FEWEST_DRAWS)))
    flagged = np.flatnonzero(((pareto_k > limit) | (_effective_share(log_weights) < _LEAST_SHARE)) & ~alone)
    with progress_bar("Refitting") as report:
        for done, row in enumerate(flagged.tolist()):
            report(done, len(flagged))
            try:
                scored = score_rows(predicted_without(posterior, refit, row)).assign(refitted=True)
            except InputError:  # the other rows leave nothing to fit, so the weighted figure stands
                continue
            for column in scored:
                table.loc[row, column] = scored[column].iloc[0]
    return LeaveOneOut(table.set_axis(posterior.design.labels), posterior.response.binary)


def predicted_without(posterior: Posterior, refit: Callable[..., Posterior], row: int) -> Predicted:
    """One row, from variances that were drawn without it. Its coefficients are still integrated out."""
    # One density settles long before thousands of coefficients do.
    brief = posterior.design.scores.size > _LARGE_TABLE and posterior.run.diagnostics.sweeps > _BRIEF_DRAWS
    others = np.delete(np.arange(len(posterior.design.scores)), row)
    run = (refit(others, draws=_BRIEF_DRAWS) if brief else refit(others)).run
    # A row's own hidden value and weight drop out of its prediction, so any will do to fill its place.
    filled = {
        name: np.insert(by_row, row, 1.0, axis=1)
        for name, by_row in (("values", run.draws.values), ("weights", run.draws.weights))
        if by_row.size
    }
    stand_in = replace(posterior, run=replace(run, draws=replace(run.draws, **filled)))
    every = held_out(stand_in, _affordable_draws(posterior))
    response = posterior.response.of_rows(np.array([row]))
    return Predicted(response, every.mean[:, [row]], np.asarray(every.signal_variance)[:, [row]], every.noise)


def _affordable_draws(posterior: Posterior) -> int:
    """With a dense background a draw costs about a sweep, and a fit has at least 2,000 of those."""
    dense = posterior.run.draws.backgrounds.size or posterior.response.observed.unequal
    most = 1000 if dense else 4000
    return int(np.clip(400_000 // len(posterior.design.scores), 250, most))


def _effective_share(log_weights: np.ndarray) -> np.ndarray:
    return 1 / np.sum(np.exp(2 * log_weights), axis=0) / len(log_weights)


def _smoothed_weights(log_density: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(D, rows) normalised log weights that take each row out of the draws, and each row's Pareto k."""
    draws, rows = log_density.shape
    log_weights = -log_density - logsumexp(-log_density, axis=0)
    if draws < _FEWEST_DRAWS:
        return log_weights, np.full(rows, np.inf)
    pareto_k = np.full(rows, np.nan)
    if (uneven := _effective_share(log_weights) < _EVEN_SHARE).any():
        # A chain that stood still leaves tied weights, to which no tail can be fitted.
        untied = log_density[:, uneven] + np.linspace(0, 1e-9, draws)[:, None]
        with np.errstate(all="ignore"):
            smoothed, shapes = array_stats.psislw(untied.T)  # it negates its input
        log_weights[:, uneven] = np.where(np.isfinite(shapes), smoothed.T, log_weights[:, uneven])
        pareto_k[uneven] = np.nan_to_num(shapes, nan=np.inf, posinf=np.inf)
    return log_weights, pareto_k
