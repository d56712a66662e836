"""Joining a second file, which holds the target, to the predictors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.names import counted, listed, locate
from thinslab.tables.numerals import spelled


def joined(
    frame: pd.DataFrame,
    outcomes: pd.DataFrame,
    target: str | None,
    expect: Sequence[str],
    files: tuple[str, str],
    notes: list[str],
) -> pd.DataFrame:
    """`frame` with the target, and the `expect`ed columns, of the rows of `outcomes` that have its ids."""
    data_file, targets_file = files
    if frame.index.name is None:
        raise InputError(f"{data_file} has no id column on which to join {targets_file}. Name it with --id.")
    outcomes = _indexed_like(outcomes, frame.index, targets_file)
    if target is not None:
        outcomes = _wanted_columns(outcomes, target, expect, targets_file, notes)
    if clash := [frame.columns[at] for at in locate(list(outcomes), list(frame)) if at >= 0]:
        raise InputError(f"Both {data_file} and {targets_file} have {listed(clash)}. Remove or rename one.")
    outcomes = outcomes[~outcomes.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    if outcomes.index.has_duplicates:
        repeated = listed(outcomes.index[outcomes.index.duplicated()].unique())
        raise InputError(
            f"{targets_file} gives different values for the id {repeated}. Keep one row for each."
        )
    notes.append(f"Joined {listed(outcomes.columns)} from {targets_file} on the id.")
    if len(spare := outcomes.index.difference(frame.index, sort=False)):
        notes.append(f"{counted(len(spare), 'id')} of {targets_file} matched no row: {listed(spare)}.")
    if len(lacking := frame.index.difference(outcomes.index, sort=False)):
        notes.append(f"{counted(len(lacking), 'id')} of {data_file} had no target there: {listed(lacking)}.")
    added = outcomes.reindex(frame.index).reset_index(drop=True)
    return pd.concat([added, frame.reset_index(drop=True)], axis=1).set_axis(frame.index)


def _indexed_like(outcomes: pd.DataFrame, ids: pd.Index, file: str) -> pd.DataFrame:
    """Indexed by the column that holds the data's ids, whatever was guessed when the file was read."""
    options: list[tuple[pd.Index, str | None]] = [(outcomes.index, None)] if outcomes.index.name else []
    by_name = [at for at in locate([str(ids.name)], list(outcomes)) if at >= 0]
    for at in by_name or [0]:
        cells = outcomes.iloc[:, at]
        typed = [cell if isinstance(cell, str) else "" if np.isnan(cell) else spelled(cell) for cell in cells]
        options.insert(0 if by_name else len(options), (pd.Index(typed), outcomes.columns[at]))
    for labels, column in options:
        labels = _spelled_like(labels, ids)
        if labels.isin(ids).any():
            kept = outcomes if column is None else outcomes.drop(columns=column)
            return kept.set_axis(labels)[labels != ""]
    raise InputError(
        f"No id in {file} matches the data's: it has {listed(options[0][0], 3)}, "
        f"and the data has {listed(ids, 3)}. Put the same ids in its first column."
    )


def _spelled_like(labels: pd.Index, ids: pd.Index) -> pd.Index:
    """A spreadsheet turns 007 into 7, so ids that differ only in leading zeros or case still match."""
    known, taken = set(ids), set(labels)
    loose = pd.Series(ids.unique(), index=ids.unique().str.casefold().str.lstrip("0"))
    loose = loose[~loose.index.duplicated(keep=False) & ~loose.isin(taken)]
    return pd.Index([x if x in known or not x else loose.get(x.casefold().lstrip("0"), x) for x in labels])


def _wanted_columns(
    outcomes: pd.DataFrame, target: str, expect: Sequence[str], file: str, notes: list[str]
) -> pd.DataFrame:
    positions = locate([target, *expect], list(outcomes))
    if positions[0] < 0:
        raise InputError(f"{file} needs a column of ids beside {target!r}.")
    wanted = outcomes.iloc[:, sorted({at for at in positions if at >= 0})]
    if len(others := outcomes.columns.difference(wanted.columns, sort=False)):
        notes.append(f"Left out the other columns of {file} ({listed(others)}); --always adds one.")
    return wanted
