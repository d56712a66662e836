"""A lab's sheet: measured rows to train on, and rows with an empty target cell as candidates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.columns import columns_of
from thinslab.tables.names import counted, listed, require
from thinslab.tables.units import is_quantity, unit_of, without_units


@dataclass(frozen=True)
class Sheet:
    """The frames hold every column but the target."""

    X: pd.DataFrame
    y: pd.Series
    candidates: pd.DataFrame
    set_aside: pd.DataFrame
    """Rows with other text in the target cell, which are neither trained on nor proposed."""
    remarks: pd.Series
    """That text (`pending`, `failed`, `n.d.`), for each row of `set_aside`."""
    notes: list[str]

    @property
    def pool(self) -> pd.DataFrame | None:
        """What to pass to `fit`."""
        return self.candidates if len(self.candidates) else None

    def require_measurements(self) -> None:
        if not len(self.y):
            found = (
                f"only text, such as {listed(self.remarks.unique(), 3)}" if len(self.remarks) else "nothing"
            )
            raise InputError(f"The target {self.y.name!r} must hold numbers, but it holds {found}.")


def split_sheet(frame: pd.DataFrame, target: str) -> Sheet:
    """Sort a table's rows by what their target cell holds."""
    at = require(target, [str(name) for name in frame.columns], "--target")
    name = frame.columns[at]
    cells = columns_of(frame.iloc[:, [at]])
    cells = without_units(
        cells, {0: unit} if (unit := unit_of(filter(is_quantity, cells.text.get(0, ())))) else {}
    )
    values, text = cells.numbers[:, 0], cells.text.get(0, np.full(len(frame), "", dtype=object))
    if np.isinf(values).any():
        raise InputError(
            f"The target {name!r} is infinite (inf) in row {listed(frame.index[np.isinf(values)])}. "
            "Enter a number, or a word such as `failed`."
        )
    measured, remarked = ~np.isnan(values), text != ""
    empty = ~measured & ~remarked
    notes = list(frame.attrs.get("notes", []))
    if empty.any() and (unused := empty & frame.isna().to_numpy().all(axis=1)).any():
        notes.append(f"Skipped rows that hold nothing but an id: {listed(frame.index[unused])}.")
        empty &= ~unused
    if empty.any():
        notes.append(f"Found {counted(int(empty.sum()), 'candidate')}: rows with an empty target cell.")
    remarks = pd.Series(text[remarked], index=frame.index[remarked], name=name, dtype=object)
    if remarked.any():
        rows = ", ".join(f"{listed([label])} ({listed([cell])})" for label, cell in remarks.head(20).items())
        notes.append(
            f"Set aside {counted(len(remarks), 'row')} with text in the target cell: "
            f"{rows}{', ...' * (len(remarks) > 20)}."
        )
    X = frame.drop(columns=name)
    y = pd.Series(values[measured], index=frame.index[measured], name=name)
    return Sheet(X if measured.all() else X[measured], y, X[empty], X[remarked], remarks, notes)
