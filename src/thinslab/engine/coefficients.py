"""An exact draw of the coefficients given their variances.

The actives' share comes from their own small system. The background's share is √b · z + b · Xᵀw, where z is
a draw from the prior and the *dual* w corrects it to fit the data (Bhattacharya, Chakraborty and Mallick).
"""

import math

import numpy as np

from thinslab.engine import elementary, linalg, products
from thinslab.engine.collapsed import fit_actives, noise_and_stretch, whiten
from thinslab.engine.compiling import kernel
from thinslab.engine.observed import Rows
from thinslab.engine.state import Data, Output, Scratch, State, System

_EFFECTS = 2  # the row of scratch.small that holds the actives' share


@kernel
def draw_dual(
    data: Data, state: State, system: System, scratch: Scratch, seed: int, rng: np.random.Generator
) -> None:
    """For the factorised background, leave √b · z in wide[0], w in vectors[0] and y − Xβ in vectors[1]."""
    rank, size = data.rows.shape
    count, effects = state.used[0], scratch.small[_EFFECTS]
    fit_actives(data, state, system, count, scratch.small[1])
    linalg.set_scaled(effects, -1.0, system.basis[0][rank:], count)
    for row in range(1, count + 1):
        linalg.add_scaled(effects, rng.standard_normal(), system.basis[row][rank:], count)

    noise, stretch = noise_and_stretch(state)
    spike, from_prior = 0.0 if len(state.gram) else stretch, scratch.wide[0]
    for j in range(size):
        from_prior[j] = math.sqrt(spike + state.background[j]) * elementary.normal_at(seed, j)
    dual, residual = scratch.vectors[0], scratch.vectors[1]
    for i in range(rank):
        residual[i] = math.sqrt(noise) * rng.standard_normal()
    _shape_noise(data.hidden, data, residual[:rank])
    for i in range(rank):
        dual[i] = data.response[i] - residual[i] - linalg.dot(data.rows[i], from_prior, size)
    for slot in range(count):
        effects[slot] *= math.sqrt(state.excess[slot])
        linalg.add_scaled(dual, -effects[slot], data.columns[state.members[slot]], rank)
    whiten(system, scratch.vectors, 1, False)
    whiten(system, scratch.vectors, 1, True)
    for i in range(rank):
        residual[i] += noise * (
            linalg.dot(data.noise_shape[i], dual, rank) if len(data.noise_shape) else dual[i]
        )


@kernel
def _shape_noise(rows: Rows | None, data: Data, normals: np.ndarray) -> None:
    if rows is None:
        return
    if len(data.noise_shape):  # N L⁻ᵀ = L, for N = L Lᵀ
        linalg.set_scaled(rows.vectors[0], 1.0, normals, len(normals))
        products.times_triangle(rows.vectors, 1, rows.noise_root.lower, False)
        products.combine_rows(normals, rows.vectors[0], data.noise_shape, len(normals), len(normals))


@kernel
def _keep_rows(rows: Rows | None, output: Output, draw: int) -> None:
    if rows is None:
        return
    for i in range(output.values.shape[1]):
        output.values[draw, i] = rows.values[i]
    for i in range(output.weights.shape[1]):
        output.weights[draw, i] = rows.weights[i]


@kernel
def complete(data: Data, state: State, scratch: Scratch) -> None:
    """After draw_dual under a continuous prior, turn wide[0] into the coefficients themselves."""
    rank, size = data.rows.shape
    coefficients, correction = scratch.wide[0], scratch.wide[1]
    products.combine_rows(correction, scratch.vectors[0], data.rows, rank, size)
    for j in range(size):
        coefficients[j] += state.background[j] * correction[j]
    for slot in range(state.used[0]):
        coefficients[state.members[slot]] += scratch.small[_EFFECTS, slot]


@kernel
def keep(data: Data, state: State, scratch: Scratch, seed: int, output: Output, draw: int) -> None:
    """After draw_dual, store what is needed to rebuild the draw."""
    linalg.set_scaled(output.log_scales[draw], 1.0, state.log_scales, len(state.log_scales))
    linalg.set_scaled(output.duals[draw], 1.0, scratch.vectors[0], output.duals.shape[1])
    for j in range(output.backgrounds.shape[1]):
        output.backgrounds[draw, j] = state.background[j]
    _keep_rows(data.hidden, output, draw)
    start = output.starts[draw]
    output.seeds[draw], output.starts[draw + 1] = seed, start + state.used[0]
    for slot in range(state.used[0]):
        output.members[start + slot] = state.members[slot]
        output.excess[start + slot] = state.excess[slot]
        output.effects[start + slot] = scratch.small[_EFFECTS, slot]
