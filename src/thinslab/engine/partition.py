"""Splitting continuous variances into a background and a few actives, and calling their law."""

import math

import numpy as np

from thinslab.engine import elementary, linalg, products
from thinslab.engine.compiling import formula, kernel
from thinslab.engine.foreign import call_on_array
from thinslab.engine.model import BULK, NOISE, SLAB
from thinslab.engine.state import Data, Prior, Scratch, State

MOST_ACTIVE = 96  # beyond this a split is abandoned for the sweep, and all variances are background
_MOST_REMOVED = 1e7  # in noise variances; subtracting more would leave rounding errors that rival the noise


@formula
def apply_law(address: int, values: np.ndarray, count: int, stretch: float, log_scales: np.ndarray) -> float:
    return call_on_array(
        address, values, count, (stretch, math.exp(log_scales[BULK]), math.exp(log_scales[SLAB]))
    )


@kernel
def map_one(address: int, value: float, log_scales: np.ndarray, cell: np.ndarray) -> float:
    """A law's quantile or log tail at one value."""
    cell[0] = value
    apply_law(address, cell, 1, 1.0, log_scales)
    return cell[0]


@kernel
def draw_variances(prior: Prior, log_scales: np.ndarray, out: np.ndarray, size: int, seed: int) -> None:
    for j in range(size):
        out[j] = elementary.log(elementary.uniform_at(seed, j))
    apply_law(prior.quantiles, out, size, 1.0, log_scales)


@kernel
def forget_background(state: State) -> None:
    """Start again from an empty background, which clears the rounding errors of its updates."""
    linalg.fill(state.background, 0.0, len(state.background))
    linalg.fill(state.gram.reshape(-1), 0.0, state.gram.size)


@formula
def unbounded(variance: float, ceiling: float) -> float:
    """What labels go by. A small variance right under the slab's would block every step on the scales."""
    return variance / max(1 - variance / ceiling, 1e-300)


@kernel
def split(state: State, scratch: Scratch, threshold: float, soft: bool, seed: int) -> bool:
    """List the actives, and put the background that this implies in scratch.wide[0]. False if too many.

    A hard split takes v > threshold. A soft one takes each with probability 1 − exp(−unbounded(v) / threshold).
    """
    wanted, size = scratch.wide[0], len(state.variances)
    ceiling = math.exp(2 * state.log_scales[SLAB]) if soft else math.inf
    for j in range(size):
        bar = -threshold * elementary.log(elementary.uniform_at(seed, j)) if soft else threshold
        wanted[j] = 0.0 if unbounded(state.variances[j], ceiling) > bar else state.variances[j]
    count = linalg.list_above(scratch.listed, state.variances, wanted, size)
    if count > MOST_ACTIVE:
        linalg.set_scaled(wanted, 1.0, state.variances, size)
    state.used[0] = count if count <= MOST_ACTIVE else 0
    for slot, j in enumerate(scratch.listed[: state.used[0]]):
        state.members[slot], state.excess[slot] = j, state.variances[j]
    return count <= MOST_ACTIVE


@kernel
def set_background(data: Data, state: State, scratch: Scratch) -> None:
    """Make scratch.wide[0] the background, touching the Gram matrix only for variances that change."""
    wanted, size, rank = scratch.wide[0], len(state.variances), len(state.gram)
    removed = 0.0
    for j in scratch.listed[: linalg.list_above(scratch.listed, state.background, wanted, size)]:
        removed += state.background[j] * data.norms[j]
    if removed > _MOST_REMOVED * math.exp(2 * state.log_scales[NOISE]):
        forget_background(state)
    for sign, larger, smaller in ((1.0, wanted, state.background), (-1.0, state.background, wanted)):
        count = linalg.list_above(scratch.listed, larger, smaller, size)
        for first in range(0, count, products.TILE):
            tile = scratch.listed[first : min(first + products.TILE, count)]
            for place, j in enumerate(tile):
                linalg.set_scaled(
                    scratch.vectors[place], math.sqrt(larger[j] - smaller[j]), data.columns[j], rank
                )
            products.add_outer_products(state.gram, sign, scratch.vectors, len(tile))
    linalg.set_scaled(state.background, 1.0, wanted, size)


@kernel
def split_softly(
    data: Data, state: State, scratch: Scratch, threshold: float, rng: np.random.Generator
) -> bool:
    labelled = split(state, scratch, threshold, True, elementary.new_seed(rng))
    set_background(data, state, scratch)
    return labelled


@kernel
def split_with_hidden(
    data: Data, prior: Prior, state: State, scratch: Scratch, threshold: float, rng: np.random.Generator
) -> bool:
    """Split at the threshold. Each active draws the variance it would return to, from the prior below it."""
    labelled = split(state, scratch, threshold, False, 0)
    cell = scratch.small[0]
    below = -math.expm1(map_one(prior.log_tails, threshold, state.log_scales, cell))
    for slot in range(state.used[0]):
        hidden = min(
            map_one(prior.quantiles, math.log1p(-below * rng.random()), state.log_scales, cell), threshold
        )
        scratch.wide[0, state.members[slot]] = hidden
        state.excess[slot] -= hidden
    set_background(data, state, scratch)
    return labelled
