"""The order of the moves."""

import math
from typing import Any

import numpy as np

from thinslab.engine import coefficients, elementary
from thinslab.engine.collapsed import factorise
from thinslab.engine.compiling import entry_point, kernel
from thinslab.engine.moves.jump import jump
from thinslab.engine.moves.refresh import refresh_given_residual, refresh_sticky
from thinslab.engine.moves.rows import reduce_hidden, refresh_rows, settle_rows
from thinslab.engine.moves.scales import move_scales
from thinslab.engine.moves.slots import scan_slots
from thinslab.engine.partition import forget_background, split_softly, split_with_hidden
from thinslab.engine.state import Data, Modes, Output, Prior, Scratch, State, System
from thinslab.engine.tuning import adapt

_SOFT_RANGE = 4.0
_WHOLE_EVERY = 4  # faint variances are most of the work and hardly matter, so they sit out the other sweeps


@kernel
def _move_in_rounds(
    data: Data,
    prior: Prior,
    state: State,
    system: System,
    scratch: Scratch,
    tuning: Any,
    rounds: np.ndarray,
    steps: np.ndarray,
    rng: np.random.Generator,
) -> None:
    likelihood = math.nan
    for directions in rounds:
        # No one threshold suits every posterior, and steps under different ones complement each other.
        soft = tuning.soft_least * _SOFT_RANGE ** rng.random()
        if not prior.continuous or split_softly(data, state, scratch, soft, rng):
            likelihood = move_scales(
                data, prior, state, system, scratch, soft, tuning.adapting, directions, steps, likelihood, rng
            )
    settle_rows(data.hidden, data, state, system, scratch, rng)


@entry_point
def run_sweeps(
    data: Data,
    prior: Prior,
    state: State,
    candidate: State,
    system: System,
    scratch: Scratch,
    modes: Modes,
    tuning: Any,
    schedule: np.ndarray,
    steps: np.ndarray,
    sums: np.ndarray,
    output: Output,
    rng: np.random.Generator,
) -> int:
    """Sweep until `output` is full, the slots might run out, or `tuning.stop` is set; return the draws kept."""
    kept = 0
    if tuning.sweeps == 0:
        reduce_hidden(data.hidden, data, state)
    while kept < len(output.seeds) and not tuning.stop:
        if state.used[0] > tuning.room or output.starts[kept] + len(state.members) > len(output.members):
            break
        if len(modes.members) and (tuning.adapting or tuning.sweeps % tuning.jump_every == 0):
            if prior.continuous:
                split_softly(data, state, scratch, tuning.soft_least, rng)
            jump(data, prior, state, candidate, system, scratch, modes, tuning, rng)
        # Scales and variances hold each other back, so they take two turns each.
        late = len(schedule) // 2 if prior.continuous and not tuning.adapting else 0
        _move_in_rounds(data, prior, state, system, scratch, tuning, schedule[late:], steps, rng)

        labelled = not prior.continuous or split_with_hidden(data, prior, state, scratch, tuning.hard, rng)
        factorise(data, state, system)
        scan_slots(data, prior, state, system, scratch, tuning, tuning.empty_slots * labelled, sums, rng)
        if tuning.adapting:
            adapt(prior, state, scratch, tuning)
        if late:
            refresh_sticky(data, prior, state, system, scratch, tuning.sticky[: tuning.sticky_count], rng)
            _move_in_rounds(data, prior, state, system, scratch, tuning, schedule[:late], steps, rng)
            factorise(data, state, system)
        refresh_rows(data.hidden, data, state, system, scratch, tuning.row_scans, rng)
        tuning.sweeps += 1

        seed, keeping = elementary.new_seed(rng), tuning.sweeps % tuning.thin == 0
        if keeping or prior.continuous:
            coefficients.draw_dual(data, state, system, scratch, seed, rng)
        if keeping:
            coefficients.keep(data, state, scratch, seed, output, kept)
            kept += 1
        if prior.continuous:
            coefficients.complete(data, state, scratch)
            whole = tuning.sweeps % _WHOLE_EVERY == 0
            refresh_given_residual(data, prior, state, scratch, 0.0 if whole else tuning.faint, rng)
            if whole:
                forget_background(state)
    return kept
