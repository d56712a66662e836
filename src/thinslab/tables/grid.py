"""The cells of a file, before it is known where the table starts or which way it runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thinslab.tables.numerals import parse_numbers

_CHUNK = 1 << 16


@dataclass(frozen=True)
class Grid:
    """Cell (i, j) is `cells[row_starts[i] + column_starts[j]]`, so selecting and transposing copy no text."""

    cells: pa.Array
    row_starts: np.ndarray
    column_starts: np.ndarray
    numbers: np.ndarray
    filled: np.ndarray
    lines: np.ndarray
    """Each row's line number in the file."""
    lengths: np.ndarray
    """How many cells each row had there."""

    @property
    def is_text(self) -> np.ndarray:
        return self.filled & np.isnan(self.numbers)

    def typed(self, where: np.ndarray) -> np.ndarray:
        return np.asarray(self.cells.take(where), dtype=object)

    def row(self, position: int) -> np.ndarray:
        return self.typed(self.row_starts[position] + self.column_starts)

    def column(self, position: int) -> np.ndarray:
        return self.typed(self.row_starts + self.column_starts[position])

    def at(self, mask: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(mask)
        return self.typed(self.row_starts[rows] + self.column_starts[columns])

    def rows(self, chosen: np.ndarray | slice) -> "Grid":
        if isinstance(chosen, np.ndarray) and chosen.all():
            return self
        by_row = "row_starts", "numbers", "filled", "lines", "lengths"
        return replace(self, **{name: getattr(self, name)[chosen] for name in by_row})

    def columns(self, chosen: np.ndarray) -> "Grid":
        if chosen.all():
            return self
        numbers, filled = self.numbers.compress(chosen, axis=1), self.filled.compress(chosen, axis=1)
        return replace(self, column_starts=self.column_starts[chosen], numbers=numbers, filled=filled)

    def transposed(self) -> "Grid":
        height, width = self.filled.shape
        counts = np.arange(1, width + 1), np.full(width, height)
        return Grid(self.cells, self.column_starts, self.row_starts, self.numbers.T, self.filled.T, *counts)


@dataclass(frozen=True)
class Records:
    """What a parser returns: all cells end to end, and each record's length and line number."""

    cells: pa.Array
    lengths: Sequence[int]
    lines: Sequence[int]
    comma_likely: bool = False
    decimal: str | None = None
    """The decimal mark, where the format fixes it."""
    ragged: bool = False
    """Whether the format itself leaves out the blank cells at the end of a record."""


def grid_of(records: Records, decimal: str | None) -> Grid:
    lengths = np.asarray(records.lengths, dtype=int)
    height, width = len(lengths), int(lengths.max())
    cells = records.cells
    if len(cells) < height * width:
        present = (np.arange(width) < lengths[:, None]).ravel()
        cells = cells.take(pa.array(np.cumsum(present) - 1, mask=~present)).fill_null("")
    numbers = parse_numbers(cells, records.decimal or decimal, comma_likely=records.comma_likely)
    filled = np.asarray(pc.greater(pc.binary_length(cells), 0))
    starts = np.arange(height) * width, np.arange(width)
    shape = height, width
    return Grid(
        cells, *starts, numbers.reshape(shape), filled.reshape(shape), np.array(records.lines), lengths
    )


class RecordCollector:
    """Gathers records into compact storage as they are parsed."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self.lines: list[int] = []
        self._chunks: list[pa.Array] = []
        self._waiting: list[str] = []

    def add(self, cells: list[str], line: int) -> None:
        self.lengths.append(len(cells))
        self.lines.append(line)
        self._waiting += cells
        if len(self._waiting) >= _CHUNK:
            self._store()

    def _store(self) -> None:
        self._chunks.append(pc.utf8_trim_whitespace(pa.array(self._waiting, pa.large_string())))
        self._waiting = []

    def cells(self) -> pa.Array:
        self._store()
        chunks, self._chunks = self._chunks, []
        return pa.concat_arrays(chunks)
