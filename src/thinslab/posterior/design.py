"""The training rows as the model sees them. It depends on no target, so many targets can share one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from thinslab.engine.rotation import Rotation, rotate
from thinslab.errors import InputError
from thinslab.tables.encoder import Encoded, Encoder
from thinslab.tables.scaling import Scaling

MOST_RANK = 5000


@dataclass(frozen=True, eq=False)
class Design:
    """A *standard* value is (value − origin) / unit: the score itself, if centred and standardised.

    Each predictor is selectable (shrunk by the prior), `always` in (unshrunk), or untested (constant here).
    """

    encoder: Encoder
    scaling: Scaling
    scores: np.ndarray  # (n, p) of the training rows
    labels: pd.Index
    keys: list[str] | None
    intercept: bool
    standardize: bool
    selectable: np.ndarray  # in the order in which the sampler holds them
    saved_axes: np.ndarray | None = None  # stored draws refer to these very axes

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        encoded: Encoded,
        intercept: bool,
        standardize: bool,
        pool: np.ndarray | None = None,
    ) -> "Design":
        if min(encoded.matrix.shape) > MOST_RANK:
            rows, predictors = encoded.matrix.shape
            raise InputError(
                f"The table has {rows:,} rows and {predictors:,} predictors; one of the two must be at most "
                f"{MOST_RANK:,}. Keep fewer of either."
            )
        scaling = Scaling.fit(encoded.matrix, encoder.indicators, intercept, pool)
        scores = scaling.scores(encoded.matrix)[0]
        selectable = _by_content(
            scores, encoder.names, np.setdiff1d(np.flatnonzero(scaling.tested), encoder.always, True)
        )
        return cls(encoder, scaling, scores, encoded.labels, encoded.keys, intercept, standardize, selectable)

    def of_rows(self, rows: np.ndarray) -> "Design":
        """Some of the rows (positions), with the same encoding and scaling."""
        keys = None if self.keys is None else [self.keys[row] for row in rows]
        return replace(self, scores=self.scores[rows], labels=self.labels[rows], keys=keys, saved_axes=None)

    @property
    def names(self) -> list[str]:
        return self.encoder.names

    @cached_property
    def always(self) -> np.ndarray:
        return self.encoder.always[self.scaling.tested[self.encoder.always]]

    @cached_property
    def places(self) -> np.ndarray:
        """Each predictor's position among the selectable ones, or −1."""
        places = np.full(len(self.names), -1)
        places[self.selectable] = np.arange(len(self.selectable))
        return places

    @cached_property
    def common_sd(self) -> float:
        """The one divisor that keeps the sampler's numbers near 1 when predictors are not standardised."""
        if self.standardize or not len(self.selectable):
            return 1.0
        sd = self.scaling.sd[self.selectable]
        return float(sd.max() * np.sqrt(np.mean((sd / sd.max()) ** 2)))

    @cached_property
    def units(self) -> np.ndarray:
        units = np.where(self.scaling.sd > 0, self.scaling.sd, 1.0)
        if not self.standardize:
            units[self.selectable] = self.common_sd
        return units

    def standard(self, scores: np.ndarray) -> np.ndarray:
        if self.intercept and self.standardize:
            return scores
        shift = (
            0.0 if self.intercept else np.where(self.scaling.tested, self.scaling.centre / self.units, 0.0)
        )
        return scores * np.where(self.scaling.sd > 0, self.scaling.sd / self.units, 1.0) + shift

    def unshrunk_columns(self, standard: np.ndarray) -> np.ndarray:
        """The intercept's column, if there is one, then the `always` columns."""
        return np.hstack([np.ones((len(standard), int(self.intercept))), standard[:, self.always]])

    def selectable_columns(self, standard: np.ndarray) -> np.ndarray:
        return np.take(standard, self.selectable, axis=1)

    @cached_property
    def rotation(self) -> Rotation:
        standard = self.standard(self.scores)
        columns = self.unshrunk_columns(standard)
        vectors, singular, _ = np.linalg.svd(columns, full_matrices=False)
        unshrunk = vectors[:, singular > 1e-10 * singular.max(initial=0)]
        selectable = self.selectable_columns(standard)
        if self.saved_axes is not None:
            return Rotation(unshrunk, self.saved_axes, self.saved_axes.T @ selectable)
        if len(standard) <= unshrunk.shape[1]:
            raise InputError(
                f"{len(standard)} sample(s) leave nothing to learn from after the intercept and the `always` "
                "columns. Add rows."
            )
        if not selectable.size or not (rotation := rotate(selectable, unshrunk)).rows.size:
            raise InputError(
                "No predictor varies among the training rows, apart from any `always` columns. "
                "Add predictors, or rows that differ."
            )
        return rotation

    @cached_property
    def unshrunk_inverse(self) -> np.ndarray:
        """Maps what the unshrunk terms add to each row to their coefficients; the smallest, if they overlap."""
        return np.linalg.pinv(self.unshrunk_columns(self.standard(self.scores)), rcond=1e-10)

    @cached_property
    def loadings(self) -> np.ndarray:
        """What one unit of each selectable coefficient takes off the unshrunk coefficients."""
        return self.unshrunk_inverse @ self.selectable_columns(self.standard(self.scores))


def _by_content(scores: np.ndarray, names: list[str], predictors: np.ndarray) -> np.ndarray:
    """An order set by the values, then the names, so that a seed gives one result in any column order."""
    keys = (np.sin(np.arange(1.0, len(scores) + 1) ** 2) @ scores)[predictors].round(5)
    order = np.argsort(keys, kind="stable")
    same = np.diff(keys[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same)) if same.any() else order[:0]
    order[tied] = sorted(order[tied], key=lambda place: (keys[place], names[predictors[place]]))
    return predictors[order]
