"""Reading numbers as people type them: 1.5, 1,5, 1,234.5, 1 234,5, −3, 45%, TRUE."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thinslab.errors import InputError

_EXPONENT = r"([eE][+-]?\d+)?"
_PLAIN = rf"^[+-]?((\d+\.?\d*|\.\d+){_EXPONENT}|(?i:inf|infinity))$"
_LEADING_GROUP = r"^[+-]?[1-9]\d{0,2}"
_GAP = r"[ '’\x{a0}\x{202f}\x{2009}]"
_WITH_POINT = rf"{_PLAIN}|{_LEADING_GROUP}((,|{_GAP})\d{{3}})+(\.\d*)?$"
_WITH_COMMA = rf"^[+-]?(\d+,?\d*|,\d+){_EXPONENT}$|{_LEADING_GROUP}((\.|{_GAP})\d{{3}})+(,\d*)?$"
_POINT_OR_THOUSANDS = rf"{_LEADING_GROUP}\.\d{{3}}$"

# What spreadsheets, instruments and people put where a number is missing.
_NO_VALUE = re.compile(
    r"#.*|err:\d+|n\.? ?/?[adt]\.?|nan|null|none|missing|error|failed|[-–—.?*]+|[<>≤≥].*", re.IGNORECASE
)


def means_no_value(text: str) -> bool:
    return _NO_VALUE.fullmatch(text) is not None


def spelled(number: float) -> str:
    """The shortest text for a number: 3, not 3.0."""
    return repr(float(number)).removesuffix(".0")


def parse_numbers(cells: pa.Array, decimal: str | None = None, *, comma_likely: bool = False) -> np.ndarray:
    """Each trimmed cell's number, or NaN.

    Only cells such as 1,234 and 1.234 depend on the decimal mark, which the other cells reveal.
    `comma_likely` says that the table comes from a file separated by semicolons.
    """
    plain = _match(cells, _PLAIN)
    values = np.full(len(cells), np.nan)
    values[plain] = _floats(cells.filter(plain))
    unusual = ~plain & (np.asarray(pc.binary_length(cells)) > 0)
    others = _without_ornament(cells.filter(unusual))
    point, comma = _match(others, _WITH_POINT), _match(others, _WITH_COMMA)
    if not (comma_likely or decimal == "," or _has(others, ",")[point | comma].any()):
        decimal = "."
    decimal = decimal or _decimal_mark(cells.filter(plain), others, point, comma, comma_likely)
    if decimal == ",":
        grouped = plain.copy()
        grouped[plain] = _match(cells.filter(plain), _POINT_OR_THOUSANDS)
        values[grouped] = _floats(pc.replace_substring(cells.filter(grouped), ".", ""))
    comma &= ~point | (decimal == ",")
    values[unusual] = _unusual_values(others, point & ~comma, comma)
    return values


def _without_ornament(cells: pa.Array) -> pa.Array:
    return pc.utf8_rtrim(pc.replace_substring(cells, "−", "-"), "% \xa0\u202f")


def _unusual_values(cells: pa.Array, point: np.ndarray, comma: np.ndarray) -> np.ndarray:
    values = np.full(len(cells), np.nan)
    values[point] = _floats(pc.replace_substring_regex(cells.filter(point), f",|{_GAP}", ""))
    ungrouped = pc.replace_substring_regex(cells.filter(comma), rf"\.|{_GAP}", "")
    values[comma] = _floats(pc.replace_substring(ungrouped, ",", "."))
    rest = np.flatnonzero(~point & ~comma)
    truth = pc.index_in(pc.ascii_lower(cells.take(rest)), pa.array(["false", "true"], cells.type))
    values[rest] = _floats(truth)
    return values


def _decimal_mark(
    plain: pa.Array, others: pa.Array, point: np.ndarray, comma: np.ndarray, comma_likely: bool
) -> str:
    unclear = _match(plain, _POINT_OR_THOUSANDS)
    points = np.count_nonzero(_has(plain, ".") & ~unclear) + np.count_nonzero(point & ~comma)
    commas = np.count_nonzero(comma & ~point)
    if points > commas:
        return "."
    unclear_commas = point & comma & _has(others, ",")
    if commas + np.count_nonzero(unclear_commas) < np.count_nonzero(unclear) and not points:
        raise _ambiguous(plain.filter(unclear)[0].as_py())
    if not (commas or comma_likely):
        raise _ambiguous(others.filter(unclear_commas)[0].as_py())
    return ","


def _ambiguous(cell: str) -> InputError:
    return InputError(
        f"The cell {cell!r} could hold decimals or thousands, and no other cell settles it. "
        "Give the decimal mark with --decimal . or --decimal ,"
    )


def _match(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(cells, pattern))


def _has(cells: pa.Array, text: str) -> np.ndarray:
    return np.asarray(pc.match_substring(cells, text))


def _floats(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.cast(cells, pa.float64()))
