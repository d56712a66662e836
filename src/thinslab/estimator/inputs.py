"""Checking what is passed to an estimator, as scikit-learn expects."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import column_or_1d, validate_data

from thinslab.errors import InputError
from thinslab.tables.names import listed


def check_table(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """A frame passes as it is, since its columns are aligned by name; anything else becomes a float matrix."""
    if not hasattr(X, "columns"):
        least = 2 if reset else 1
        return validate_data(
            estimator, X, reset=reset, dtype=float, ensure_all_finite=False, ensure_min_samples=least
        )
    if reset:
        estimator.n_features_in_ = len(X.columns)
        vars(estimator).pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in X.columns):
            estimator.feature_names_in_ = np.array(list(X.columns), dtype=object)
    return X


def check_column(name: str, values: Any, labels: pd.Index) -> np.ndarray:
    """One value for each row."""
    column = column_or_1d(values, warn=True)
    if len(column) != len(labels):
        raise InputError(
            f"X has {len(labels):,} rows but {name} has {len(column):,} values. They must match."
        )
    return column


def check_numbers(name: str, values: Any, labels: pd.Index) -> np.ndarray:
    """One finite number for each row."""
    numbers = np.array(pd.to_numeric(check_column(name, values, labels), errors="coerce"), dtype=float)
    if (bad := ~np.isfinite(numbers)).any():
        raise InputError(
            f"{name} is missing (NaN), inf or not a number in row {listed(labels[bad].tolist())}. "
            "Correct those rows, or leave them out."
        )
    return numbers
