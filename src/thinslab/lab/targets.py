"""Telling many targets from their predictors, and reading each target's cells."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.columns import from_polars
from thinslab.tables.names import listed, matching, require
from thinslab.tables.sheet import split_sheet


def as_frame(table: Any) -> pd.DataFrame:
    return pd.DataFrame(from_polars(table))


def matching_columns(patterns: Sequence[str], columns: Sequence[Hashable]) -> list[Hashable]:
    """The columns that names or globs pick, each once."""
    names = [str(column) for column in columns]
    found = (at for each in patterns for at in matching(each, names) or [require(each, names, "--target")])
    return [columns[at] for at in dict.fromkeys(found)]


def separate(X: Any, Y: Any) -> tuple[Any, pd.DataFrame]:
    """Predictors that include no target, and targets with the same rows."""
    if isinstance(Y, str) or (isinstance(Y, list | tuple) and Y and all(isinstance(each, str) for each in Y)):
        X = as_frame(X)
        names = matching_columns([Y] if isinstance(Y, str) else Y, list(X.columns))
        return X.drop(columns=names), X[names]
    targets = as_frame(Y)
    if not targets.shape[1] or len(targets) != len(X):
        raise InputError(
            f"Y must have a column for each target and X's {len(X):,} rows, but its shape is {targets.shape}."
        )
    if targets.columns.has_duplicates:
        raise InputError(f"Two targets are named {listed(targets.columns[targets.columns.duplicated()])}.")
    if not hasattr(X, "columns"):
        return np.asarray(X), targets
    X = as_frame(X)
    if hasattr(Y, "iloc") and _reordered(targets.index, X.index):
        targets = targets.loc[X.index]
    targets = targets.set_axis(X.index)
    return X.drop(columns=[name for name in targets if name in X and X[name].equals(targets[name])]), targets


def _reordered(labels: pd.Index, others: pd.Index) -> bool:
    """Whether they name the same rows. Mere row numbers name none."""
    named = not isinstance(labels, pd.RangeIndex) and not isinstance(others, pd.RangeIndex)
    return named and labels.is_unique and others.is_unique and bool(labels.isin(others).all())


@dataclass(frozen=True, eq=False)
class Target:
    rows: np.ndarray  # positions of those that were measured
    values: pd.Series  # 0 and 1 for classes
    notes: list[str]
    positive: str | None = None  # the class that 1 stands for
    censored: np.ndarray | None = None

    @classmethod
    def of(cls, cells: pd.Series, classes: bool) -> "Target":
        # Labels may repeat, so each filled cell's position goes along as its one predictor.
        filled, name = np.flatnonzero(cells.notna()), str(cells.name)
        table = pd.DataFrame({name: cells.array[filled], f"{name} row": filled}, cells.index[filled])
        sheet = split_sheet(table, name, classes=classes)
        sheet.require_measurements()
        positive = None if sheet.classes is None else str(sheet.classes[1])
        return cls(sheet.X.iloc[:, 0].to_numpy(np.intp), sheet.y, sheet.notes, positive, sheet.censored)
