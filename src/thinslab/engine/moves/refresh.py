"""Metropolis steps on single variances of a continuous prior."""

import math

import numpy as np

from thinslab.engine import elementary, linalg
from thinslab.engine.collapsed import log_gain, whiten
from thinslab.engine.compiling import kernel
from thinslab.engine.model import NOISE
from thinslab.engine.moves.rows import even_out
from thinslab.engine.partition import apply_law, draw_variances, map_one
from thinslab.engine.state import Data, Prior, Scratch, State, System

_WALK_STEPS = 3
_WALKING = 0.4  # the share of refreshes that walk, if the prior's tail is thin
_LOUDEST = 1e5  # the largest v |x|² / σ² at which 1 − v S keeps enough digits
_RARE = -2.0  # the log prior tail beyond which a variance walks


@kernel
def walk_variance(
    prior: Prior,
    log_scales: np.ndarray,
    variance: float,
    bounds: tuple[float, float],
    evidence: tuple[float, float, float],
    cell: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Random-walk steps on log v within bounds. `evidence` is (v₀, S, Q), the last two taken at v = v₀."""
    base, precision, score = evidence
    current = -math.inf
    for turn in range(_WALK_STEPS + 1):  # turn 0 evaluates the starting point
        # Steps of many lengths suit both a flat tail and a variance that prior and data pin between them.
        cell[0] = variance * math.exp(4 * rng.random() ** 2 * rng.standard_normal()) if turn else variance
        if bounds[0] < cell[0] < bounds[1]:
            target = apply_law(prior.log_density, cell, 1, 1.0, log_scales)
            target += log_gain(cell[0] - base, precision, score)
            if turn == 0 or elementary.accept(rng, target - current):
                variance, current = cell[0], target
    return variance


@kernel
def _thin_tailed(prior: Prior, state: State, cell: np.ndarray) -> bool:
    far = map_one(prior.quantiles, -8.0, state.log_scales, cell)
    return far < 3 * map_one(prior.quantiles, -4.0, state.log_scales, cell)


@kernel
def refresh_sticky(
    data: Data,
    prior: Prior,
    state: State,
    system: System,
    scratch: Scratch,
    sticky: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Walk a few chosen variances with every coefficient integrated out. It starts from what a scan leaves.

    A heavy tail lifts whatever matters into the slots, so only a thin one gains by it.
    """
    if not _thin_tailed(prior, state, scratch.small[0]):
        return
    count, rank, noise = len(sticky), len(state.gram), math.exp(2 * state.log_scales[NOISE])
    cross, links, scores = scratch.cross, scratch.wide, scratch.small[1]  # links[a, b] is x_aᵀM⁻¹x_b
    for a, j in enumerate(sticky):
        linalg.set_scaled(scratch.vectors[a], 1.0, data.columns[j], rank)
    whiten(system, scratch.vectors, count, False)
    for a, j in enumerate(sticky):
        scores[a] = cross[0, j]
        for b in range(a, count):
            links[a, b] = linalg.dot(scratch.vectors[a], scratch.vectors[b], rank)
            for row in range(1, state.used[0] + 1):
                links[a, b] -= cross[row, j] * cross[row, sticky[b]]
    for a, j in enumerate(sticky):
        old, most = state.variances[j], _LOUDEST * noise / data.norms[j]
        if old >= most:
            continue
        evidence = old, links[a, a], scores[a]
        new = walk_variance(prior, state.log_scales, old, (0.0, most), evidence, scratch.small[0], rng)
        state.variances[j], change = new, (new - old) / (1 + (new - old) * links[a, a])
        for b in range(a + 1, count):
            scores[b] -= change * links[a, b] * scores[a]
            for c in range(b, count):
                links[b, c] -= change * links[a, b] * links[a, c]


@kernel
def _propose_nearby(
    prior: Prior,
    state: State,
    proposals: np.ndarray,
    bars: np.ndarray,
    cell: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Steps on log v within the prior's tail, which a thin-tailed prior never proposes by itself."""
    least = map_one(prior.quantiles, _RARE, state.log_scales, cell)
    for j, variance in enumerate(state.variances):
        proposals[j], bars[j] = variance, 0.0
        moved = variance * math.exp(rng.random() * rng.standard_normal()) if variance > least else 0.0
        if moved > least:
            proposals[j] = cell[0] = moved
            bars[j] = -2 * apply_law(prior.log_density, cell, 1, 1.0, state.log_scales)
            cell[0] = variance
            bars[j] += 2 * apply_law(prior.log_density, cell, 1, 1.0, state.log_scales)


@kernel
def refresh_given_residual(
    data: Data, prior: Prior, state: State, scratch: Scratch, least: float, rng: np.random.Generator
) -> None:
    """Propose every variance from the prior, with its coefficient, given the other coefficients; O(r) each.

    A step between two variances below `least` is skipped. It starts from the coefficients and residual that
    coefficients.complete leaves in the scratch space.
    """
    size, rank, noise = len(state.variances), len(state.gram), math.exp(2 * state.log_scales[NOISE])
    wide, variances, residual = scratch.wide, state.variances, scratch.vectors[1]
    coefficients, proposals, bars, normals, levels = wide[0], wide[1], wide[2], wide[3], wide[4]
    columns, norms = even_out(data.hidden, data, scratch.vectors[1:])
    cell = scratch.small[0]
    if _thin_tailed(prior, state, cell) and rng.random() < _WALKING:
        _propose_nearby(prior, state, proposals, bars, cell, rng)
    else:
        draw_variances(prior, state.log_scales, proposals, size, elementary.new_seed(rng))
        linalg.fill(bars, 0.0, size)
    for j in range(size):
        normals[j], levels[j] = max(variances[j], proposals[j]), least
    count = linalg.list_above(scratch.listed, normals, levels, size)
    # The random numbers are drawn first, in loops that vectorise.
    bar_seed, normal_seed = elementary.new_seed(rng), elementary.new_seed(rng)
    for place in range(count):
        levels[place] = 2 * elementary.log(elementary.uniform_at(bar_seed, place))
    for place in range(count):
        normals[place] = elementary.normal_at(normal_seed, place)
    for place, j in enumerate(scratch.listed[:count]):
        old, new = 1 / (noise + variances[j] * norms[j]), 1 / (noise + proposals[j] * norms[j])
        bar, after = bars[j] + levels[place] + elementary.log(old / new), proposals[j] * new
        overlap = linalg.dot(columns[j], residual, rank) + norms[j] * coefficients[j]
        if (after - variances[j] * old) * overlap**2 > noise * bar:
            variances[j] = proposals[j]
            drawn = after * overlap + math.sqrt(noise * after) * normals[place]
            linalg.add_scaled(residual, coefficients[j] - drawn, columns[j], rank)
