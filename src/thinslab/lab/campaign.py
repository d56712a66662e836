"""The lab loop on one table: fit the rows that have a result, and propose among those that have none."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import thinslab
from thinslab.errors import InputError
from thinslab.lab import proposals
from thinslab.lab.candidates import Candidates, among, fingerprints, same_ids, share_ids
from thinslab.lab.proposals import Request
from thinslab.lab.starting import starting_batch, why_not_fit
from thinslab.tables.columns import from_polars
from thinslab.tables.encoder import Encoder, fit_encoder
from thinslab.tables.names import counted, listed, locate, words
from thinslab.tables.sheet import Sheet, split_sheet

_OPEN, _PENDING, _CLOSED = range(3)


def propose(
    table: Any,
    target: str,
    n: int = 5,
    goal: str | float = "max",
    strategy: str | None = None,
    *,
    margin: float = 0.0,
    candidates: Any = None,
    model: Any = None,
) -> pd.DataFrame:
    """The next `n` experiments, from a frame whose target cells hold results, remarks or nothing.

    Rows with an empty target cell are the candidates, with any in the second frame `candidates`. A row marked
    `pending` is being measured, and any other text sets its row aside. `model` is fitted in place; by default
    it is a regressor, or for two classes a classifier, with seed 0. The other arguments and the result are those of
    `SparseRegressor.propose`. While there is too little to fit, the batch is a diverse one, without
    predictions, and its `.attrs["stopping_chance"]` is None.
    """
    request = Request.of(n, goal, strategy, margin)
    sheet = split_sheet(_frame("table", table), target, classes=model is None or is_classifier(model))
    if model is None:
        model = (thinslab.SparseRegressor if sheet.classes is None else thinslab.SparseClassifier)(
            random_state=0
        )
    further = None if candidates is None else _frame("candidates", candidates)
    return propose_from_sheet(sheet, further, model, request)


def propose_from_sheet(
    sheet: Sheet, further: pd.DataFrame | None, model: Any, request: Request
) -> pd.DataFrame:
    pool = _Pool.of(sheet) if further is None else _Pool.of(sheet).joined(sheet, further)
    if not (pool.states == _OPEN).any():
        raise InputError(
            f"There are no candidates: no row has an empty {sheet.y.name!r} cell. Add a row for each "
            "experiment that you could run and leave that cell empty, or pass a table of --candidates."
        )
    if reason := why_not_fit(sheet.X, sheet.y):
        known = (
            pd.concat([sheet.X, pool.table]).rename_axis(sheet.X.index.name) if len(sheet.X) else pool.table
        )
        encoder, encoded = fit_encoder(known, model.features)
        candidates = pool.candidates(encoder, sheet)
        batch = starting_batch(encoder, candidates, encoded.matrix[: len(sheet.X)], request)
        notes = [*encoded.notes, f"{reason}, so this is a diverse starting batch, without predictions."]
    else:
        model.fit(sheet.X, sheet.target, pool=pool.open_rows, **sheet.errors)
        candidates = pool.candidates(model.encoder_, sheet)
        classes, notes = getattr(model, "classes_", None), model.notes_
        batch = proposals.propose(model.posterior_, candidates, request, model.extrapolate, classes)
    batch.attrs["notes"] = list(dict.fromkeys([*pool.notes, *notes, *batch.attrs["notes"]]))
    return batch


@dataclass(frozen=True, eq=False)
class _Pool:
    """Every row without a result. Those of a second table come last."""

    table: pd.DataFrame
    states: np.ndarray
    notes: list[str]
    further: pd.DataFrame | None = None

    @classmethod
    def of(cls, sheet: Sheet) -> "_Pool":
        aside = [_PENDING if "pending" in words(remark) else _CLOSED for remark in sheet.remarks]
        table = pd.concat([sheet.candidates, sheet.set_aside]) if aside else sheet.candidates
        return cls(table, np.array([_OPEN] * len(sheet.candidates) + aside, dtype=int), sheet.notes)

    @property
    def open_rows(self) -> pd.DataFrame:
        return self.table[self.states == _OPEN] if self.states.any() else self.table

    def joined(self, sheet: Sheet, further: pd.DataFrame) -> "_Pool":
        other = _second_pool(further, str(sheet.y.name))
        kept = (other.states != _OPEN) | ~same_ids(other.table.index, self.table.index)
        table = _aligned(other.table[kept], sheet.X.columns)
        name = table.index.name
        if len(sheet.candidates) and not share_ids(sheet.X.index, table.index):
            name, table = sheet.X.index.name, table.rename(index="candidates:{}".format)
        table = pd.concat([self.table, table]).rename_axis(name) if len(self.table) else table
        return _Pool(table, np.append(self.states, other.states[kept]), self.notes + other.notes, further)

    def candidates(self, encoder: Encoder, sheet: Sheet) -> Candidates:
        rows = encoder.transform(self.table)
        done = encoder.transform(sheet.X) if len(sheet.X) else None
        if rows.keys is None and self._lacks_ids(encoder, sheet):
            rows = replace(rows, keys=fingerprints(rows.matrix))
            done = done and replace(done, keys=fingerprints(done.matrix))
        measured = np.zeros(len(self.table), bool) if done is None else among(rows, done.labels, done.keys)
        excluded = (self.states == _CLOSED) | same_ids(rows.labels, rows.labels[self.states != _OPEN])
        return Candidates.sift(self.table, rows, measured, self.states == _PENDING, excluded)

    def _lacks_ids(self, encoder: Encoder, sheet: Sheet) -> bool:
        """If so, a row that was copied from the second table into the sheet is known only by its cells."""
        if self.further is None:
            return False
        return not share_ids(sheet.X.index, self.further.index) and encoder.id_column not in self.further


def _second_pool(further: pd.DataFrame, target: str) -> _Pool:
    """A second table need not have the target. If it has, only its empty cells mark candidates."""
    if locate([target], [str(name) for name in further.columns]) == [-1]:
        return _Pool(further, np.full(len(further), _OPEN), list(further.attrs.get("notes", [])))
    sheet = split_sheet(further, target)
    pool = _Pool.of(sheet)
    if not len(sheet.y):
        return pool
    note = (
        f"The candidates' table has a result in {counted(len(sheet.y), 'row')} ({listed(sheet.y.index)}). "
        "Such rows are not proposed, and are fitted only if the main table has them."
    )
    states = np.append(pool.states, np.full(len(sheet.y), _CLOSED))
    return _Pool(pd.concat([pool.table, sheet.X]), states, [*pool.notes, note])


def _aligned(further: pd.DataFrame, columns: pd.Index) -> pd.DataFrame:
    """The second table under the sheet's column names; one that it lacks is blank."""
    positions = np.array(locate([str(name) for name in columns], [str(name) for name in further.columns]))
    if len(further) and not (positions >= 0).any():
        raise InputError(
            f"The candidates have none of the columns {listed(columns)}; they have {listed(further)}."
        )
    found = further.iloc[:, positions[positions >= 0]].set_axis(columns[positions >= 0], axis=1)
    return found.reindex(columns=columns)


def _frame(argument: str, table: Any) -> pd.DataFrame:
    frame = from_polars(table)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"{argument} must be a frame, not {type(table).__name__}. Open a file with read_table."
        )
    return frame
