"""Columns in which each number is typed with its unit: 25 °C, 10 mM."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from thinslab.tables.columns import Columns
from thinslab.tables.numerals import means_no_value, parse_numbers

_BASE = "g|[lL]|M|m|mol|s|V|A|W|Pa|Hz|bar|Da|J|cal"
_WHOLE = "°[CF]?|℃|mol|bar|min|hr|rpm|ppm|atm|psi|eq|equiv|(?:mol|wt) ?%"
# A unit of one letter needs a space before it, since 1g and 2g also name compounds.
_UNIT = rf"[kmµμunpc](?:{_BASE})|(?<= )(?:{_BASE}|K|h|d)|{_WHOLE}"
_QUANTITY = re.compile(rf"([+\-−]?[\d.,]+(?:[eE][+-]?\d+)?) ?((?:{_UNIT})(?:/\w+)?)\.?")


def is_quantity(cell: str) -> bool:
    return _QUANTITY.fullmatch(cell) is not None


def unit_of(cells: Iterable[str]) -> str | None:
    """The one unit that all the text in a column carries, if there is one."""
    unit = None
    for cell in cells:
        if cell and not means_no_value(cell):
            match = _QUANTITY.fullmatch(cell)
            if match is None or unit not in (None, match[2]):
                return None
            unit = match[2]
    return unit


def units_in(table: Columns) -> dict[int, str]:
    found = ((at, unit_of(cells)) for at, cells in table.text.items() if at not in table.categorical)
    return {at: unit for at, unit in found if unit}


def without_units(table: Columns, units: dict[int, str]) -> Columns:
    """The table with numbers for the cells that carry their column's unit. Any other unit stays text."""
    units = {at: unit for at, unit in units.items() if at in table.text}
    if not units:
        return table
    numbers, text = table.numbers.copy(), dict(table.text)
    for at, unit in units.items():
        matches = map(_QUANTITY.fullmatch, text[at])
        bare = [match[1] if match and match[2] == unit else "" for match in matches]
        values = parse_numbers([pa.array(bare, pa.string())])
        read = ~np.isnan(values)
        numbers[read, at], text[at] = values[read], np.where(read, "", text[at])
        if not any(text[at]):
            del text[at]
    return replace(table, numbers=numbers, text=text)
