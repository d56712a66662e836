"""Telling many targets from their predictors, and reading each target's cells."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.names import listed, matching, require
from thinslab.tables.sheet import split_sheet


def as_frame(table: Any) -> pd.DataFrame:
    return pd.DataFrame(table.to_pandas() if hasattr(table, "to_pandas") else table)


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
    classes: list[Any] | None
    notes: list[str]

    @classmethod
    def of(cls, cells: pd.Series) -> "Target":
        """Two distinct values make classes. Among numbers, a row with other text is set aside."""
        rows = np.flatnonzero(cells.notna())
        name, position = str(cells.name), f"{cells.name} row"
        frame = pd.DataFrame({name: cells.array[rows], position: rows}, cells.index[rows])
        sheet = split_sheet(frame, name)
        if not len(sheet.y) and sheet.remarks.nunique() == 2:
            return cls._of_classes(sheet.set_aside[position].to_numpy(), sheet.remarks, [])
        sheet.require_measurements()
        if sheet.y.nunique() == 2:
            return cls._of_classes(sheet.X[position].to_numpy(), sheet.y, sheet.notes)
        return cls(sheet.X[position].to_numpy(), sheet.y, None, sheet.notes)

    @classmethod
    def _of_classes(cls, rows: np.ndarray, labels: pd.Series, notes: list[str]) -> "Target":
        codes, classes = pd.factorize(labels, sort=True)
        return cls(rows, pd.Series(codes, labels.index, float), classes.tolist(), notes)
