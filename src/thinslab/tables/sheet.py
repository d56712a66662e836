"""A lab's sheet: measured rows to train on, and rows with an empty target cell as candidates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.columns import columns_of
from thinslab.tables.names import counted, listed, require
from thinslab.tables.target_cells import TargetCells


@dataclass(frozen=True)
class Sheet:
    """The frames hold every column but the target and its SD."""

    X: pd.DataFrame
    y: pd.Series
    """Numbers; 0 and 1 for classes."""
    candidates: pd.DataFrame
    set_aside: pd.DataFrame
    """Rows with other text in the target cell, which are neither trained on nor proposed."""
    remarks: pd.Series
    """That text (`pending`, `failed`, `n.d.`), for each row of `set_aside`."""
    notes: list[str]
    classes: np.ndarray | None = None
    censored: np.ndarray | None = None
    sd: np.ndarray | None = None

    @property
    def pool(self) -> pd.DataFrame | None:
        """What to pass to `fit`."""
        return self.candidates if len(self.candidates) else None

    @property
    def target(self) -> pd.Series:
        """`y`, with classes under their own labels."""
        if self.classes is None:
            return self.y
        return pd.Series(self.classes[self.y.to_numpy(int)], self.y.index, name=self.y.name)

    @property
    def errors(self) -> dict[str, Any]:
        """The arguments of `fit` that say how exact the measurements are."""
        given = {"y_sd": self.sd, "censored": self.censored}
        return {name: values for name, values in given.items() if values is not None}

    def require_measurements(self) -> None:
        if not len(self.y):
            found = (
                f"only text, such as {listed(self.remarks.unique(), 3)}" if len(self.remarks) else "nothing"
            )
            raise InputError(
                f"The target {self.y.name!r} must hold numbers or two classes, but it holds {found}."
            )


def split_sheet(frame: pd.DataFrame, target: str, *, classes: bool = True, sd: str | None = None) -> Sheet:
    """Sort a table's rows by what their target cell holds. `classes` lets two values be two classes."""
    names = [str(name) for name in frame.columns]
    at = require(target, names, "--target")
    name, cells = frame.columns[at], TargetCells.read(frame.iloc[:, [at]], classes)
    measured, remarked = ~np.isnan(cells.values), cells.remarks != ""
    empty = ~measured & ~remarked
    notes = [*frame.attrs.get("notes", []), *cells.notes]
    if empty.any() and (unused := empty & frame.isna().to_numpy().all(axis=1)).any():
        notes.append(f"Skipped rows that hold nothing but an id: {listed(frame.index[unused])}.")
        empty &= ~unused
    if empty.any():
        notes.append(f"Found {counted(int(empty.sum()), 'candidate')}: rows with an empty target cell.")
    remarks = pd.Series(cells.remarks[remarked], index=frame.index[remarked], name=name, dtype=object)
    if remarked.any():
        rows = ", ".join(f"{listed([label])} ({listed([cell])})" for label, cell in remarks.head(20).items())
        notes.append(
            f"Set aside {counted(len(remarks), 'row')} with text in the target cell: "
            f"{rows}{', ...' * (len(remarks) > 20)}."
        )
    sd_name = [] if sd is None else [frame.columns[require(sd, names, "--sd")]]
    if name in sd_name:
        raise InputError(f"--sd and --target both name {name!r}. --sd is the column of the target's SDs.")
    X = frame.drop(columns=[name, *sd_name])
    y = pd.Series(cells.values[measured], index=frame.index[measured], name=name)
    censored = cells.sides[measured] if cells.sides.any() else None
    sheet = Sheet(
        X if measured.all() else X[measured],
        y,
        X[empty],
        X[remarked],
        remarks,
        notes,
        cells.classes,
        censored,
    )
    return (
        replace(sheet, sd=_known_errors(frame.loc[measured, sd_name], notes)) if sd_name and len(y) else sheet
    )


def _known_errors(column: pd.DataFrame, notes: list[str]) -> np.ndarray:
    name, sd = column.columns[0], columns_of(column).numbers[:, 0]
    if (blank := np.isnan(sd)).all():
        raise InputError(f"--sd names {name!r}, which holds no number in any measured row.")
    if blank.any():
        notes.append(f"{name!r} has no number in row {listed(column.index[blank])}, so its median stands in.")
    return np.where(blank, np.nanmedian(sd), sd)
