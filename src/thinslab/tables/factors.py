"""Text columns: one 0/1 predictor per level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from thinslab.tables.names import listed
from thinslab.tables.numeric import rows_named


def level_name(column: str, level: str) -> str:
    return f"{column}={level or '(blank)'}"


@dataclass(frozen=True)
class Factor:
    """A column of categories. A blank is the level ""."""

    name: str
    position: int
    levels: list[str]

    @property
    def names(self) -> list[str]:
        return [level_name(self.name, level) for level in self.levels]

    def encode(self, cells: np.ndarray, labels: pd.Index, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The level columns, and the rows of an unknown level, which count as the average level."""
        codes = pd.Index(self.levels, dtype=object).get_indexer(cells)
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

    def spelling_notes(self) -> list[str]:
        """Case is not merged, since Co and CO, or AA and Aa, do differ."""
        by_letters: dict[str, list[str]] = {}
        for level in self.levels:
            by_letters.setdefault(level.casefold(), []).append(level)
        alike = [level for levels in by_letters.values() if len(levels) > 1 for level in levels]
        return (
            [f"{self.name!r} has separate levels that differ only in case: {listed(alike)}."] if alike else []
        )
