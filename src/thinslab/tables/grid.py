"""The cells of a file, before it is known where the table starts or which way it runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thinslab.tables.limits import check_size
from thinslab.tables.numerals import parse_numbers

_CHUNK = 1 << 16


@dataclass(frozen=True)
class Grid:
    """Cell (i, j) is number `row_starts[i] + column_starts[j]` of the chunks; no text is ever moved."""

    chunks: list[pa.Array]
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

    def row(self, position: int) -> np.ndarray:
        return self.typed(position, np.arange(len(self.column_starts)))

    def column(self, position: int) -> np.ndarray:
        return self.typed(np.arange(len(self.row_starts)), position)

    def typed(self, rows: np.ndarray | int, columns: np.ndarray | int) -> np.ndarray:
        """The cells at these pairs of positions, as they were typed."""
        filled = np.flatnonzero(self.filled[rows, columns])
        where = np.asarray(self.row_starts[rows] + self.column_starts[columns])
        cells = np.full(len(where), "", dtype=object)
        starts = np.cumsum([0, *map(len, self.chunks)])
        owners = np.searchsorted(starts, where[filled], side="right") - 1
        for owner in np.unique(owners):
            chosen = filled[owners == owner]
            cells[chosen] = np.asarray(self.chunks[owner].take(where[chosen] - starts[owner]))
        return cells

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
        return Grid(self.chunks, self.column_starts, self.row_starts, self.numbers.T, self.filled.T, *counts)


@dataclass(frozen=True)
class Records:
    """What a parser returns: all cells end to end, and each record's length and line number."""

    chunks: list[pa.Array]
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
    numbers = parse_numbers(records.chunks, records.decimal or decimal, comma_likely=records.comma_likely)
    filled = np.concatenate([np.asarray(pc.binary_length(chunk)) > 0 for chunk in records.chunks])
    if len(numbers) < height * width:
        present = np.arange(width) < lengths[:, None]
        numbers, filled = _padded(numbers, present, np.nan), _padded(filled, present, False)
    numbers, filled = numbers.reshape(height, width), filled.reshape(height, width)
    starts = np.cumsum(lengths) - lengths, np.arange(width)
    return Grid(records.chunks, *starts, numbers, filled, np.array(records.lines), lengths)


def _padded(values: np.ndarray, present: np.ndarray, blank: float) -> np.ndarray:
    padded = np.full(present.shape, blank, dtype=values.dtype)
    padded[present] = values
    return padded


class RecordCollector:
    """Gathers records into compact storage as they are parsed, and stops at the limits."""

    def __init__(self) -> None:
        self._lengths: list[int] = []
        self._lines: list[int] = []
        self._chunks: list[pa.Array] = []
        self._waiting: list[str] = []
        self._widest = 0

    @property
    def last_line(self) -> int:
        return self._lines[-1] if self._lines else 0

    def add(self, cells: list[str], line: int) -> None:
        if not cells:
            return
        self._widest = max(self._widest, len(cells))
        check_size("The table", len(self._lines), self._widest)
        self._lengths.append(len(cells))
        self._lines.append(line)
        self._waiting += cells
        if len(self._waiting) >= _CHUNK:
            self._store()

    def _store(self) -> None:
        self._chunks.append(pc.utf8_trim_whitespace(pa.array(self._waiting, pa.string())))
        self._waiting = []

    def records(self) -> Records:
        if self._waiting:
            self._store()
        return Records(self._chunks, self._lengths, self._lines)
