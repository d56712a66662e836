"""One view of an array, a pandas frame or a polars frame."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from thinslab.errors import InputError
from thinslab.tables.limits import check_size
from thinslab.tables.names import made_distinct, tidy
from thinslab.tables.numerals import parse_numbers, spelled


@dataclass(frozen=True)
class Columns:
    """A table's cells. Each is a number, a text or blank."""

    names: list[str]
    labels: pd.Index
    numbers: np.ndarray
    """Rows × columns, NaN where a cell is text or blank."""
    text: dict[int, np.ndarray] = field(default_factory=dict)
    """For each column that holds any text: its cells, "" where a cell is a number or blank."""
    categorical: frozenset[int] = frozenset()
    """Columns whose type declares them to be categories."""
    frame: pd.DataFrame | None = None
    named: bool = False

    def __len__(self) -> int:
        return len(self.numbers)

    def spelled_out(self, position: int) -> np.ndarray:
        """A column's cells as text, "" where blank. Position -1 is a column that the table lacks."""
        cells = np.full(len(self), "", dtype=object)
        if position >= 0:
            cells[:] = self.text.get(position, "")
            numbers = self.numbers[:, position]
            known = ~np.isnan(numbers)
            cells[known] = [spelled(number) for number in numbers[known]]
        return cells

    def block(self, positions: np.ndarray) -> np.ndarray:
        """The numbers of these columns, not copied if they are all of them. Position -1 is blank."""
        if np.array_equal(positions, np.arange(len(self.names))):
            return self.numbers
        block = self.numbers.take(positions, axis=1)
        block[:, positions < 0] = np.nan
        return block


def from_polars(table: Any) -> Any:
    """A polars table as a pandas one; anything else as it is."""
    return table.to_pandas() if hasattr(table, "to_pandas") else table


def frame_or_array(table: Any) -> Any:
    table = from_polars(table)
    return table if isinstance(table, pd.DataFrame) else np.asarray(table)


def columns_of(table: Any) -> Columns:
    table = frame_or_array(table)
    return _of_frame(table) if isinstance(table, pd.DataFrame) else _of_array(table)


def _of_array(array: np.ndarray) -> Columns:
    if array.ndim != 2:
        raise InputError(f"Expected a table of rows and columns, but got an array of shape {array.shape}.")
    if array.dtype.kind not in "biuf":
        return _of_frame(pd.DataFrame(array))
    check_size("The table", *array.shape)
    numbers = np.ascontiguousarray(array, dtype=float)
    return Columns(list(_numbered(array.shape[1])), pd.RangeIndex(len(array)), numbers)


@lru_cache(maxsize=4)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(count))


def _of_frame(frame: pd.DataFrame) -> Columns:
    check_size("The table", *frame.shape)
    width = frame.shape[1]
    named = not frame.columns.equals(pd.RangeIndex(width))
    names = made_distinct([tidy(str(n)) for n in frame.columns.tolist()]) if named else list(_numbered(width))
    dtypes = frame.dtypes.tolist()
    numeric = np.array([dtype.kind in "biuf" for dtype in dtypes], dtype=bool)
    if numeric.all():
        return Columns(names, frame.index, np.ascontiguousarray(_as_floats(frame)), frame=frame, named=named)
    others = np.flatnonzero(~numeric).tolist()
    numbers = np.empty(frame.shape)
    numbers[:, numeric] = _as_floats(frame.iloc[:, numeric])
    numbers[:, others], cells = _split_cells(frame.iloc[:, others].astype(object).to_numpy())
    text = {others[k]: cells[:, k] for k in np.flatnonzero((cells != "").any(axis=0))}
    categorical = frozenset(at for at in others if isinstance(dtypes[at], pd.CategoricalDtype))
    return Columns(names, frame.index, numbers, text, categorical, frame, named)


def _as_floats(frame: pd.DataFrame) -> np.ndarray:
    return frame.astype(float).to_numpy()


def _split_cells(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cells of any type, as their numbers and their text."""
    flat = cells.ravel()
    is_number = np.array([isinstance(cell, int | float | np.integer | np.floating) for cell in flat], bool)
    numbers, text = np.full(len(flat), np.nan), np.full(len(flat), "", dtype=object)
    numbers[is_number] = flat[is_number]
    written = ~is_number & ~pd.isna(flat)
    codes, distinct = pd.factorize(np.array([str(cell) for cell in flat[written]], dtype=object))
    tidied = np.array([tidy(cell) for cell in distinct], dtype=object)
    values = parse_numbers([pa.array(tidied, pa.string())])
    numbers[written], text[written] = values[codes], np.where(np.isnan(values), tidied, "")[codes]
    return numbers.reshape(cells.shape), text.reshape(cells.shape)
