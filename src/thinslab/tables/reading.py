"""Reading a table from a file as it was saved."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.files import StrPath
from thinslab.tables.delimited import read_delimited
from thinslab.tables.grid import Grid, Records, grid_of
from thinslab.tables.identifiers import best_id, id_strength, is_smiles_name, with_id_names
from thinslab.tables.joining import joined
from thinslab.tables.layout import distinct_names, split_header, transposed
from thinslab.tables.names import listed, locate, require
from thinslab.tables.workbooks import read_parquet, read_workbook

_NOT_AVAILABLE = ("NA", "NaN", "nan", "NULL", "null")


def read_table(
    path: StrPath,
    *,
    target: str | None = None,
    id: str | None = None,
    sheet: str | int | None = None,
    transpose: bool = False,
    targets: StrPath | None = None,
    decimal: str | None = None,
    expect: Sequence[str] = (),
    likely_id: str | None = None,
) -> pd.DataFrame:
    """Read CSV or TSV (plain or .gz), xlsx or Parquet into a frame, with notes in `.attrs["notes"]`.

    The index holds the ids exactly as typed, or, without an id column, numbers the rows from 1.
    A cell is a float, a text, or NaN if blank.

    target: the target's column, in any letter case. Text in it, such as `NA` or `pending`, is kept.
    id: the column of ids; by default it is guessed. With `transpose`, the column of predictor names.
    sheet: a workbook's sheet, by name or counting from 1.
    transpose: the file has a row per predictor and a column per sample.
    targets: a second file that holds the target, joined on the id.
    decimal: "." or ",", for a file whose numbers leave the mark open.
    expect: names of columns that hold data. They help to find the header, and are never guessed to be the id.
    likely_id: the id column if the file has it, such as the one that a model was fitted with.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    notes: list[str] = []
    own_target = target if targets is None else None
    try:
        data_columns = [*([] if own_target is None else [own_target]), *expect]
        in_header = [*([] if id is None else [id]), *([] if transpose else data_columns)]
        names, body = _header_and_body(Path(path), sheet, decimal, in_header, notes)
        if transpose:
            samples, names, body = transposed(names, body, id, notes)
            index = pd.Index(samples, name="sample" if "id" in names else "id")
        names = distinct_names(names, own_target, notes)
        if not transpose:
            at = _id_position(names, body, id, likely_id, data_columns, notes)
            if at is not None and own_target is not None and locate([own_target], names) == [at]:
                raise InputError(f"{own_target!r} cannot be both the id and the target.")
            index, names, body = _split_ids(names, body, at, expect)
        frame = _frame(body, names, index, own_target)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if index.has_duplicates:
        notes.append(f"Some rows share an id: {listed(index[index.duplicated()].unique())}.")
    if targets is not None:
        outcomes = read_table(targets, target=target, decimal=decimal, expect=expect)
        frame = joined(frame, outcomes, target, expect, (str(path), str(targets)), notes)
    frame.attrs["notes"] = notes
    return frame


def _header_and_body(
    path: Path, sheet: str | int | None, decimal: str | None, expect: Sequence[str], notes: list[str]
) -> tuple[list[str], Grid]:
    records = _records(path, sheet, expect, notes)
    if not len(records.lengths):
        raise InputError("There are no cells to read.")
    return split_header(grid_of(records, decimal), expect, records.ragged, notes)


def _records(path: Path, sheet: str | int | None, expect: Sequence[str], notes: list[str]) -> Records:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, sheet, expect, notes)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{suffix} workbooks are not read. Save the table as xlsx or CSV.")
    if sheet is not None:
        raise InputError("--sheet is for xlsx workbooks, and this is not one.")
    return read_parquet(path) if suffix in (".parquet", ".pq") else read_delimited(path)


def _id_position(
    names: list[str],
    body: Grid,
    given: str | None,
    likely: str | None,
    data_columns: list[str],
    notes: list[str],
) -> int | None:
    if given is not None:
        return require(given, names, "--id")
    if likely is not None and (known := locate([likely], names)[0]) >= 0:
        return known
    if (guessed := _guessed_id(names, body, data_columns)) is not None:
        notes.append(f"Took {names[guessed]!r} as the id, not as a predictor.")
    return guessed


def _split_ids(
    names: list[str], body: Grid, at: int | None, expect: Sequence[str]
) -> tuple[pd.Index, list[str], Grid]:
    if at is None:
        return pd.RangeIndex(1, len(body.lines) + 1), names, body
    index = pd.Index(body.column(at).tolist(), name=names[at])
    if is_smiles_name(names[at]) or at in locate(expect, names):  # it labels the rows and describes them too
        return index, names, body
    return index, names[:at] + names[at + 1 :], body.columns(np.arange(len(names)) != at)


def _guessed_id(names: list[str], body: Grid, data_columns: list[str]) -> int | None:
    open_to_guess = np.ones(len(names), dtype=bool)
    open_to_guess[[at for at in locate(data_columns, names) if at >= 0]] = False
    wordy = 2 * body.is_text.sum(axis=0) > body.filled.sum(axis=0)
    fractional = np.nan_to_num(body.numbers[0], posinf=0, neginf=0) % 1 > 0
    named = with_id_names(names, np.flatnonzero(open_to_guess & ~wordy & ~fractional))
    suspects = [*np.flatnonzero(open_to_guess & wordy).tolist(), *named, *[0] * int(open_to_guess[0])]
    strengths = {at: id_strength(names[at], body.column(at), body.numbers[:, at]) for at in suspects}
    return best_id(strengths, names) if len(names) > 1 else None


def _frame(body: Grid, names: list[str], index: pd.Index, target: str | None) -> pd.DataFrame:
    target_at = None if target is None else require(target, names, "--target")
    is_text = body.is_text
    wordy = is_text.any(axis=0)
    if not wordy.any():
        return pd.DataFrame(body.numbers, index=index, columns=names, copy=False)
    # Among numbers, R's NA is a blank. In the target it stays text: only an empty cell marks a candidate.
    remarks = is_text.copy()
    remarks[is_text] = ~pd.Index(body.typed(*np.nonzero(is_text)), dtype=object).isin(_NOT_AVAILABLE)
    wordy &= remarks.any(axis=0) | np.isnan(body.numbers).all(axis=0) | (np.arange(len(names)) == target_at)
    cells = body.numbers[:, wordy].astype(object)
    cells[is_text[:, wordy]] = body.typed(*np.nonzero(is_text & wordy))
    numbers = pd.DataFrame(body.numbers[:, ~wordy], columns=np.flatnonzero(~wordy), copy=False)
    frame = pd.concat([numbers, pd.DataFrame(cells, columns=np.flatnonzero(wordy), dtype=object)], axis=1)
    frame = frame.sort_index(axis=1)
    frame.index, frame.columns = index, pd.Index(names)
    return frame
