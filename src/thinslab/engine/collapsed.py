"""The likelihood with the coefficients integrated out, y ~ N(0, B + Σ excess_a x_a x_aᵀ).

With B = L Lᵀ, each active predictor is the vector (√excess · L⁻¹x, e_slot) and the target is (L⁻¹y, 0).
Gram–Schmidt on these gives the determinant from the lengths it divides by, and the quadratic form as the
squared residual. Nothing large is subtracted, so tiny noise does no harm.
"""

import math

import numpy as np

from thinslab.engine import elementary, linalg
from thinslab.engine.compiling import formula, kernel
from thinslab.engine.model import BULK, NOISE
from thinslab.engine.observed import Rows, reduce_rows
from thinslab.engine.state import Data, State, System


@formula
def log_gain(excess: float, precision: float, score: float) -> float:
    """What adding `excess` to v_j adds to the log-likelihood, given S = xᵀM⁻¹x and Q = xᵀM⁻¹y."""
    spread = 1 + excess * precision
    return 0.5 * (excess * score * score / spread - elementary.log(spread))


@kernel
def set_background_covariance(
    matrix: np.ndarray, data: Data, gram: np.ndarray, noise: float, stretch: float
) -> None:
    """B = noise · (noise_shape, or I) + stretch · (gram, or X Xᵀ)."""
    flat, rank = matrix.reshape(-1), len(matrix)
    if len(gram):
        linalg.set_scaled(flat, stretch, gram.reshape(-1), rank * rank)
    else:
        linalg.fill(flat, 0.0, rank * rank)
    linalg.add_scaled(flat, noise, data.noise_shape.reshape(-1), data.noise_shape.size)
    for i in range(rank):
        matrix[i, i] += (0.0 if len(data.noise_shape) else noise) + (
            0.0 if len(gram) else stretch * data.eigenvalues[i]
        )


@kernel
def factorise(data: Data, gram: np.ndarray, system: System, noise: float, stretch: float) -> float:
    """Factorise the background; return its log determinant."""
    if len(system.factor):
        set_background_covariance(system.factor, data, gram, noise, stretch)
        return linalg.cholesky(system.factor)
    total = 0.0
    for i in range(len(data.eigenvalues)):
        variance = noise + stretch * data.eigenvalues[i]
        system.inverse_sd[i] = 1 / math.sqrt(variance)
        total += elementary.log(variance)
    return total


@kernel
def whiten(system: System, vectors: np.ndarray, count: int, transposed: bool) -> None:
    """v ← L⁻¹ v, or L⁻ᵀ v, for the first `count` vectors."""
    if len(system.factor):
        linalg.solve_triangle(system.factor, vectors, count, transposed)
        return
    for row in range(count):
        vector = vectors[row]
        for i in range(len(system.inverse_sd)):
            vector[i] *= system.inverse_sd[i]


@kernel
def extend_basis(basis: np.ndarray, row: int, size: int, overlaps: np.ndarray) -> float:
    """Make `row` orthonormal to those above and take it out of the residual; return its squared length.

    `overlaps[1:row]` receives what was taken off it, and `overlaps[0]` what was taken off the residual.
    """
    new = basis[row]
    for earlier in range(1, row):
        overlaps[earlier] = linalg.dot(basis[earlier], new, size)
        linalg.add_scaled(new, -overlaps[earlier], basis[earlier], size)
    length = linalg.dot(new, new, size)
    linalg.scale(new, 1 / math.sqrt(length), size)
    overlaps[0] = linalg.dot(basis[0], new, size)
    linalg.add_scaled(basis[0], -overlaps[0], new, size)
    return length


@kernel
def fit_actives(
    data: Data, state: State, system: System, stretch: float, slots: int, overlaps: np.ndarray
) -> float:
    """Build the basis for the factorised background; return what the actives add to the log determinant."""
    basis, rank, count = system.basis, len(data.eigenvalues), state.used[0]
    for row in range(count + 1):
        linalg.fill(basis[row][rank:], 0.0, slots)
    linalg.set_scaled(basis[0], 1.0, data.response, rank)
    for slot in range(count):
        sd = math.sqrt(stretch * state.excess[slot])
        linalg.set_scaled(basis[slot + 1], sd, data.columns[state.members[slot]], rank)
        basis[slot + 1, rank + slot] = 1.0
    whiten(system, basis, count + 1, False)
    linalg.set_scaled(system.whitened, 1.0, basis[0], rank)
    total = 0.0
    for row in range(1, count + 1):
        total += elementary.log(extend_basis(basis, row, rank + row, overlaps))
    return total


@kernel
def log_likelihood(
    data: Data, state: State, system: System, noise: float, bulk: float, active: float, overlaps: np.ndarray
) -> float:
    """log p(y | v), up to a constant, with the background stretched by `bulk` and the actives by `active`."""
    scale_free_rows = _follow_noise(data.hidden, data, noise)
    determinant = factorise(data, state.gram, system, noise, bulk)
    if determinant == math.inf:
        return -math.inf
    determinant += fit_actives(data, state, system, active, state.used[0], overlaps)
    determinant += data.null_count * math.log(noise) + data.leftover[1]
    squares = quadratic_form(data, state, system, noise)
    return -0.5 * (determinant + (scale_free_rows * math.log(squares) if scale_free_rows else squares))


@formula
def quadratic_form(data: Data, state: State, system: System, noise: float) -> float:
    """yᵀM⁻¹y, after fit_actives."""
    residual = system.basis[0]
    return linalg.dot(residual, residual, len(data.response) + state.used[0]) + data.leftover[0] / noise


@kernel
def _follow_noise(rows: Rows | None, data: Data, noise: float) -> int:
    """Reduce the rows again if their weights depend on σ. Returns n if they are binary, else 0.

    The scale of binary rows' hidden values is integrated out, and drawn again once the move is over.
    """
    if rows is None:
        return 0
    if rows.has_known:
        reduce_rows(rows, noise, data.noise_shape, data.response, data.leftover)
    return len(rows.values) * rows.binary


@formula
def noise_and_stretch(state: State) -> tuple[float, float]:
    """The two multipliers that make up the background of a state as it stands."""
    stretch = 1.0 if len(state.gram) else math.exp(2 * state.log_scales[BULK])
    return math.exp(2 * state.log_scales[NOISE]), stretch
