"""The likelihood with the coefficients integrated out, y ~ N(0, B + Σ excess_a x_a x_aᵀ).

With B = L Lᵀ, each active predictor is the vector (√excess · L⁻¹x, e_slot) and the target is (L⁻¹y, 0).
Gram–Schmidt on these gives the determinant from the lengths it divides by, and the quadratic form as the
squared residual. Nothing large is subtracted, so tiny noise does no harm.
"""

import math

import numpy as np

from thinslab.engine import cholesky, elementary, linalg, products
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
def _set_covariance(data: Data, gram: np.ndarray, system: System, noise: float, stretch: float) -> float:
    """Set up B = noise · (noise_shape, or I) + stretch · (gram, or X Xᵀ).

    If that is diagonal, it is factorised at once and its log determinant is returned.
    """
    determinant, work = 0.0, system.root.work
    for i in range(len(system.inverse_sd)):
        variance = noise + stretch * data.eigenvalues[i]
        system.inverse_sd[i] = 1 / math.sqrt(variance)
        determinant += elementary.log(variance)
    for i in range(len(work)):
        if len(gram):
            linalg.set_scaled(work[i], stretch, gram[i], len(work))
        else:
            linalg.fill(work[i], 0.0, len(work))
            work[i, i] = stretch * data.eigenvalues[i]
        if len(data.noise_shape):
            linalg.add_scaled(work[i], noise, data.noise_shape[i], len(work))
        else:
            work[i, i] = noise + stretch * gram[i, i]
    return determinant


@kernel
def factorise(data: Data, state: State, system: System) -> None:
    """Prepare to whiten by the background as it stands."""
    noise, stretch = noise_and_stretch(state)
    _set_covariance(data, state.gram, system, noise, stretch)
    cholesky.invert(system.root)


@kernel
def whiten(system: System, vectors: np.ndarray, count: int, transposed: bool) -> None:
    """v ← L⁻¹ v, or L⁻ᵀ v, for the first `count` vectors."""
    products.times_triangle(
        vectors, count, system.root.lower if transposed else system.root.upper, not transposed
    )
    for row in range(count):
        linalg.scale_each(vectors[row], system.inverse_sd)


@kernel
def extend_basis(basis: np.ndarray, row: int, size: int, overlaps: np.ndarray) -> float:
    """Make `row` orthonormal to those above and take it out of the residual; return its squared length.

    `overlaps[1:row]` receives what was taken off it, and `overlaps[0]` what was taken off the residual.
    """
    new = basis[row]
    for earlier in range(1, row):
        overlaps[earlier] = linalg.dot(basis[earlier], new, size)
        linalg.add_scaled(new, -overlaps[earlier], basis[earlier], size)
    length, along = linalg.dot(new, new, size), linalg.dot(basis[0], new, size)
    linalg.add_scaled(basis[0], -along / length, new, size)
    linalg.scale(new, 1 / math.sqrt(length), size)
    overlaps[0] = along / math.sqrt(length)
    return length


@kernel
def _list_actives(data: Data, state: State, system: System, stretch: float, slots: int) -> None:
    basis, rank = system.basis, len(data.eigenvalues)
    linalg.set_scaled(basis[0], 1.0, data.response, rank)
    linalg.fill(basis[0][rank:], 0.0, slots)
    for slot in range(state.used[0]):
        sd = math.sqrt(stretch * state.excess[slot])
        linalg.set_scaled(basis[slot + 1], sd, data.columns[state.members[slot]], rank)
        linalg.fill(basis[slot + 1][rank:], 0.0, slots)
        basis[slot + 1, rank + slot] = 1.0


@kernel
def _orthonormalise(system: System, count: int, overlaps: np.ndarray) -> float:
    """Returns what the whitened actives add to the log determinant."""
    rank, determinant = len(system.whitened), 0.0
    linalg.set_scaled(system.whitened, 1.0, system.basis[0], rank)
    for row in range(1, count + 1):
        determinant += elementary.log(extend_basis(system.basis, row, rank + row, overlaps))
    return determinant


@kernel
def fit_actives(data: Data, state: State, system: System, slots: int, overlaps: np.ndarray) -> None:
    """Build the basis for the factorised background, with room for `slots` actives."""
    _list_actives(data, state, system, 1.0, slots)
    whiten(system, system.basis, state.used[0] + 1, False)
    _orthonormalise(system, state.used[0], overlaps)


@kernel
def log_likelihood(
    data: Data, state: State, system: System, noise: float, bulk: float, active: float, overlaps: np.ndarray
) -> float:
    """log p(y | v), up to a constant, with the background stretched by `bulk` and the actives by `active`.

    It leaves the basis built, but a dense background not ready to whiten by.
    """
    count, work = state.used[0], system.root.work
    scale_free_rows = _follow_noise(data.hidden, data, noise)
    determinant = _set_covariance(data, state.gram, system, noise, bulk)
    _list_actives(data, state, system, active, count)
    if len(work):
        linalg.transpose(work, len(work), system.basis, 0, count + 1, len(work))
        determinant = cholesky.eliminate(work, count + 1, False)
        linalg.transpose(system.basis, 0, work, len(work), len(work), count + 1)
    else:
        whiten(system, system.basis, count + 1, False)
    if determinant == math.inf:
        return -math.inf
    determinant += _orthonormalise(system, count, overlaps)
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
