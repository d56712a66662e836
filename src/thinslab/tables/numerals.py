"""Reading numbers as people type them: 1.5, 1,5, 1,234.5, 1 234,5, −3, 45%, TRUE."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thinslab.errors import InputError

_SIMPLE = r"^[+-]?((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
_LEADING_GROUP = r"^[+-]?[1-9]\d{0,2}"
_GAP = r"[ '’\x{a0}\x{202f}\x{2009}]"
_GROUPED_WITH_POINT = rf"{_LEADING_GROUP}(({_GAP}\d{{3}})+(\.\d*)?|(,\d{{3}})+(\.\d*|,\d{{3}}))$"
_GROUPED_WITH_COMMA = rf"{_LEADING_GROUP}(({_GAP}\d{{3}})+,\d*|(\.\d{{3}})+(,\d*|\.\d{{3}}))$"
_DECIMALS_OR_THOUSANDS = rf"{_LEADING_GROUP}[.,]\d{{3}}$"
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－％", "0123456789.,+-%")

# What spreadsheets, instruments and people put where a number is missing.
_NO_VALUE = re.compile(
    r"#.*|err:\d+|n\.? ?/?[adt]\.?|nan|null|none|missing|error|failed|[-–—.?*]+|[<>≤≥].*", re.IGNORECASE
)


def means_no_value(text: str) -> bool:
    return _NO_VALUE.fullmatch(text) is not None


def spelled(number: float) -> str:
    """The shortest text for a number: 3, not 3.0."""
    return repr(float(number)).removesuffix(".0")


def parse_numbers(
    chunks: Sequence[pa.Array], decimal: str | None = None, *, comma_likely: bool = False
) -> np.ndarray:
    """The number in each trimmed cell, or NaN, for all the chunks end to end.

    Only cells such as 1,234 and 1.234 depend on the decimal mark, which the other cells reveal.
    `comma_likely` says that the table comes from a file separated by semicolons.
    """
    values = np.empty(sum(map(len, chunks)))
    in_doubt = comma_likely or decimal == "," or any(_anywhere(chunk, b",") for chunk in chunks)
    marks = _Marks()
    start = 0
    for chunk in chunks:
        part = values[start : start + len(chunk)]
        plain = _parse(chunk, part, marks)
        if in_doubt:
            marks.observe(plain, part, start)
        start += len(chunk)
    thousands = marks.unclear["," if (decimal or marks.decimal(comma_likely)) == "." else "."]
    for positions in thousands:
        values[positions] = np.round(1000 * values[positions])
    return values


class _Marks:
    """The evidence for each decimal mark, and the cells that depend on it."""

    def __init__(self) -> None:
        self.votes = {".": 0, ",": 0}
        self.unclear: dict[str, list[np.ndarray]] = {".": [], ",": []}
        self._example: dict[str, str] = {}

    def observe(self, cells: pa.Array, values: np.ndarray, start: int) -> None:
        for mark in ".,":
            if _anywhere(cells, mark.encode()):
                position = np.asarray(pc.find_substring(cells, mark))
                marked = (position >= 0) & ~np.isnan(values)
                suspects = np.flatnonzero(marked & (np.asarray(pc.binary_length(cells)) - position == 4))
                unclear = suspects[_match(cells.take(suspects), _DECIMALS_OR_THOUSANDS)]
                self.votes[mark] += int(marked.sum()) - len(unclear)
                if len(unclear):
                    self.unclear[mark].append(start + unclear)
                    self._example.setdefault(mark, cells[unclear[0]].as_py())

    def decimal(self, comma_likely: bool) -> str:
        points, commas = self.votes.values()
        unclear_points, unclear_commas = (sum(map(len, found)) for found in self.unclear.values())
        if points > commas or not (commas or unclear_commas or comma_likely):
            return "."
        if not points and unclear_points > commas + unclear_commas:
            raise self._ambiguous(".")
        if not (commas or comma_likely):
            raise self._ambiguous(",")
        return ","

    def _ambiguous(self, mark: str) -> InputError:
        return InputError(
            f"The cell {self._example[mark]!r} could hold decimals or thousands, and no other cell settles "
            "it. Give the decimal mark with --decimal . or --decimal ,"
        )


def _parse(cells: pa.Array, values: np.ndarray, marks: _Marks) -> pa.Array:
    """Fill `values`, taking a lone mark as decimal. Returns the cells without ornament or grouping."""
    simple = _match(cells, _SIMPLE)
    values[:] = np.nan
    unusual = ~simple & (np.asarray(pc.binary_length(cells)) > 0)
    if unusual.any():
        others = _simplified(cells.filter(unusual), marks)
        simple[unusual] = _match(others, _SIMPLE)
        if simple[unusual].any():
            cells = pc.replace_with_mask(cells, pa.array(unusual), others)
    numerals = cells.filter(simple)
    if _anywhere(numerals, b","):
        numerals = pc.replace_substring(numerals, ",", ".")
    values[simple] = np.asarray(pc.cast(numerals, pa.float64()))
    return cells


def _simplified(cells: pa.Array, marks: _Marks) -> pa.Array:
    if _match(cells, "[０-９]").any():
        cells = pa.array([cell.translate(_FULL_WIDTH) for cell in cells.to_pylist()], cells.type)
    cells = pc.utf8_rtrim(pc.replace_substring(cells, "−", "-"), "% \xa0\u202f")
    for word, digit in ("true", "1"), ("false", "0"):
        cells = pc.if_else(pc.equal(pc.ascii_lower(cells), word), pa.scalar(digit, cells.type), cells)
    for mark, grouped, between in (".", _GROUPED_WITH_POINT, ","), (",", _GROUPED_WITH_COMMA, r"\."):
        if (found := _match(cells, grouped)).any():
            groups = cells.filter(found)
            marks.votes[mark] += int(_match(groups, between).sum())
            cells = pc.replace_with_mask(
                cells, pa.array(found), pc.replace_substring_regex(groups, f"{between}|{_GAP}", "")
            )
    return cells


def _match(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(cells, pattern))


def _anywhere(cells: pa.Array, text: bytes) -> bool:
    """Searches the cells' joined bytes, which is far quicker than cell by cell."""
    characters = cells.buffers()[2]
    return characters is not None and text in characters.to_pybytes()
