"""The lasso's intervals, by bootstrap and by data splitting, to set beside a posterior's.

Each function takes a table as `SparseRegressor` does, and gives a frame by predictor, largest effect first:
`selected, estimate, sd, lower, upper`, per unit of the predictor.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.validation import check_array

from thinslab import fitting
from thinslab.engine.threads import single_threaded_blas
from thinslab.errors import InputError
from thinslab.lab.working_sets import lasso_coefficients
from thinslab.posterior.summary import central_interval
from thinslab.priors.distributions import check_count, check_share
from thinslab.priors.lasso import cross_validated_lasso, quiet_path
from thinslab.tables.features import Features

__all__ = ["data_splitting", "lasso_bootstrap"]

_FEWEST_ROWS = 4  # for a lasso, or for least squares beside it


def lasso_bootstrap(
    X: Any,
    y: Any,
    level: float = 0.9,
    replicates: int = 200,
    random_state: Any = None,
    *,
    features: Features | None = None,
) -> pd.DataFrame:
    """The cross-validated lasso, with percentile intervals from refitting it to rows drawn with replacement.

    `selected` is the share of refits that keep the predictor. The penalty is chosen once, as repeated rows
    would leak between folds. The intervals share the lasso's shrinkage, so they often miss a strong effect.
    """
    check_share("level", level)
    check_count("replicates", replicates, least=2)
    data, rng = _Standardised.of(X, y, features, _FEWEST_ROWS), fitting.generator(random_state)
    lasso = cross_validated_lasso(data.scores, data.target, int(rng.integers(2**32)))
    refits = np.empty((data.scores.shape[1], replicates))
    with quiet_path(), single_threaded_blas():
        for replicate in range(replicates):
            drawn = data.resampled(rng.integers(len(data.target), size=len(data.target)))
            refits[:, [replicate]] = lasso_coefficients(*drawn, np.array([lasso.alpha_]), lasso.coef_)
    selected, sd = np.mean(refits != 0, axis=1), refits.std(axis=1, ddof=1)
    return data.table(selected, lasso.coef_, sd, *central_interval(refits, level))


def data_splitting(
    X: Any, y: Any, level: float = 0.9, random_state: Any = None, *, features: Features | None = None
) -> pd.DataFrame:
    """Select by a cross-validated lasso on half of the rows, then fit least squares to the other half.

    `selected` is 1 or 0. Only a selected predictor has a Student-t interval; the others' are NaN. At most
    half as many are selected as there are rows to fit them to.
    """
    check_share("level", level)
    data, rng = _Standardised.of(X, y, features, 2 * _FEWEST_ROWS), fitting.generator(random_state)
    choosing, judging = np.array_split(rng.permutation(len(data.target)), 2)
    sizes = np.abs(cross_validated_lasso(*data.centred(choosing), int(rng.integers(2**32))).coef_)
    chosen = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), len(judging) // 2)]
    selected, estimate, sd = np.zeros(len(sizes)), np.zeros(len(sizes)), np.full(len(sizes), np.nan)
    scores, target = data.centred(judging)
    selected[chosen] = 1.0
    estimate[chosen], sd[chosen], freedom = _least_squares(scores[:, chosen], target)
    reach = stats.t.ppf((1 + level) / 2, freedom) * sd
    return data.table(selected, estimate, sd, estimate - reach, estimate + reach)


def _least_squares(scores: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Estimates, standard errors and degrees of freedom; NaN for an effect that these rows cannot isolate."""
    inverse = np.linalg.pinv(scores, rcond=1e-10)
    estimate, isolated = inverse @ target, np.einsum("kn,nk->k", inverse, scores)
    freedom = len(target) - 1 - round(isolated.sum())
    sd = np.sqrt(np.sum((target - scores @ estimate) ** 2) / freedom * np.sum(inverse**2, axis=1))
    known = np.where(isolated > 1 - 1e-6, 1.0, np.nan)
    return estimate * known, sd * known, freedom


@dataclass(frozen=True, eq=False)
class _Standardised:
    scores: np.ndarray
    target: np.ndarray
    units: np.ndarray  # a standard coefficient of 1, in the user's units
    names: list[str]

    @classmethod
    def of(cls, X: Any, y: Any, features: Features | None, fewest: int) -> "_Standardised":
        design, _ = fitting.prepare(X, features, (), True, True, None)
        try:
            values = check_array(y, ensure_2d=False, dtype=float, input_name="y").ravel()
        except ValueError as error:
            raise InputError(f"y must hold a number for every row. {error}") from None
        if len(values) != len(design.scores) or len(values) < fewest or not (size := np.ptp(values)):
            raise InputError(
                f"This needs at least {fewest} rows, with a value of y for each, not all equal. "
                f"X has {len(design.scores):,} rows and y has {len(values):,} values."
            )
        return cls(design.scores, (values - values.mean()) / size, size / design.units, design.names)

    def centred(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, target = self.scores[rows], self.target[rows]
        return scores - scores.mean(axis=0), target - target.mean()

    def resampled(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each drawn row once, weighted so that a mean squared error is that of `centred(rows)`."""
        distinct, counts = np.unique(rows, return_counts=True)
        shares, scores, target = counts / len(rows), self.scores[distinct], self.target[distinct]
        weights = np.sqrt(shares * len(distinct))
        scores -= shares @ scores
        scores *= weights[:, None]
        return scores, (target - shares @ target) * weights

    def table(self, selected: np.ndarray, *effects: np.ndarray) -> pd.DataFrame:
        named = zip(("estimate", "sd", "lower", "upper"), effects, strict=True)
        columns = {"selected": selected} | {name: values * self.units for name, values in named}
        order = np.lexsort((-selected, -np.nan_to_num(np.abs(effects[0]))))
        return pd.DataFrame(columns, index=pd.Index(self.names, name="predictor")).iloc[order]
