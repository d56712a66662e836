"""The arrays that kernels work on.

Shapes use p predictors, r rotated rows and a capacity of K slots. Rows of working space may be padded.
"""

from typing import NamedTuple

import numpy as np

from thinslab.engine.cholesky import Root
from thinslab.engine.observed import Rows
from thinslab.engine.packs import padded
from thinslab.engine.products import TILE

# Directions in which the scales move; moves/scales.py explains them.
ALONG_NOISE, ALONG_BULK, ALONG_TOTAL, ALONG_SPLIT, ALONG_SIGNAL, ALONG_SLAB, ALONG_SLAB_ALONE = range(7)
EMPTY = -1  # a slot that holds no predictor, or a place in a schedule that holds no step


class Data(NamedTuple):
    rows: np.ndarray  # (r, p)
    columns: np.ndarray  # (p, r) the same numbers, for moves that take one predictor at a time
    eigenvalues: np.ndarray  # (r,) the diagonal of X Xᵀ
    norms: np.ndarray  # (p,) the diagonal of Xᵀ X
    response: np.ndarray  # (r,) the rotated target
    leftover: (
        np.ndarray
    )  # (2,) its sum of squares in the null directions; a log determinant, if noise is unequal
    null_count: int
    noise_shape: np.ndarray  # (r, r) the noise's covariance over σ², or empty for the identity
    hidden: Rows | None  # None for plain normal readings, which then compile without that code


class Prior(NamedTuple):
    scales: np.ndarray  # (3, 8) a model.Scale for each of noise, bulk and slab
    log_set_prior: np.ndarray
    continuous: bool
    scale_family: bool
    slab_is_whole: bool
    quantiles: int  # addresses of the model.VarianceLaw
    log_tails: int
    log_density: int


class State(NamedTuple):
    """A point of the chain. The covariance of y is B + Σ excess_a x_a x_aᵀ over the active predictors.

    The background B is noise² I + gram under a continuous prior, else noise² I + bulk² X Xᵀ.
    """

    log_scales: np.ndarray  # (3,)
    variances: np.ndarray  # (p,) continuous priors only
    background: np.ndarray  # (p,) the part of each variance that is in `gram`
    gram: np.ndarray  # (r, r) X diag(background) Xᵀ
    members: np.ndarray  # (K,) the active predictors
    excess: np.ndarray  # (K,) their variances above the background
    used: np.ndarray  # (1,) how many are active

    @classmethod
    def blank(cls, rank: int, size: int, capacity: int, continuous: bool) -> "State":
        side = rank if continuous else 0
        members, count = np.zeros(capacity, np.int64), np.zeros(1, np.int64)
        return cls(
            np.zeros(3),
            np.zeros(size),
            np.zeros(size),
            np.zeros((side, side)),
            members,
            np.zeros(capacity),
            count,
        )


class System(NamedTuple):
    """A factorisation of the covariance of y; collapsed.py explains it."""

    root: Root  # of a dense background, B = L Lᵀ
    inverse_sd: np.ndarray  # (r,) L⁻¹ of a diagonal one
    basis: np.ndarray  # (K + 1, r + K) the residual, then an orthonormal basis of the actives
    whitened: np.ndarray  # (r,) L⁻¹ y

    @classmethod
    def blank(cls, rank: int, capacity: int, dense: bool) -> "System":
        side, basis = rank if dense else 0, padded(capacity + 1, rank + capacity)
        return cls(Root.blank(side, capacity + 1), np.zeros(rank - side), basis, np.zeros(rank))


class Scratch(NamedTuple):
    """Working space. Nothing in it outlives a move."""

    wide: np.ndarray  # (5, p + K)
    cross: np.ndarray  # (K + 1, p) each row of the basis times the whitened design
    vectors: np.ndarray  # (max(K + 1, TILE), r)
    small: np.ndarray  # (4, max(K + 1, 8))
    listed: np.ndarray  # (p + K,) of slots or predictors

    @classmethod
    def blank(cls, rank: int, size: int, capacity: int) -> "Scratch":
        return cls(
            padded(5, size + capacity),
            padded(capacity + 1, size),
            padded(max(capacity + 1, TILE), rank),
            np.zeros((4, max(capacity + 1, 8))),
            np.zeros(size + capacity, np.int64),
        )


class Modes(NamedTuple):
    """The M places that a jump can go to."""

    members: np.ndarray  # (M, largest) padded with EMPTY
    floors: np.ndarray  # (M, largest) a member's least variance under a continuous prior
    centres: np.ndarray  # (M, 3) of the log scales
    spreads: np.ndarray  # (M, 3) 0 for a fixed scale

    @classmethod
    def none(cls) -> "Modes":
        return cls(np.zeros((0, 0), np.int64), np.zeros((0, 0)), np.zeros((0, 3)), np.zeros((0, 3)))


class Output(NamedTuple):
    """Room for D kept draws; draws.py explains them."""

    log_scales: np.ndarray  # (D, 3)
    seeds: np.ndarray  # (D,)
    duals: np.ndarray  # (D, r)
    backgrounds: np.ndarray  # (D, p), or (D, 0) if the background is bulk² throughout
    values: np.ndarray  # (D, n), or (D, 0) if every row is a reading
    weights: np.ndarray  # (D, n), or (D, 0) if the noise is normal
    starts: np.ndarray  # (D + 1,) where each draw's actives begin in the next three
    members: np.ndarray
    excess: np.ndarray
    effects: np.ndarray

    @classmethod
    def blank(cls, draws: int, rank: int, widths: list[int], actives: int) -> "Output":
        backgrounds, values, weights = (np.empty((draws, width), np.float32) for width in widths)
        return cls(
            np.empty((draws, 3)),
            np.empty(draws, np.int64),
            np.empty((draws, rank)),
            backgrounds,
            values,
            weights,
            np.zeros(draws + 1, np.int64),
            np.empty(actives, np.int64),
            np.empty(actives),
            np.empty(actives),
        )
