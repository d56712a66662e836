"""Birth, death and relocation, as one Gibbs step on each of a few slots.

The actives, and a Poisson number of empty slots, are visited in random order. A slot gives up its predictor,
then takes any vacant predictor, or none, in proportion to the posterior. The chances are added up as they
are computed, which estimates inclusion probabilities far better than counting draws.
"""

import math
from typing import Any

import numpy as np

from thinslab.engine import elementary, linalg, products
from thinslab.engine.collapsed import extend_basis, fit_actives, noise_and_stretch, whiten
from thinslab.engine.compiling import kernel
from thinslab.engine.moves.refresh import walk_variance
from thinslab.engine.moves.scales import slab_excess
from thinslab.engine.partition import map_one
from thinslab.engine.state import EMPTY, Data, Prior, Scratch, State, System

INCLUSION, MEAN = 0, 1  # rows of the running sums
PRECISIONS, _VACANT, _WEIGHTS, _SPARE = range(4)  # rows of scratch.wide
_BLOCK = 64  # weights that are summed at a time in the search for the chosen one


@kernel
def _score_predictors(data: Data, system: System, scratch: Scratch, count: int) -> None:
    """Fill scratch.cross, whose first row is every Q_j, and the precisions S_j, in one pass over the design."""
    rank, size = data.rows.shape
    precisions = scratch.wide[PRECISIONS]
    if len(system.root.work):
        products.squared_lengths(precisions, system.root.lower, data.rows, scratch.vectors)
    else:
        linalg.fill(precisions, 0.0, size)
    for row in range(count + 1):
        linalg.set_scaled(scratch.vectors[row], 1.0, system.basis[row], rank)
    whiten(system, scratch.vectors, count + 1, True)
    products.multiply(scratch.cross, scratch.vectors, count + 1, data.rows, precisions, system.inverse_sd)
    for row in range(1, count + 1):
        linalg.add_squares(precisions, -1.0, scratch.cross[row], size)


@kernel
def _reflect(matrix: np.ndarray, mirror: np.ndarray, count: int, size: int, spare: np.ndarray) -> None:
    """Apply I − m mᵀ to rows 1 … count."""
    products.combine_rows(spare, mirror, matrix[1:], count, size)
    for row in range(count):
        linalg.add_scaled(matrix[row + 1], -mirror[row], spare, size)


@kernel
def _release(state: State, system: System, scratch: Scratch, slot: int, count: int, width: int) -> None:
    """Take a slot's predictor out of the model.

    A reflection of the basis gathers the slot's own coordinate into the last row, which is then dropped.
    Unlike a downdate, this only ever adds to a precision.
    """
    basis, cross, mirror = system.basis, scratch.cross, scratch.small[1]
    rank, size = len(system.whitened), len(state.variances)
    for row in range(count):
        mirror[row] = basis[row + 1, rank + slot]
    mirror[count - 1] += math.copysign(math.sqrt(linalg.dot(mirror, mirror, count)), mirror[count - 1])
    linalg.scale(mirror, math.sqrt(2 / linalg.dot(mirror, mirror, count)), count)
    _reflect(basis, mirror, count, width, scratch.wide[_SPARE])
    _reflect(cross, mirror, count, size, scratch.wide[_SPARE])
    explained = linalg.dot(basis[count], system.whitened, rank)
    linalg.add_scaled(basis[0], explained, basis[count], width)
    linalg.add_scaled(cross[0], explained, cross[count], size)
    linalg.add_squares(scratch.wide[PRECISIONS], 1.0, cross[count], size)


@kernel
def _occupy(
    data: Data,
    state: State,
    system: System,
    scratch: Scratch,
    slot: int,
    row: int,
    width: int,
    returning: bool,
) -> None:
    """Put a slot's predictor into the model. One that is `returning` needs no pass over the design."""
    basis, cross, overlaps = system.basis, scratch.cross, scratch.small[1]
    rank, size = data.rows.shape
    column = data.columns[state.members[slot]]
    linalg.set_scaled(scratch.vectors[0], 1.0, basis[row], rank)
    linalg.fill(basis[row], 0.0, width)
    linalg.set_scaled(basis[row], math.sqrt(state.excess[slot]), column, rank)
    basis[row, rank + slot] = 1.0
    whiten(system, basis[row:], 1, False)
    extend_basis(basis, row, width, overlaps)
    former = scratch.vectors[0]
    if returning and linalg.dot(former, former, rank) > 1e-6:
        linalg.scale(
            cross[row], linalg.dot(former, basis[row], rank) / linalg.dot(former, former, rank), size
        )
    else:
        linalg.set_scaled(scratch.vectors[0], 1.0, basis[row], rank)
        whiten(system, scratch.vectors, 1, True)
        products.combine_rows(cross[row], scratch.vectors[0], data.rows, rank, size)
    linalg.add_scaled(cross[0], -overlaps[0], cross[row], size)
    linalg.add_squares(scratch.wide[PRECISIONS], -1.0, cross[row], size)


@kernel
def _choose(
    background: np.ndarray, scratch: Scratch, variance: float, log_odds: float, sums: np.ndarray, level: float
) -> int:
    """The predictor that takes `variance`, or EMPTY; `log_odds` are the prior's for one against none."""
    size, scores = len(background), scratch.cross[0]
    precisions, vacant = scratch.wide[PRECISIONS], scratch.wide[_VACANT]
    weights, roots = scratch.wide[_WEIGHTS], scratch.wide[_SPARE]
    highest = 0
    for j in range(size):
        excess = variance - background[j]
        roots[j] = vacant[j] / math.sqrt(1 + excess * abs(precisions[j]))
        weights[j] = 0.5 * excess * (scores[j] * roots[j]) ** 2
    for j in range(size):
        highest = max(highest, elementary.bits(weights[j]))
    peak = max(elementary.from_bits(highest), -log_odds)
    total = math.exp(-log_odds - peak)
    for j in range(size):
        weights[j] = roots[j] * elementary.exp(weights[j] - peak)
        total += weights[j]
    linalg.add_scaled(sums[INCLUSION], 1 / total, weights, size)

    remaining = level * total
    for start in range(0, size, _BLOCK):
        stop = min(start + _BLOCK, size)
        block = linalg.add_up(weights[start:stop])
        if remaining >= block:
            remaining -= block
            continue
        for j in range(start, stop):
            remaining -= weights[j]
            if remaining < 0:
                return j
    return EMPTY


@kernel
def _open_slots(state: State, order: np.ndarray, rate: float, rng: np.random.Generator) -> int:
    """Add the empty slots and shuffle; return how many slots there are."""
    slots, waited = state.used[0], rng.standard_exponential()
    while waited < rate and slots < len(state.members):
        state.members[slots] = EMPTY
        slots, waited = slots + 1, waited + rng.standard_exponential()
    for slot in range(slots):
        other = elementary.pick(rng, slot + 1)
        order[slot] = order[other]
        order[other] = slot
    return slots


@kernel
def _close_slots(state: State, slots: int) -> None:
    count = 0
    for slot in range(slots):
        if state.members[slot] != EMPTY:
            state.members[count], state.excess[count] = state.members[slot], state.excess[slot]
            count += 1
    state.used[0] = count


@kernel
def _add_means(
    prior: Prior, state: State, system: System, scores: np.ndarray, slots: int, means: np.ndarray
) -> None:
    """E[β | v]. Summing over the slots' chances instead would add a noise that a precise fit cannot hide."""
    spike, rank = 0.0 if prior.continuous else noise_and_stretch(state)[1], len(system.whitened)
    for j in range(len(means)):
        means[j] += (spike + state.background[j]) * scores[j]
    for slot in range(slots):
        if state.members[slot] != EMPTY:
            means[state.members[slot]] -= math.sqrt(state.excess[slot]) * system.basis[0, rank + slot]


@kernel
def scan_slots(
    data: Data,
    prior: Prior,
    state: State,
    system: System,
    scratch: Scratch,
    tuning: Any,
    rate: float,
    sums: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Visit every slot once; `rate` is the mean number of empty ones. The background must be factorised."""
    rank, size = data.rows.shape
    count, cell, vacant = state.used[0], scratch.small[0], scratch.wide[_VACANT]
    slots = _open_slots(state, scratch.listed, rate, rng)
    fit_actives(data, state, system, slots, scratch.small[1])
    _score_predictors(data, system, scratch, count)
    linalg.fill(vacant, 1.0, size)
    for slot in range(count):
        vacant[state.members[slot]] = 0.0
    log_tail = map_one(prior.log_tails, tuning.hard, state.log_scales, cell) if prior.continuous else 0.0

    for slot in scratch.listed[:slots]:
        old = state.members[slot]
        if old != EMPTY:
            _release(state, system, scratch, slot, count, rank + slots)
            vacant[old], count = 1.0, count - 1
        if not prior.continuous:
            variance = slab_excess(prior, state.log_scales)
            log_odds = prior.log_set_prior[count + 1] - prior.log_set_prior[count]
        else:
            log_odds = log_tail - math.log(-math.expm1(log_tail))
            if old == EMPTY:
                variance = map_one(
                    prior.quantiles, log_tail - rng.standard_exponential(), state.log_scales, cell
                )
            else:
                evidence = (state.background[old], abs(scratch.wide[PRECISIONS, old]), scratch.cross[0, old])
                variance = walk_variance(
                    prior,
                    state.log_scales,
                    state.variances[old],
                    (tuning.hard, math.inf),
                    evidence,
                    cell,
                    rng,
                )
                state.variances[old] = state.background[old]
        new = EMPTY
        if log_odds > -math.inf and count < size:
            new = _choose(state.background, scratch, variance, log_odds - math.log(rate), sums, rng.random())
        state.members[slot] = new
        if new != EMPTY:
            state.variances[new], state.excess[slot] = variance, variance - state.background[new]
            vacant[new], count = 0.0, count + 1
            _occupy(data, state, system, scratch, slot, count, rank + slots, new == old)
    _add_means(prior, state, system, scratch.cross[0], slots, sums[MEAN])
    _close_slots(state, slots)
