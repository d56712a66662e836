"""Where the rows of a simulated experiment come from. Each source gives predictors in the user's units."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from thinslab.posterior.design import Design

_TEST_ROWS = 40


class RowSource(Protocol):
    @property
    def most(self) -> float:
        """How many rows it can give."""

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Rows to measure, and rows to test on. With one seed, a larger count only adds rows."""


@dataclass(frozen=True)
class Independent:
    """Standard normal predictors."""

    size: int
    most: float = np.inf

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.standard_normal((_TEST_ROWS + count, self.size))
        return rows[_TEST_ROWS:], rows[:_TEST_ROWS]


@dataclass(frozen=True, eq=False)
class Pool:
    """The user's candidates, picked at random. Once all are measured, the test measures some again."""

    matrix: np.ndarray

    @property
    def most(self) -> float:
        return len(self.matrix)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        order = rng.permutation(len(self.matrix))
        spare = order[count:] if count < len(order) else order
        return self.matrix[order[:count]], self.matrix[spare[-_TEST_ROWS:]]


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """Normal rows with the training rows' means, SDs and shrunk correlations.

    Resampling the training rows would never leave the few directions that they span.
    """

    centre: np.ndarray
    sd: np.ndarray
    scores: np.ndarray
    shrinkage: float
    most: float = np.inf

    @classmethod
    def of(cls, design: Design) -> "Lookalikes":
        spread = design.scores.std(axis=0)
        scores = (design.scores - design.scores.mean(axis=0)) / np.where(spread > 0, spread, 1.0)
        sd = spread * design.scaling.sd
        return cls(design.scaling.centre, sd, scores, _shrinkage(scores[:, spread > 0]))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        known, size = self.scores.shape
        normals = rng.standard_normal((_TEST_ROWS + count, known + size))
        alike = normals[:, :known] @ self.scores * np.sqrt((1 - self.shrinkage) / known)
        rows = self.centre + self.sd * (alike + np.sqrt(self.shrinkage) * normals[:, known:])
        return rows[_TEST_ROWS:], rows[:_TEST_ROWS]


def _shrinkage(scores: np.ndarray) -> float:
    """The identity's weight, as in scikit-learn's OAS, which would form a p × p matrix."""
    rows, size = scores.shape
    gram = scores @ scores.T if rows < size else scores.T @ scores
    squares = np.sum((gram / rows) ** 2)
    return float(min((squares + size**2) / max((rows + 1) * (squares - size), 1e-12), 1.0))
