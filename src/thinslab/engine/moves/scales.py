"""Metropolis steps on the noise, bulk and slab scales, with the coefficients integrated out.

The background variances move with the bulk scale and the active ones with the slab scale. Noise and bulk
explain the same scatter, so there are also steps on their total and on its split. Binary rows fix the
ratio of bulk to slab better than either, so there the two also step together, as the signal.
"""

import math

import numpy as np

from thinslab.engine import elementary, linalg
from thinslab.engine.collapsed import log_likelihood
from thinslab.engine.compiling import formula, kernel
from thinslab.engine.model import BULK, NOISE, SLAB
from thinslab.engine.partition import apply_law, unbounded
from thinslab.engine.state import (
    ALONG_BULK,
    ALONG_NOISE,
    ALONG_SIGNAL,
    ALONG_SLAB,
    ALONG_SPLIT,
    ALONG_TOTAL,
    EMPTY,
    Data,
    Prior,
    Scratch,
    State,
    System,
)

# A position holds the three log scales, then the log factors by which background and active SDs have grown.
_BACKGROUND, _ACTIVE, _POSITION = 3, 4, 5
_TARGET_ACCEPTANCE = 0.5


@kernel
def log_scale_prior(prior: Prior, log_scales: np.ndarray) -> float:
    """The log density of the learnt log scales; see model.Scale."""
    if prior.slab_is_whole and log_scales[BULK] >= log_scales[SLAB]:
        return -math.inf
    total = 0.0
    for which in range(3):
        _, low, high, power, upper, lower, fade, cauchy = prior.scales[which]
        if low < high:
            x = math.exp(log_scales[which])
            if not (low < x < high and abs(log_scales[which]) < 100):
                return -math.inf
            total += power * log_scales[which] - (x / upper) ** 2 - (lower / x) ** 2
            if fade != 0:
                total += fade * math.log1p(-x / high)
            if cauchy < math.inf:
                total -= math.log1p((x / cauchy) ** 2)
    return total


@formula
def slab_excess(prior: Prior, log_scales: np.ndarray) -> float:
    """An active's variance above the spike, under a prior that is not continuous."""
    return math.exp(2 * log_scales[SLAB]) - (math.exp(2 * log_scales[BULK]) if prior.slab_is_whole else 0.0)


@kernel
def _step(position: np.ndarray, direction: int, size: float, reach: float) -> None:
    """Move by `size`. `reach` is the mean variance that the background adds to a row, per bulk²."""
    noise = size if direction in (ALONG_NOISE, ALONG_TOTAL) else 0.0
    bulk = size if direction in (ALONG_BULK, ALONG_TOTAL, ALONG_SIGNAL) else 0.0
    if direction == ALONG_SPLIT:
        odds = reach * math.exp(2 * (position[BULK] - position[NOISE]))
        noise = 0.5 * math.log((1 + odds) / (1 + odds * math.exp(2 * size)))
        bulk = noise + size
    position[NOISE] += noise
    position[BULK] += bulk
    position[_BACKGROUND] += bulk
    position[SLAB] += size if direction >= ALONG_SIGNAL else 0.0
    position[_ACTIVE] += size if direction in (ALONG_SIGNAL, ALONG_SLAB) else 0.0


@kernel
def _log_variance_prior(
    prior: Prior, state: State, position: np.ndarray, small: np.ndarray, small_sum: float, threshold: float
) -> float:
    """The density of the stretched variances, and the chance that they would be labelled as they are."""
    background, active = math.exp(2 * position[_BACKGROUND]), math.exp(2 * position[_ACTIVE])
    total = apply_law(prior.log_density, state.excess, state.used[0], active, position)
    ceiling, small_sum = math.exp(2 * position[SLAB]), background * small_sum
    if not prior.scale_family:
        total += apply_law(prior.log_density, small, len(small), background, position)
        small_sum = 0.0
        for j in range(len(small)):
            small_sum += unbounded(background * small[j], ceiling)
    chance = 1.0
    for slot in range(state.used[0]):
        chance *= 1 - elementary.exp(-unbounded(active * state.excess[slot], ceiling) / threshold)
    return total + math.log(chance) - small_sum / threshold


@kernel
def move_scales(
    data: Data,
    prior: Prior,
    state: State,
    system: System,
    scratch: Scratch,
    threshold: float,
    adapting: bool,
    directions: np.ndarray,
    steps: np.ndarray,
    likelihood: float,
    rng: np.random.Generator,
) -> float:
    """One step along each of the directions. Continuous variances must have been split softly, at `threshold`.

    It takes the state's log-likelihood, or NaN if that is not known, and returns the new state's.
    """
    rank, small, small_count, small_sum, reach = len(data.eigenvalues), scratch.wide[0], 0, 0.0, 0.0
    for i in range(rank):
        reach += (state.gram[i, i] if prior.continuous else data.eigenvalues[i]) / (rank + data.null_count)
    if prior.continuous:
        reach *= math.exp(-2 * state.log_scales[BULK])
        small_sum = linalg.add_up(state.background)
        for j in range(0 if prior.scale_family else len(state.background)):
            small[small_count] = state.background[j]
            small_count += state.background[j] > 0
    else:
        linalg.fill(state.excess, 1.0, state.used[0])

    position, proposal, current = scratch.small[0], scratch.small[1], -math.inf
    linalg.fill(position, 0.0, _POSITION)
    linalg.set_scaled(position, 1.0, state.log_scales, len(state.log_scales))
    for turn in range(-1, len(directions)):  # turn −1 evaluates the starting point
        linalg.set_scaled(proposal, 1.0, position, _POSITION)
        direction = directions[turn] if turn >= 0 else ALONG_NOISE
        if direction == EMPTY:
            continue
        if turn >= 0:
            # Steps of nearly one length mix faster than normal ones, which are often too short to matter.
            size = abs(1 + 0.35 * rng.standard_normal())
            _step(proposal, direction, steps[direction] * size, reach)
        target = log_scale_prior(prior, proposal)
        if prior.continuous and target > -math.inf:
            target += _log_variance_prior(prior, state, proposal, small[:small_count], small_sum, threshold)
        proposed = likelihood
        if target > -math.inf and (turn >= 0 or math.isnan(likelihood)):
            bulk = math.exp(2 * proposal[_BACKGROUND if prior.continuous else BULK])
            active = math.exp(2 * proposal[_ACTIVE]) if prior.continuous else slab_excess(prior, proposal)
            noise = math.exp(2 * proposal[NOISE])
            proposed = log_likelihood(data, state, system, noise, bulk, active, scratch.small[2])
        target += proposed
        accepted = turn < 0 or elementary.accept(rng, target - current)
        if accepted:
            position, proposal, current, likelihood = proposal, position, target, proposed
        else:  # a guided walk: keep going until refused, then turn round
            steps[direction] = -steps[direction]
        if turn >= 0 and adapting:
            length = abs(steps[direction]) * math.exp(0.12 * (accepted - _TARGET_ACCEPTANCE))
            steps[direction] = math.copysign(min(length, 3.0), steps[direction])

    linalg.set_scaled(state.log_scales, 1.0, position, len(state.log_scales))
    if prior.continuous:
        background = math.exp(2 * position[_BACKGROUND])
        linalg.scale(state.gram.reshape(-1), background, state.gram.size)
        linalg.scale(state.background, background, len(state.background))
        linalg.scale(state.excess, math.exp(2 * position[_ACTIVE]), state.used[0])
        linalg.set_scaled(state.variances, 1.0, state.background, len(state.background))
        for slot in range(state.used[0]):
            state.variances[state.members[slot]] = state.excess[slot]
    else:
        linalg.fill(state.excess, slab_excess(prior, state.log_scales), state.used[0])
    return likelihood
