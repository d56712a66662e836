"""Numeric columns: optional logarithms, and blanks filled from the training rows."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.columns import Columns
from thinslab.tables.names import counted, listed

_PERHAPS_NEGATIVE = re.compile(r"\(\d[\d.,]*\)|\d[\d.,]*-")


@dataclass(frozen=True)
class Numeric:
    """The numeric columns of a table, with one entry per column in each array."""

    positions: np.ndarray
    """Where each stood in the training table."""
    fill: np.ndarray
    varies: np.ndarray
    """False for a column that was the same in all training rows and candidates; new rows may lack it."""
    muted: np.ndarray
    """True for a column that was left out but keeps its place, as zeros."""
    log_floor: np.ndarray
    """What stands in for zero before the logarithm is taken; 0 for a column that is not logged."""

    def read(self, table: Columns, positions: np.ndarray) -> np.ndarray:
        """The values, logged where asked, with NaN for blanks."""
        values = table.block(np.where(self.muted, -1, positions))
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0]
            raise InputError(
                f"Row {listed([table.labels[row]])}, column {table.names[positions[column]]!r} holds "
                "infinity (inf). Enter a number, or leave the cell blank."
            )
        logged = self.log_floor > 0
        if logged.any():
            values = np.log(
                np.where(logged & (values <= 0), self.log_floor, values), where=logged, out=values.copy()
            )
        return values

    def filled(
        self, values: np.ndarray, table: Columns, positions: np.ndarray, notes: list[str]
    ) -> np.ndarray:
        blank = np.isnan(values)
        if not blank.any():
            return values
        reported = blank & self.varies & ~self.muted
        notes += _stray_text_notes(table, positions[~self.muted])
        if reported.any():
            names = [table.names[at] for at in positions[reported.any(axis=0)]]
            notes.append(
                f"Filled {counted(int(reported.sum()), 'missing cell')} with the mean of the training rows: "
                f"in {listed(names)}; {rows_named(table.labels, reported.any(axis=1))}."
            )
        return np.where(blank, self.fill, values)


def rows_named(labels: pd.Index, chosen: np.ndarray) -> str:
    return f"{'row' if chosen.sum() == 1 else 'rows'} {listed(labels[chosen])}"


def _stray_text_notes(table: Columns, positions: np.ndarray) -> list[str]:
    with_text = sorted(table.text.keys() & set(positions.tolist())) if table.text else []
    if not with_text:
        return []
    cells = [cell for at in with_text for cell in table.text[at] if cell]
    if unclear := next(filter(_PERHAPS_NEGATIVE.fullmatch, cells), None):
        at = next(at for at in with_text if unclear in table.text[at])
        raise InputError(
            f"Column {table.names[at]!r}, {rows_named(table.labels, table.text[at] == unclear)}: {unclear!r} "
            "may or may not be negative. Type it as a plain number, with any minus sign in front."
        )
    return [
        f"Counted {counted(len(cells), 'cell')} of text ({listed(sorted(set(cells)))}) as missing, "
        f"in the numeric {listed(table.names[at] for at in with_text)}."
    ]


def column_means(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean over its known cells (0 if there are none), and whether they differ."""
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        means = values.mean(axis=0)
        if (patchy := np.isnan(means) & ~np.isnan(low)).any():
            means[patchy] = np.nanmean(values[:, patchy], axis=0)
    # Clipping makes a constant's mean exact, so that a filled cell does not make it vary.
    means = np.clip(means, low, high)
    return np.where(np.isnan(means), 0.0, means), low < high


def log_floors(values: np.ndarray, names: list[str], notes: list[str]) -> np.ndarray:
    """Half of each column's smallest positive value, or 0 for a column that has no logarithm."""
    smallest = np.min(values, axis=0, where=values > 0, initial=np.inf)
    negative = (values < 0).any(axis=0)
    logged = ~negative & np.isfinite(smallest)
    notes.append(f"Took the natural logarithm of {counted(int(logged.sum()), 'numeric column')}.")
    if zeros := int(np.count_nonzero((values == 0) & logged)):
        notes.append(
            f"Before the logarithm, {counted(zeros, 'zero')} became half the column's least positive value."
        )
    if negative.any():
        notes.append(f"Not logged, since they hold negative values: {listed(np.array(names)[negative])}.")
    return np.where(logged, smallest / 2, 0.0)
