"""Interactions: the product of each pair of predictors."""

from dataclasses import dataclass

import numpy as np

from thinslab.tables.limits import check_size
from thinslab.tables.numeric import column_means

_LARGEST_TERM = 1e150  # its square is still finite


@dataclass(frozen=True)
class Pairs:
    """Column k is (x[left[k]] − centre) × (x[right[k]] − centre).

    Numbers are centred, so that a product does not depend on their origins. Levels stay 0/1.
    """

    left: np.ndarray
    right: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, names: list[str], factor: np.ndarray, varies: np.ndarray) -> "Pairs":
        """`factor` gives each level column its factor's number, and is -1 for the other columns."""
        members = np.array(sorted(np.flatnonzero(varies), key=names.__getitem__), dtype=int)
        width = len(names) + len(members) * (len(members) - 1) // 2
        check_size("With interactions, the table", len(matrix), width, "Choose fewer columns with --use.")
        left, right = (members[side] for side in np.triu_indices(len(members), 1))
        can_coincide = (factor[left] != factor[right]) | (factor[left] < 0)
        centre = np.where(factor >= 0, 0.0, column_means(matrix)[0])
        return cls(left[can_coincide], right[can_coincide], centre)

    def names(self, names: list[str]) -> list[str]:
        return [f"{names[i]} * {names[j]}" for i, j in zip(self.left, self.right, strict=True)]

    def appended_to(self, matrix: np.ndarray) -> np.ndarray:
        width = matrix.shape[1]
        check_size("With interactions, the table", len(matrix), width + len(self.left), "Split its rows.")
        terms = np.clip(matrix - self.centre, -_LARGEST_TERM, _LARGEST_TERM)
        extended = np.empty((len(matrix), width + len(self.left)))
        extended[:, :width] = matrix
        for row, term in zip(extended, terms, strict=True):
            np.multiply(term[self.left], term[self.right], out=row[width:])
        return extended
