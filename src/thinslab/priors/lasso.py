"""The cross-validated lasso, on standardised predictors."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale
from sklearn.utils.validation import check_X_y

from thinslab.errors import InputError

_FOLDS = 5


@contextmanager
def quiet_path() -> Iterator[None]:
    """With more predictors than rows, the smallest penalties of a path hardly ever meet the tolerance."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def cross_validated_lasso(scores: np.ndarray, y: np.ndarray, seed: int = 0) -> LassoCV:
    folds = KFold(min(_FOLDS, len(y)), shuffle=True, random_state=seed)
    with quiet_path():
        return LassoCV(cv=folds).fit(scores, y)


def laplace_scale(data: Any, residual_sd: float | None) -> float:
    """b = σ² / (n α): the Laplace prior whose posterior mode is the lasso of (X, y) at its best penalty α.

    Unless it is given, σ is the lasso's cross-validated error.
    """
    try:
        X, y = check_X_y(*data, y_numeric=True, ensure_min_samples=3)
    except (TypeError, ValueError) as error:
        raise InputError(f"lasso must be a pair (X, y) of numbers with no blanks: {error}") from None
    if not np.ptp(y) or not np.ptp(X, axis=0).any():
        raise InputError("The lasso needs a target and a predictor that vary.")
    lasso = cross_validated_lasso(scale(X), y)
    variance = lasso.mse_path_.mean(axis=1).min() if residual_sd is None else residual_sd**2
    return float(variance / (len(y) * lasso.alpha_))
