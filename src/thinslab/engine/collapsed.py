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
from thinslab.engine.state import Data, State, System


@formula
def log_gain(excess: float, precision: float, score: float) -> float:
    """What adding `excess` to v_j adds to the log-likelihood, given S = xᵀM⁻¹x and Q = xᵀM⁻¹y."""
    spread = 1 + excess * precision
    return 0.5 * (excess * score * score / spread - elementary.log(spread))


@kernel
def factorise(data: Data, gram: np.ndarray, system: System, noise: float, stretch: float) -> float:
    """Factorise B = noise · I + stretch · (gram, or X Xᵀ if there is none); return its log determinant."""
    rank, total = len(data.eigenvalues), 0.0
    if len(gram) == 0:
        for i in range(rank):
            variance = noise + stretch * data.eigenvalues[i]
            system.inverse_sd[i] = 1 / math.sqrt(variance)
            total += elementary.log(variance)
        return total
    linalg.set_scaled(system.factor.reshape(-1), stretch, gram.reshape(-1), rank * rank)
    for i in range(rank):
        system.factor[i, i] += noise
    if not linalg.cholesky(system.factor):
        return math.inf
    for i in range(rank):
        total += 2 * elementary.log(system.factor[i, i])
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
    """Build the basis for the factorised background; return the quadratic form plus the log determinant."""
    basis, rank, count = system.basis, len(data.eigenvalues), state.count[0]
    for row in range(count + 1):
        linalg.fill(basis[row][rank:], 0.0, slots)
    linalg.set_scaled(basis[0], 1.0, data.response, rank)
    for slot in range(count):
        sd = math.sqrt(stretch * state.excess[slot])
        linalg.set_scaled(basis[slot + 1], sd, data.columns[state.members[slot]], rank)
        basis[slot + 1, rank + slot] = 1.0
    whiten(system, basis, count + 1, np.bool_(False))
    linalg.set_scaled(system.whitened, 1.0, basis[0], rank)
    total = 0.0
    for row in range(1, count + 1):
        total += elementary.log(extend_basis(basis, row, rank + row, overlaps))
    return total + linalg.dot(basis[0], basis[0], rank + count)


@kernel
def log_likelihood(
    data: Data, state: State, system: System, noise: float, bulk: float, active: float, overlaps: np.ndarray
) -> float:
    """log p(y | v), up to a constant, with the background stretched by `bulk` and the actives by `active`."""
    deviance = factorise(data, state.gram, system, noise, bulk)
    if deviance < math.inf:
        deviance += fit_actives(data, state, system, active, state.count[0], overlaps)
    return -0.5 * (deviance + data.null_count * math.log(noise) + data.response[-1] / noise)


@formula
def noise_and_stretch(state: State) -> tuple[float, float]:
    """The two multipliers that make up the background of a state as it stands."""
    stretch = 1.0 if len(state.gram) else math.exp(2 * state.log_scales[BULK])
    return math.exp(2 * state.log_scales[NOISE]), stretch
