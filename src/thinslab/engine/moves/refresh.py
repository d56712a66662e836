"""Metropolis steps on single variances of a continuous prior."""

import math

import numpy as np

from thinslab.engine import elementary, linalg
from thinslab.engine.collapsed import log_gain, set_background_covariance
from thinslab.engine.compiling import kernel
from thinslab.engine.model import NOISE
from thinslab.engine.moves.rows import even_out
from thinslab.engine.partition import apply_law, draw_variances, map_one
from thinslab.engine.state import Data, Prior, Scratch, State

_STABLE = 1e4  # the largest v·S at which 1 − v·S, and a rank-one downdate, keep enough digits


@kernel
def walk_variance(
    prior: Prior,
    log_scales: np.ndarray,
    variance: float,
    bounds: tuple[float, float],
    evidence: tuple[float, float, float],
    turns: int,
    cell: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Random-walk steps on log v within `bounds`. `evidence` is (v₀, S, Q), the last two taken at v = v₀."""
    base, precision, score = evidence
    current = -math.inf
    for turn in range(turns + 1):  # turn 0 evaluates the starting point
        # Steps of many lengths suit both a flat tail and a variance that prior and data pin between them.
        cell[0] = variance * math.exp(4 * rng.random() ** 2 * rng.standard_normal()) if turn else variance
        if bounds[0] < cell[0] < bounds[1]:
            target = apply_law(prior.log_density, cell, 1, 1.0, log_scales)
            target += log_gain(cell[0] - base, precision, score)
            if turn == 0 or elementary.accept(rng, target - current):
                variance, current = cell[0], target
    return variance


@kernel
def _invert_covariance(data: Data, state: State, scratch: Scratch) -> bool:
    inverse, rank = scratch.square, len(state.gram)
    set_background_covariance(inverse, data, state.gram, math.exp(2 * state.log_scales[NOISE]), 1.0)
    for slot in range(state.count[0]):
        linalg.set_scaled(
            scratch.vectors[slot], math.sqrt(state.excess[slot]), data.columns[state.members[slot]], rank
        )
    linalg.add_outer_products(inverse, 1.0, scratch.vectors, state.count[0])
    if linalg.cholesky(inverse) == math.inf:
        return False
    linalg.invert_from_cholesky(inverse)
    return True


@kernel
def refresh_collapsed(
    data: Data, prior: Prior, state: State, scratch: Scratch, threshold: float, rng: np.random.Generator
) -> None:
    """Propose each variance from the prior, where it or the proposal is above `threshold`; O(r²) each.

    The background is left out of date.
    """
    if not _invert_covariance(data, state, scratch):
        return
    inverse, solved, cell, rank = scratch.square, scratch.vectors[0], scratch.small[0], len(state.gram)
    log_tail = map_one(prior.log_tails, threshold, state.log_scales, cell)
    crossing = elementary.failures(rng, math.exp(log_tail))
    for j in range(len(state.variances)):
        variance = old = state.variances[j]
        if j != crossing and variance <= threshold:
            continue
        linalg.combine_rows(solved, data.columns[j], inverse, rank, np.int64(0), rank)
        within = linalg.dot(solved, data.columns[j], rank)
        remainder = 1 - old * within
        precision, score = within / remainder, linalg.dot(solved, data.response, rank) / remainder
        if j == crossing:
            crossing += 1 + elementary.failures(rng, math.exp(log_tail))
            log_level = log_tail - rng.standard_exponential()
        else:
            log_level = math.log1p(math.expm1(log_tail) * rng.random())
        if remainder * (1 + _STABLE) <= 1:
            continue
        if variance > threshold:
            bounds, evidence = (threshold, _STABLE / precision), (0.0, precision, score)
            variance = walk_variance(
                prior, state.log_scales, variance, bounds, evidence, np.int64(1), cell, rng
            )
        proposal = map_one(prior.quantiles, log_level, state.log_scales, cell)
        ratio = log_gain(proposal, precision, score) - log_gain(variance, precision, score)
        if proposal * precision < _STABLE and elementary.accept(rng, ratio):
            variance = proposal
        if variance != old:
            state.variances[j] = variance
            weight = (old - variance) / (1 + (variance - old) * within)
            for i in range(rank):
                linalg.add_scaled(inverse[i], weight * solved[i], solved, rank)


@kernel
def refresh_given_residual(
    data: Data, prior: Prior, state: State, scratch: Scratch, rng: np.random.Generator
) -> None:
    """Propose every variance from the prior, with its coefficient, given the other coefficients; O(r) each.

    It starts from the coefficients and residual that coefficients.complete leaves in the scratch space.
    """
    size, rank, noise = len(state.variances), len(state.gram), math.exp(2 * state.log_scales[NOISE])
    coefficients, proposals, bars, normals = (
        scratch.wide[0],
        scratch.wide[1],
        scratch.wide[2],
        scratch.wide[3],
    )
    residual = scratch.vectors[1]
    columns, norms = even_out(data.hidden, data, scratch.vectors[1:])
    draw_variances(prior, state.log_scales, proposals, size, elementary.new_seed(rng))
    bar_seed, normal_seed = elementary.new_seed(rng), elementary.new_seed(rng)
    for j in range(size):
        spreads = (noise + proposals[j] * norms[j]) / (noise + state.variances[j] * norms[j])
        bars[j] = elementary.log(spreads * elementary.uniform_at(bar_seed, j) ** 2)
    for j in range(size):
        normals[j] = elementary.normal_at(normal_seed, j)
    for j in range(size):
        precision = norms[j] / noise
        before = state.variances[j] / (1 + state.variances[j] * precision)
        after = proposals[j] / (1 + proposals[j] * precision)
        score = linalg.dot(columns[j], residual, rank) / noise + precision * coefficients[j]
        if (after - before) * score * score > bars[j]:
            state.variances[j] = proposals[j]
            change = after * score + math.sqrt(after) * normals[j] - coefficients[j]
            linalg.add_scaled(residual, -change, columns[j], rank)
