"""SMILES columns: one predictor per descriptor."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.descriptors import canonical, describe, descriptor_names
from thinslab.tables.factors import level_name
from thinslab.tables.limits import MAX_ATOMS, check_size
from thinslab.tables.names import counted, listed
from thinslab.tables.numeric import column_means, rows_named

UNREADABLE = "(unreadable)"


@dataclass(frozen=True)
class Molecules:
    """A column of SMILES.

    A row without a structure gets the mean descriptors. If the training rows have such rows, a 0/1 column
    for each kind in `absences` takes up their difference: no ligand is not an average ligand.
    """

    name: str
    position: int
    descriptors: list[str]
    fill: np.ndarray
    absences: list[str]

    @property
    def names(self) -> list[str]:
        described = [f"{self.name}:{descriptor}" for descriptor in self.descriptors]
        return described + [level_name(self.name, absence) for absence in self.absences]

    @classmethod
    def fit(cls, name: str, position: int, cells: np.ndarray, n_jobs: int | None) -> "Molecules":
        structures = structures_of(cells)
        unreadable = structures == UNREADABLE
        if 2 * unreadable.sum() >= np.count_nonzero(structures != ""):
            raise InputError(
                f"{name!r} does not hold SMILES: it has {listed(cells[unreadable], 3) or 'only blanks'}. "
                "Correct it, or leave it out with --ignore."
            )
        absences = [absence for absence in ("", UNREADABLE) if absence in structures]
        unfilled = cls(name, position, descriptor_names(), np.empty(0), absences)
        return replace(unfilled, fill=column_means(unfilled._values(structures, n_jobs))[0])

    def encode(
        self, cells: np.ndarray, labels: pd.Index, notes: list[str], n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The predictors, and the rows whose molecule is unknown."""
        structures = structures_of(cells)
        values = self._values(structures, n_jobs)
        unknown = (structures == UNREADABLE) | ((structures == "") & ("" not in self.absences))
        if unknown.any():
            notes.append(
                f"In {self.name!r}, {rows_named(labels, unknown)} ({listed(cells[unknown])}): not valid "
                f"SMILES of at most {MAX_ATOMS} atoms, so the mean descriptors stand in for the molecule."
            )
        gaps = np.isnan(values) & ~np.isin(structures, ["", UNREADABLE])[:, None]
        if gaps.any():
            notes.append(
                f"Filled {counted(int(gaps.sum()), 'descriptor value')} that RDKit cannot compute with the "
                f"mean of the training rows: in {self.name!r}; {rows_named(labels, gaps.any(axis=1))}."
            )
        flags = [structures == absence for absence in self.absences]
        return np.column_stack([np.where(np.isnan(values), self.fill, values), *flags]), unknown

    def _values(self, structures: np.ndarray, n_jobs: int | None) -> np.ndarray:
        check_size(f"With descriptors, {self.name!r}", len(structures), len(self.descriptors))
        found = describe((s for s in structures if s not in ("", UNREADABLE)), self.descriptors, n_jobs)
        blank = np.full(len(self.descriptors), np.nan)
        return np.array([found.get(structure, blank) for structure in structures]).reshape(-1, len(blank))


def structures_of(cells: np.ndarray) -> np.ndarray:
    """Each cell's canonical SMILES; "" for no molecule, and UNREADABLE for anything else."""
    codes, distinct = pd.factorize(cells)
    found = [
        "" if cell.casefold() in ("", "none", "-") else canonical(cell) or UNREADABLE for cell in distinct
    ]
    return np.array(found, dtype=object)[codes]
