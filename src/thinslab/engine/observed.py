"""What was observed in each row, and its reduction to the rotated problem that the moves work on.

Row i has noise variance σ² w_i + known_i. Under Student-t noise the weights w are sampled, and where a value
is only known to lie on one side of a bound, so is the value. Generalised least squares on the frame (the axes,
then the unshrunk basis) reduces the rows to r responses with noise covariance σ² · noise_shape.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from thinslab.engine import cholesky, elementary, linalg, products
from thinslab.engine.cholesky import Root
from thinslab.engine.compiling import kernel
from thinslab.engine.model import NOISE
from thinslab.engine.rotation import Rotation

if TYPE_CHECKING:
    from thinslab.engine.draws import Draws

_UNSHRUNK_SD = 5.0  # in noise SDs; two classes that an unshrunk term separates have no posterior without it


@dataclass(frozen=True, eq=False)
class Observed:
    values: np.ndarray  # a reading, or the bound that the true value lies beyond
    sides: np.ndarray | None = None  # −1 below the bound, 0 a reading, +1 above
    known: np.ndarray | None = None  # known measurement variances
    df: float | None = None
    binary: bool = False  # every bound is 0, so the data fix no scale

    @property
    def unequal(self) -> bool:
        return self.known is not None or self.df is not None

    @property
    def plain(self) -> bool:
        return self.sides is None and not self.unequal

    def precisions(self, draws: "Draws") -> np.ndarray:
        """(D, n), or (1, n) if the noise is equal: σ² over each row's noise variance."""
        weights = draws.weights.astype(float) if draws.weights.size else np.ones((1, len(self.values)))
        return 1 / (
            weights
            if self.known is None
            else weights + self.known * np.exp(-2 * draws.log_scales[:, NOISE, None])
        )

    def completed(self, draws: "Draws") -> np.ndarray:
        """(D, n), or (1, n) if every row is a reading: the values, with each draw's in the bounded rows."""
        return (
            self.values[None] if self.sides is None else np.where(self.sides == 0, self.values, draws.values)
        )

    @property
    def pull(self) -> float:
        """The prior precision of an unshrunk coordinate, times σ²."""
        return 1 / (_UNSHRUNK_SD**2 * len(self.values)) if self.binary else 0.0


class Rows(NamedTuple):
    """A chain's own view of the n rows, on a frame of m = r + q directions."""

    frame: np.ndarray  # (n, m)
    bounds: np.ndarray  # (n,)
    sides: np.ndarray  # (n,)
    known: np.ndarray  # (n,)
    values: np.ndarray  # (n,) the readings, and the current draw of each bounded value
    weights: np.ndarray  # (n,)
    estimate: np.ndarray  # (m,)
    covariance: np.ndarray  # (m, m) of the estimate, over σ²
    root: Root  # of its inverse, if the noise is unequal
    noise_root: Root  # of noise_shape
    even_columns: np.ndarray  # (p, r) the design with that factor divided out, if the prior needs it
    even_norms: np.ndarray  # (p,)
    work: np.ndarray  # (n, m)
    spread: np.ndarray  # (m, m)
    links: np.ndarray  # (r, m)
    vectors: np.ndarray  # (2, n)
    df: float  # 0 for normal noise
    pull: float
    has_known: bool
    binary: bool

    @classmethod
    def of(cls, rotation: Rotation, observed: Observed, continuous: bool) -> "Rows":
        frame = np.hstack([rotation.axes, rotation.unshrunk])
        (count, width), (rank, size) = frame.shape, rotation.rows.shape
        sides = np.zeros(count) if observed.sides is None else observed.sides.astype(float)
        side, even = rank * observed.unequal, size * (observed.unequal and continuous)
        return cls(
            frame,
            observed.values.astype(float),
            sides,
            np.zeros(count) if observed.known is None else observed.known.astype(float),
            starting_values(observed),
            np.ones(count),
            np.zeros(width),
            np.diag(1 / (1 + observed.pull * (np.arange(width) >= rank))),
            Root.blank(width * observed.unequal),
            Root.blank(side),
            np.zeros((even, rank)),
            np.zeros(even),
            np.zeros((count, width)),
            np.zeros((width, width)),
            np.zeros((rank, width)),
            np.zeros((2, count)),
            float(observed.df or 0),
            observed.pull,
            observed.known is not None,
            observed.binary,
        )


def starting_values(observed: Observed) -> np.ndarray:
    step = 0.8 if observed.binary else 0.05
    return observed.values + (0.0 if observed.sides is None else step * observed.sides)


@kernel
def reduce_rows(
    rows: Rows, noise: float, noise_shape: np.ndarray, response: np.ndarray, leftover: np.ndarray
) -> None:
    """Bring the reduced problem up to date with the values, the weights and the noise variance."""
    (count, width), rank = rows.frame.shape, len(response)
    precisions, sums = rows.vectors[0], rows.vectors[1]
    for i in range(count):
        precisions[i] = 1 / (rows.weights[i] + rows.known[i] / noise)
    if len(noise_shape):
        leftover[1] = 0.0
        for i in range(count):
            linalg.set_scaled(rows.work[i], math.sqrt(precisions[i]), rows.frame[i], width)
            leftover[1] -= elementary.log(precisions[i])
        linalg.fill(rows.root.work.reshape(-1), 0.0, rows.root.work.size)
        products.add_outer_products(rows.root.work, 1.0, rows.work, count)
        leftover[1] += cholesky.invert(rows.root)
        linalg.set_scaled(rows.covariance.reshape(-1), 1.0, rows.root.upper.reshape(-1), width * width)
        products.times_triangle(rows.covariance, width, rows.root.lower, False)
        for i in range(rank):
            linalg.set_scaled(noise_shape[i], 1.0, rows.covariance[i], rank)
    linalg.fill(sums, 0.0, width)
    for i in range(count):
        linalg.add_scaled(sums, precisions[i] * rows.values[i], rows.frame[i], width)
    products.combine_rows(rows.estimate, sums, rows.covariance, width, width)
    linalg.set_scaled(response, 1.0, rows.estimate, rank)
    leftover[0] = rows.pull * linalg.dot(rows.estimate[rank:], rows.estimate[rank:], width - rank)
    for i in range(count):
        leftover[0] += precisions[i] * (rows.values[i] - linalg.dot(rows.frame[i], rows.estimate, width)) ** 2
