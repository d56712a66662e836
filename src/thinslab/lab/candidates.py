"""Which rows of a pool may still be proposed."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.encoding import Encoded
from thinslab.tables.names import counted, fold, listed, tidy
from thinslab.tables.numerals import spelled


@dataclass(frozen=True, eq=False)
class Candidates:
    """A pool, with the positions of the rows that are open and of those being measured."""

    table: Any
    rows: Encoded
    remaining: np.ndarray
    pending: np.ndarray
    notes: list[str]

    @classmethod
    def sift(
        cls, table: Any, rows: Encoded, measured: np.ndarray, pending: np.ndarray, excluded: np.ndarray
    ) -> "Candidates":
        """The three masks each close their rows, and any other row with the same molecules and conditions."""
        closed = measured | pending | excluded
        repeats = np.zeros(len(closed), dtype=bool)
        if (identities := _identities(rows)) is not None:
            closed_first = np.argsort(~closed, kind="stable")
            repeats[closed_first] = identities[closed_first].duplicated()
        notes = [
            f"Passed over {counted(int(chosen.sum()), 'candidate')} {reason}: {listed(rows.labels[chosen])}."
            for chosen, reason in (
                (measured, "already measured"),
                (repeats & ~closed, "repeating another row"),
            )
            if chosen.any()
        ]
        return cls(
            table, rows, np.flatnonzero(~closed & ~repeats), np.flatnonzero(pending & ~measured), notes
        )

    def shortage_notes(self, size: int) -> list[str]:
        left = len(self.remaining)
        if not left:
            return ["No candidate is left: all are measured, pending or set aside. Add rows to the pool."]
        return [f"The batch is short: {counted(left, 'candidate')} left, of {size:,} asked for."] * (
            left < size
        )


def _identities(rows: Encoded) -> pd.Index | None:
    """Equal for rows that are one experiment: by molecules and conditions, or by id and predictors."""
    if rows.keys is not None:
        return pd.Index(rows.keys)
    if rows.labels.name is None or rows.labels.is_unique:
        return None
    return pd.MultiIndex.from_arrays([_as_typed(rows.labels), fingerprints(rows.matrix)])


def fingerprints(matrix: np.ndarray) -> list[str]:
    """Equal for equal rows."""
    return [hashlib.sha256((row + 0.0).tobytes()).hexdigest() for row in matrix]


def own_labels(table: Any) -> pd.Index:
    """A pandas frame's index; otherwise positions."""
    return table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(table))


def rows_at(table: Any, positions: np.ndarray) -> Any:
    return table.iloc[positions] if isinstance(table, pd.DataFrame) else table[positions]


def among(rows: Encoded, labels: pd.Index, keys: Sequence[str] | None) -> np.ndarray:
    """The rows that an id, or their molecules and conditions, shows to be one of some others."""
    found = same_ids(rows.labels, labels)
    return found if rows.keys is None or keys is None else found | pd.Index(rows.keys).isin(keys)


def same_ids(labels: pd.Index, others: pd.Index) -> np.ndarray:
    """Which of the labels are ids that the others have too. A blank is no id."""
    if not len(others) or not share_ids(labels, others):
        return np.zeros(len(labels), dtype=bool)
    return np.asarray(_as_typed(labels).isin(_as_typed(others).difference([""])))


def share_ids(first: pd.Index, second: pd.Index) -> bool:
    """An index without a name only counts rows, so equal numbers in two tables mean nothing."""
    names = [[fold(str(name)) for name in index.names if name is not None] for index in (first, second)]
    return bool(names[0]) and names[0] == names[1]


def listed_rows(argument: str, wanted: Iterable[Hashable] | None, table: Any, rows: Encoded) -> np.ndarray:
    """The rows whose label, or failing that whose id, is among those `wanted`."""
    chosen = np.zeros(len(rows.labels), dtype=bool)
    if wanted is None:
        return chosen
    unknown = pd.Index(list(wanted) if pd.api.types.is_list_like(wanted) else [wanted])
    if unknown.dtype.kind == "b":
        raise InputError(f"{argument} takes row labels, not a mask. Pass pool.index[mask].")
    for labels in (own_labels(table), rows.labels):
        if len(unknown):
            typed, sought = _as_typed(labels), _as_typed(unknown)
            chosen |= typed.isin(sought)
            unknown = unknown[~sought.isin(typed)]
    if len(unknown):
        raise InputError(
            f"{argument} lists {listed(unknown)}, but the pool has no such row. Add it to the pool."
        )
    return chosen


def _as_typed(labels: pd.Index) -> pd.Index:
    """Text, so that an id read as 7, 7.0 or "7" is one id."""
    typed = [spelled(label) if isinstance(label, float) else tidy(str(label)) for label in labels.tolist()]
    return pd.Index(typed, dtype=object).where(~labels.to_flat_index().isna(), "")
