"""What the cells of a target column hold: numbers, bounds such as `<0.01`, two classes, or remarks."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.columns import columns_of
from thinslab.tables.names import counted, fold, listed, words
from thinslab.tables.units import is_quantity, unit_of, without_units

_BOUND = re.compile(r"\s*([<≤>≥])=?\s*([-+−]?[\d.,].*)")
_REMARKS = {"pending", "failed", "nd", "na", "unknown", "missing", "tbd", ""}


@dataclass(frozen=True)
class TargetCells:
    values: np.ndarray  # NaN where there is no result; 0 and 1 for classes
    sides: np.ndarray  # −1 for `<`, +1 for `>`
    remarks: np.ndarray  # any other text
    notes: list[str]
    classes: np.ndarray | None = None  # their labels, in order

    @classmethod
    def read(cls, column: pd.DataFrame, classes: bool) -> "TargetCells":
        values, text = _numbers_and_text(column)
        sides = np.zeros(len(values))
        if classes and np.isnan(values).all() and (named := cls(values, sides, text, [])._named_classes()):
            return named
        bounds = {row: found for row in np.flatnonzero(text != "") if (found := _BOUND.fullmatch(text[row]))}
        if bounds:  # read again among the other cells, which settle the decimal mark and the unit
            bare = column.astype(object)
            bare.iloc[list(bounds), 0] = [found[2] for found in bounds.values()]
            values, still_text = _numbers_and_text(bare)
            sides[list(bounds)] = [-1 if found[1] in "<≤" else 1 for found in bounds.values()]
            sides, text = sides * ~np.isnan(values), np.where(still_text == "", "", text)
        if np.isinf(values).any():
            raise InputError(
                f"The target {column.columns[0]!r} is infinite (inf) in row "
                f"{listed(column.index[np.isinf(values)])}. Enter a number, or a word such as `failed`."
            )
        if sides.any():
            note = f"Took {counted(int(np.count_nonzero(sides)), 'cell')} with < or > as censored."
            return cls(values, sides, text, [note])
        cells = cls(values, sides, text, [])
        return (
            cells._numbered_classes(pd.api.types.infer_dtype(column.iloc[:, 0]) == "boolean")
            if classes
            else cells
        )

    def _numbered_classes(self, boolean: bool) -> "TargetCells":
        """Codes such as 0 and 1, or two values that recur; a few yields of 0 and one of 35 are neither."""
        labels, counts = np.unique(self.values[~np.isnan(self.values)], return_counts=True)
        if len(labels) != 2 or not (set(labels) <= {-1, 0, 1, 2} or counts.min() >= 3):
            return self
        positive = np.where(np.isnan(self.values), np.nan, self.values == labels[1])
        whole = np.all(labels % 1 == 0) and np.abs(labels).max() < 1e15
        return self._as_classes(
            labels.astype(bool if boolean else int) if whole else labels, positive, self.remarks
        )

    def _named_classes(self) -> "TargetCells | None":
        """Two words, in any letter case, beside any remarks. `failed` is a class only if one is lacking."""
        folded = pd.Series([fold(cell) for cell in self.remarks])
        found = [cell for cell in folded.unique() if "".join(words(cell)) not in _REMARKS]
        if len(found) == 1 and (folded == "failed").any():
            found.append("failed")
        if len(found) != 2 or folded.isin(found).sum() < 4:
            return None
        first, second = sorted(found, key=lambda cell: self.remarks[(folded == cell).argmax()])
        labels = np.array([self.remarks[(folded == cell).argmax()] for cell in (first, second)], dtype=object)
        positive = folded.map({first: 0.0, second: 1.0}).to_numpy(float)
        return self._as_classes(labels, positive, np.where(np.isnan(positive), self.remarks, ""))

    def _as_classes(self, labels: np.ndarray, positive: np.ndarray, remarks: np.ndarray) -> "TargetCells":
        first, second = (listed([label]) for label in labels.tolist())
        note = f"The target has two classes. Effects and probabilities are for {second}, against {first}."
        return replace(self, values=positive, remarks=remarks, notes=[note], classes=labels)


def _numbers_and_text(column: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    cells = columns_of(column)
    unit = unit_of(filter(is_quantity, cells.text.get(0, ())))
    cells = without_units(cells, {0: unit} if unit else {})
    return cells.numbers[:, 0], cells.text.get(0, np.full(len(column), "", dtype=object))
