"""An independence proposal that carries a chain between modes that no single change connects.

A mode is a set of predictors with typical scales. The proposal picks a mode, draws scales around it, makes
its members active, and leaves the other variances to chance. The ratio uses the density of the whole
mixture, so a jump is exact from any state.
"""

import math
from typing import Any

import numpy as np

from thinslab.engine import elementary, linalg
from thinslab.engine.collapsed import log_likelihood, noise_and_stretch
from thinslab.engine.compiling import kernel
from thinslab.engine.moves.scales import log_scale_prior, slab_excess
from thinslab.engine.partition import draw_variances, forget_background, map_one, split_softly
from thinslab.engine.state import EMPTY, Data, Modes, Prior, Scratch, State, System

_EXTRAS = 0.4  # actives expected beyond a mode's members, when the prior is not continuous


@kernel
def _is_active(state: State, predictor: int) -> bool:
    found = False
    for slot in range(state.used[0]):
        found |= state.members[slot] == predictor
    return found


@kernel
def _log_proposal(prior: Prior, state: State, modes: Modes, cell: np.ndarray) -> float:
    """The mixture's log density, less the log prior of the variances, up to a constant."""
    extra_odds = math.log(_EXTRAS / (len(state.variances) + 1 - _EXTRAS))
    mixture = -math.inf
    for mode in range(len(modes.members)):
        total = 0.0
        for which in range(3):
            spread = modes.spreads[mode, which]
            if spread > 0:
                distance = abs(state.log_scales[which] - modes.centres[mode, which]) / spread
                total -= distance + math.log(spread * (1 + math.exp(-distance)) ** 2)
        for place, member in enumerate(modes.members[mode]):
            if member == EMPTY:
                break
            floor = modes.floors[mode, place]
            if not (state.variances[member] >= floor if prior.continuous else _is_active(state, member)):
                total = -math.inf
                break
            total -= (
                map_one(prior.log_tails, floor, state.log_scales, cell) if prior.continuous else extra_odds
            )
        if total > -math.inf:
            mixture = max(mixture, total) + math.log1p(math.exp(-abs(mixture - total)))
    if prior.continuous:
        return mixture
    return mixture + state.used[0] * extra_odds - prior.log_set_prior[state.used[0]]


@kernel
def _propose(prior: Prior, state: State, modes: Modes, cell: np.ndarray, rng: np.random.Generator) -> bool:
    """Draw into `state`; false if the draw lies outside the prior."""
    mode, size = elementary.pick(rng, len(modes.members)), len(state.variances)
    for which in range(3):
        logistic = math.log(rng.standard_exponential() / rng.standard_exponential())
        state.log_scales[which] = modes.centres[mode, which] + modes.spreads[mode, which] * logistic
    if log_scale_prior(prior, state.log_scales) == -math.inf:
        return False
    if prior.continuous:
        draw_variances(prior, state.log_scales, state.variances, size, elementary.new_seed(rng))
    state.used[0] = 0
    for place, member in enumerate(modes.members[mode]):
        if member == EMPTY:
            break
        state.members[place], state.used[0] = member, place + 1
        if prior.continuous:
            log_tail = map_one(prior.log_tails, modes.floors[mode, place], state.log_scales, cell)
            if log_tail == -math.inf:
                return False
            level = log_tail - rng.standard_exponential()
            state.variances[member] = map_one(prior.quantiles, level, state.log_scales, cell)
    if prior.continuous:
        return True
    extra = elementary.failures(rng, _EXTRAS / (size + 1))
    while extra < size and state.used[0] < len(state.members):
        if not _is_active(state, extra):
            state.members[state.used[0]] = extra
            state.used[0] += 1
        extra += 1 + elementary.failures(rng, _EXTRAS / (size + 1))
    linalg.fill(state.excess, slab_excess(prior, state.log_scales), state.used[0])
    return True


@kernel
def _log_weight(
    data: Data, prior: Prior, state: State, system: System, scratch: Scratch, modes: Modes
) -> float:
    noise, stretch = noise_and_stretch(state)
    likelihood = log_likelihood(data, state, system, noise, stretch, 1.0, scratch.small[1])
    return (
        likelihood
        + log_scale_prior(prior, state.log_scales)
        - _log_proposal(prior, state, modes, scratch.small[0])
    )


@kernel
def jump(
    data: Data,
    prior: Prior,
    state: State,
    candidate: State,
    system: System,
    scratch: Scratch,
    modes: Modes,
    tuning: Any,
    rng: np.random.Generator,
) -> None:
    """Try a few jumps. Continuous variances must have been split softly."""
    current = _log_weight(data, prior, state, system, scratch, modes)
    for _ in range(tuning.jumps):
        if not _propose(prior, candidate, modes, scratch.small[0], rng):
            continue
        if prior.continuous:
            forget_background(candidate)
            split_softly(data, candidate, scratch, tuning.soft_least, rng)
        weight = _log_weight(data, prior, candidate, system, scratch, modes)
        if elementary.accept(rng, weight - current):
            current = weight
            _copy(state, candidate)


@kernel
def _copy(target: State, source: State) -> None:
    target.used[0] = source.used[0]
    for slot in range(source.used[0]):
        target.members[slot], target.excess[slot] = source.members[slot], source.excess[slot]
    linalg.set_scaled(target.log_scales, 1.0, source.log_scales, len(source.log_scales))
    if len(source.gram):
        linalg.set_scaled(target.variances, 1.0, source.variances, len(source.variances))
        linalg.set_scaled(target.background, 1.0, source.background, len(source.background))
        linalg.set_scaled(target.gram.reshape(-1), 1.0, source.gram.reshape(-1), source.gram.size)
