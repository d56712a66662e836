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
    if values is None:
        raise InputError(f"fit requires {name} to be passed, but the target {name} is None.")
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


def check_classes(values: Any, labels: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The two labels in order, and which rows have the second."""
    column = check_column("y", values, labels)
    if (bad := pd.isna(column) | (np.isinf(column) if column.dtype.kind == "f" else False)).any():
        raise InputError(
            f"y is missing (NaN) or inf in row {listed(labels[bad].tolist())}. Leave those rows out."
        )
    codes, classes = pd.factorize(column, sort=True)
    if len(classes) == 1:
        raise InputError(f"The target has only one class, {listed(classes.tolist())}. Add rows of the other.")
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported. The target has {len(classes):,} values "
            f"({listed(classes.tolist())}); keep two, or use SparseRegressor if it is continuous."
        )
    return classes, codes == 1


def check_errors(y_sd: Any, labels: pd.Index) -> np.ndarray | None:
    """One SD for each row, from one each or one for all; None if they add nothing."""
    if y_sd is None:
        return None
    sd = check_numbers("y_sd", np.full(len(labels), y_sd) if np.ndim(y_sd) == 0 else y_sd, labels)
    if (sd < 0).any():
        raise InputError(f"y_sd is negative in row {listed(labels[sd < 0].tolist())}. An SD is at least 0.")
    return sd if sd.any() else None


def check_censoring(censored: Any, labels: pd.Index) -> np.ndarray | None:
    if censored is None:
        return None
    sides = check_numbers("censored", censored, labels)
    if np.asarray(censored).dtype == bool or not np.isin(sides, (-1, 0, 1)).all():
        raise InputError("censored must hold -1 (the true value is below y), 0 (measured) or +1 (above y).")
    return sides if sides.any() else None
