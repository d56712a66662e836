"""Finding the table in a grid of cells: its header, its rows, and which way it runs."""

import re
from collections.abc import Sequence

import numpy as np

from thinslab.errors import InputError
from thinslab.tables.grid import Grid
from thinslab.tables.identifiers import id_strength
from thinslab.tables.names import counted, fold, listed, made_distinct, require, tidy

HEADER_DEPTH = 100
_SUMMARY = re.compile(
    r"(grand |sub)?totals?:?|(sum|mean|average|avg|median|sd|std|stdev|min|max):?", re.IGNORECASE
)


def split_header(grid: Grid, expect: Sequence[str], ragged: bool, notes: list[str]) -> tuple[list[str], Grid]:
    """The column names, and the rows of data. `ragged` says that rows may omit their last blank cells."""
    grid = grid.rows(grid.filled.sum(axis=1) > 0)
    if len(grid.lines) < 2:
        raise InputError("There are no rows of data under a header row.")
    at = _header_row(grid, expect)
    if at:
        notes.append(f"Took line {grid.lines[at]} as the header, and skipped what is above it.")
    header, body = grid.row(at), grid.rows(slice(at + 1, None))
    body = _data_rows(body, header, notes)
    if not len(body.lines):
        raise InputError(f"There are no rows of data under the header in line {grid.lines[at]}.")
    if not ragged:
        header = _aligned_header(header, int(grid.lengths[at]), body, notes)
    used = (header != "") | body.filled.any(axis=0)
    return _names(header[used]), body.columns(used)


def _names(header: np.ndarray) -> list[str]:
    return [tidy(name) or f"Unnamed: {position}" for position, name in enumerate(header)]


def _header_row(grid: Grid, expect: Sequence[str]) -> int:
    """The first row that spans the table, unless a later one holds more of the expected names."""
    top = grid.filled[: min(HEADER_DEPTH, len(grid.filled) - 1)]
    usual = grid.filled[len(grid.filled) // 2 :].mean(axis=0) >= 0.5
    # One name may be missing: that of the row labels.
    needed = max(min(2, usual.sum()), 0.9 * usual.sum() - 1)
    spanning = np.flatnonzero(top.sum(axis=1) >= needed)
    first = int(spanning[0]) if len(spanning) else 0
    expected = {fold(name) for name in expect[:20]}
    is_text = top & np.isnan(grid.numbers[: len(top)])
    best, most = first, 0
    for at in range(len(top)) if expected else ():
        # An expected name inside a title does not make it the header.
        if at in spanning or (at == 0 and top[0].sum() == 1 and grid.filled.shape[1] == 2):
            words = grid.typed(at, np.flatnonzero(is_text[at]))
            found = len(expected.intersection(map(fold, words)))
            if found > most or (found == most > 0 and _is_caption(grid, best, at)):
                best, most = at, found
    return best


def _is_caption(grid: Grid, upper: int, lower: int) -> bool:
    """Whether a row such as `Response:, yield` only mentions a name that a fuller row below has too."""
    return bool(grid.filled[upper].sum() < grid.filled[lower].sum())


def _data_rows(body: Grid, header: np.ndarray, notes: list[str]) -> Grid:
    """Without repeated headers, a row of units, remarks and totals."""
    if not len(body.lines):
        return body
    has_number = ~np.isnan(body.numbers)
    numeric = has_number.mean(axis=0) > 0.5
    lead = int(np.argmax(body.filled.mean(axis=0) > 0.5))
    first, counts = body.column(lead), body.filled.sum(axis=1)
    skipped = np.zeros(len(first), dtype=bool)
    for at in np.flatnonzero(first == header[lead]).tolist():
        skipped[at] = np.array_equal(body.row(at), header)
    if len(first) > 2 and numeric.any() and not has_number[0].any():
        skipped[0] |= body.filled[0, numeric].mean() >= 0.5
    lone = (counts == 1) & body.filled[:, lead] & ~has_number[:, lead]
    if np.median(counts) > 1:
        skipped[lone] = [
            cell.startswith(("#", "```")) or (np.median(counts) > 2 and " " in cell) for cell in first[lone]
        ]
    for at in range(len(first) - 1, 0, -1):
        if not (skipped[at] or (_SUMMARY.fullmatch(first[at]) and np.sum(first == first[at]) == 1)):
            break
        skipped[at] = True
    if skipped.any():
        notes.append(
            f"Skipped {counted(int(skipped.sum()), 'line')} of units, remarks, totals or repeated headers: "
            f"{listed(body.lines[skipped])}."
        )
    return body.rows(~skipped)


def _aligned_header(header: np.ndarray, length: int, body: Grid, notes: list[str]) -> np.ndarray:
    """The header, over the right columns. A line with cells to spare would put values in the wrong ones."""
    if np.all(body.lengths == length + 1) and body.filled[:, length].any():
        labels = body.column(0)
        if len(set(labels)) == len(labels) and header[0]:  # R writes no name for its row names
            return np.roll(header, 1)
    spilling = body.filled[:, length:].any(axis=1)
    if np.mean(body.lengths == length) > 0.5:  # the cell that spilt over may be a blank one
        spilling |= body.lengths > length
    if spilling.any():
        at = int(spilling.argmax())
        raise InputError(
            f"Line {body.lines[at]} has {body.lengths[at]} cells, but the header has {length}. "
            "Name every column, and put quotation marks around a cell that holds the separator."
        )
    if (short := body.lengths < np.flatnonzero(header != "").max(initial=0) + 1).any():
        notes.append(
            f"Lines with fewer cells than the header were padded with blanks: {listed(body.lines[short])}."
        )
    return header


def transposed(
    names: list[str], body: Grid, id_column: str | None, notes: list[str]
) -> tuple[list[str], list[str], Grid]:
    """For a file with predictors in rows: the samples' names, the predictors' names, and the cells."""
    numbers, text = (~np.isnan(body.numbers)).sum(axis=0), body.is_text.sum(axis=0)
    if id_column is None:
        at = _predictor_names_column(names, body, np.flatnonzero(text > numbers))
        notes.append(f"Took the predictors' names from {names[at]!r}; --id chooses another column.")
    else:
        at = require(id_column, names, "--id")
    samples = np.arange(len(names)) != at
    if (annotations := samples & (text > numbers)).sum() < samples.sum():
        samples &= ~annotations
        if annotations.any():
            notes.append(
                f"Left out {counted(int(annotations.sum()), 'column')} of text that are not samples: "
                f"{listed(sorted(set(np.array(names)[annotations])))}."
            )
    return np.array(names)[samples].tolist(), _names(body.column(at)), body.columns(samples).transposed()


def _predictor_names_column(names: list[str], body: Grid, wordy: np.ndarray) -> int:
    """Of the first columns of text, the one that tells the most rows apart, in the fewest letters."""
    if not len(wordy) or (wordy[0] > 0 and id_strength(names[0], body.column(0), body.numbers[:, 0])):
        return 0
    leading = wordy[wordy - wordy[0] == np.arange(len(wordy))]
    columns = {int(at): body.column(at) for at in leading[:10]}
    return min(columns, key=lambda at: (-len(set(columns[at])), sum(map(len, columns[at]))))


def distinct_names(names: list[str], target: str | None, notes: list[str]) -> list[str]:
    distinct = made_distinct(names)
    if distinct is not names:
        repeated = sorted({name for name, renamed in zip(names, distinct, strict=True) if name != renamed})
        if target is not None and fold(target) in map(fold, repeated):
            raise InputError(f"More than one column is named {target!r}. Rename all but the target.")
        notes.append(f"Numbered the columns that share a name (.1, .2, ...): {listed(repeated)}.")
    return distinct
