"""The order of the moves."""

from typing import Any

import numpy as np

from thinslab.engine import coefficients, elementary, linalg
from thinslab.engine.collapsed import factorise, noise_and_stretch
from thinslab.engine.compiling import entry_point
from thinslab.engine.moves.jump import jump
from thinslab.engine.moves.refresh import refresh_given_residual
from thinslab.engine.moves.rows import reduce_hidden, refresh_rows, settle_rows
from thinslab.engine.moves.scales import move_scales
from thinslab.engine.moves.slots import MEAN, scan_slots
from thinslab.engine.partition import forget_background, split_softly, split_with_hidden
from thinslab.engine.state import Data, Modes, Output, Prior, Scratch, State, System
from thinslab.engine.tuning import adapt

_SOFT_RANGE = 4.0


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
    while kept < len(output.seeds) and state.used[0] <= tuning.room and not tuning.stop:
        labelled = True
        if prior.continuous:
            # No one threshold suits every posterior, and steps under different ones complement each other.
            tuning.soft = tuning.soft_least * _SOFT_RANGE ** rng.random()
            forget_background(state)
            labelled = split_softly(data, state, scratch, tuning.soft, rng)
        if len(modes.members) and (tuning.adapting or tuning.sweeps % tuning.jump_every == 0):
            moved = jump(data, prior, state, candidate, system, scratch, modes, tuning, rng)
            if moved and prior.continuous:
                labelled = split_softly(data, state, scratch, tuning.soft, rng)
        if labelled:
            move_scales(data, prior, state, system, scratch, tuning, schedule, steps, rng)
        settle_rows(data.hidden, data, state, system, scratch, rng)

        scanning = tuning.adapting or tuning.sweeps % tuning.scan_every == 0
        if scanning and prior.continuous:
            labelled = split_with_hidden(data, prior, state, scratch, tuning.hard, rng)
        noise, stretch = noise_and_stretch(state)
        factorise(data, state.gram, system, noise, stretch)
        if scanning:
            rate = tuning.empty_slots if labelled else 0.0
            scan_slots(data, prior, state, system, scratch, tuning, rate, sums, rng)
            tuning.scans += 1
        if tuning.adapting:
            adapt(prior, state, scratch, tuning)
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
            if not scanning:
                linalg.add_scaled(sums[MEAN], 1.0, scratch.wide[0], len(state.variances))
            refresh_given_residual(data, prior, state, scratch, rng)
    return kept
