"""Text columns: one 0/1 predictor per level."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from thinslab.tables.names import listed
from thinslab.tables.numeric import rows_named

# Case tells apart Co and CO, the genotypes AaBb and AABB, and the rings c1ccccc1 and C1CCCCC1.
_CASE_MATTERS = re.compile(r".{0,2}|(([a-z])[/|]?\2)+|.*c1.*|co[a-z]{1,2}\d", re.IGNORECASE)


def level_key(level: str) -> str:
    """Equal for THF, thf and `THF.`."""
    plain = unicodedata.normalize("NFKC", level)
    plain = plain.rstrip(".") or plain
    return plain if _CASE_MATTERS.fullmatch(plain) else plain.casefold()


def unified(cells: np.ndarray) -> np.ndarray:
    """The cells with each level in its commonest spelling."""
    counts = Counter(cells)
    keys = {spelling: level_key(spelling) for spelling in counts}
    rarest_first = sorted(sorted(counts, reverse=True), key=counts.__getitem__)
    commonest = {keys[spelling]: spelling for spelling in rarest_first}
    return np.array([commonest[keys[cell]] for cell in cells], dtype=object)


def level_name(column: str, level: str) -> str:
    return f"{column}={level or '(blank)'}"


@dataclass(frozen=True)
class Factor:
    """A column of categories. A blank is the level ""."""

    name: str
    position: int
    levels: list[str]

    @classmethod
    def fit(cls, name: str, position: int, cells: np.ndarray, respelled: list[str]) -> "Factor":
        """Adds to `respelled` the spellings that were merged into another."""
        levels = set(unified(cells))
        respelled += [level_name(name, spelling) for spelling in sorted(set(cells) - levels)]
        return cls(name, position, sorted(levels))

    @property
    def names(self) -> list[str]:
        return [level_name(self.name, level) for level in self.levels]

    def encode(self, cells: np.ndarray, labels: pd.Index, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The level columns, and the rows of an unknown level, which count as the average level."""
        by_key = {level_key(level): code for code, level in enumerate(self.levels)}
        spelling, spellings = pd.factorize(cells)
        codes = np.array([by_key.get(level_key(cell), -1) for cell in spellings], dtype=int)[spelling]
        block = (codes[:, None] == np.arange(len(self.levels))).astype(float)
        unseen = codes < 0
        if unseen.any():
            block[unseen] = 1 / len(self.levels)
            levels = listed(level or "(blank)" for level in sorted(set(cells[unseen])))
            notes.append(
                f"No training row has {levels} in {self.name!r}, so {rows_named(labels, unseen)} "
                "got the average level and a wider interval."
            )
        return block, unseen
