"""Telling a column that names the rows from one that describes them."""

import re
from collections.abc import Sequence

import numpy as np

from thinslab.tables.names import words
from thinslab.tables.numerals import means_no_value
from thinslab.tables.units import is_quantity

_ROW = "sample|run|entry|row|record|experiment|exp|expt|trial|specimen|obs|observation|reaction|rxn|serial|s"
_THING = "compound|cmpd|cpd|molecule|mol|subject|patient|animal|mouse|well|vial|tube|item|test|case|cas"
_TAG = "id|identifier|no|nr|num|number|index|idx|name|code|label|#"
_ALWAYS_ID = re.compile(r"(sample ?)?id")
_NAMES_A_ROW = re.compile(rf"(?!s$)({_ROW})( ?({_TAG}))?|{_TAG}|unnamed \d+|")
_NAMES_A_THING = re.compile(rf"(?!mol$)({_THING})( ?({_TAG}))?|.* id|id .*|[cs]id")

# With fewer rows than this, an ordinary factor often has a different level in each.
_ENOUGH_ROWS = 8


def is_smiles_name(name: str) -> bool:
    return "smiles" in name.casefold()


def id_strength(name: str, cells: Sequence[str] | np.ndarray, numbers: np.ndarray) -> int:
    """0 for a predictor; otherwise, the surer it is that the column names the rows, the higher."""
    spoken = " ".join(words(name))
    filled = [cell for cell in cells if cell]
    if not filled or is_smiles_name(name):
        return 0
    if _ALWAYS_ID.fullmatch(spoken):
        return 4
    known = numbers[~np.isnan(numbers)]
    numeric = 2 * len(known) >= sum(not means_no_value(cell) for cell in filled)
    if 2 * len(filled) <= len(cells) or (numeric and (not len(known) or np.any(known != np.round(known)))):
        return 0
    distinct = len(set(filled))
    all_differ = distinct >= 0.9 * len(filled)
    has_replicates = distinct >= _ENOUGH_ROWS and distinct >= 0.3 * len(filled)
    if _NAMES_A_ROW.fullmatch(spoken) and (all_differ or has_replicates):
        return 3
    if _NAMES_A_THING.fullmatch(spoken) and all_differ:
        return 2
    return int(all_differ and not numeric and distinct >= _ENOUGH_ROWS and not any(map(is_quantity, filled)))


def with_id_names(names: Sequence[str], positions: np.ndarray) -> list[int]:
    """Those of `positions` whose name could be an id's: a quick filter for very wide tables."""
    hint = re.compile(rf"{_ROW.removesuffix('|s')}|{_THING}|{_TAG}|^\W*$", re.IGNORECASE)
    hinted = ((at, " ".join(words(names[at]))) for at in positions.tolist() if hint.search(names[at]))
    return [at for at, name in hinted if _NAMES_A_ROW.fullmatch(name) or _NAMES_A_THING.fullmatch(name)]


def best_id(strengths: dict[int, int], names: Sequence[str]) -> int | None:
    """The surest id. Ties go by name, so that the order of the columns does not matter."""
    ranked = [(-strength, names[at], at) for at, strength in strengths.items() if strength]
    return min(ranked)[2] if ranked else None
