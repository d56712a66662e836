"""The order of the moves, and what warm-up adapts."""

from typing import Any

import numpy as np

from thinslab.engine import coefficients, elementary
from thinslab.engine.compiling import entry_point, kernel
from thinslab.engine.moves.jump import jump
from thinslab.engine.moves.refresh import refresh_collapsed, refresh_given_residual
from thinslab.engine.moves.rows import reduce_hidden, refresh_rows, settle_rows
from thinslab.engine.moves.scales import move_scales
from thinslab.engine.moves.slots import PRECISIONS, scan_slots
from thinslab.engine.partition import forget_background, split_softly, split_with_hidden
from thinslab.engine.state import Data, Modes, Output, Prior, Scratch, State, System


@kernel
def _steer(threshold: float, wanted: float, variances: np.ndarray, most: float) -> float:
    """Move a threshold towards `wanted`, or upwards while more than `most` variances exceed it."""
    above = 0
    for variance in variances:
        above += variance > threshold
    return threshold * (
        1.3
        if above > most
        else min(max((wanted / threshold) ** 0.25, 0.7 if above < most / 2 else 0.95), 4.0)
    )


@kernel
def _adapt(prior: Prior, state: State, scratch: Scratch, tuning: Any) -> None:
    """Tuning affects only speed. Thresholds follow 1 / S, the variance at which one predictor starts to show."""
    if tuning.empty_slots > 0:
        tuning.empty_slots += 0.1 * (
            tuning.slot_base + tuning.slot_share * state.count[0] - tuning.empty_slots
        )
    if prior.continuous:
        total = 0.0
        for j in range(len(state.variances)):
            total += abs(scratch.wide[PRECISIONS, j])
        visible = len(state.variances) / total
        tuning.low = _steer(tuning.low, tuning.low_level * visible, state.variances, tuning.low_most)
        tuning.soft = _steer(tuning.soft, tuning.soft_level * visible, state.variances, tuning.soft_most)
        tuning.hard = _steer(tuning.hard, tuning.hard_level * visible, state.variances, tuning.hard_most)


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
    while kept < len(output.seeds) and state.count[0] <= tuning.room and not tuning.stop:
        labelled = True
        if prior.continuous:
            forget_background(state)
        for cycle in range(tuning.cycles):
            if prior.continuous:
                labelled = split_softly(data, state, scratch, tuning.soft, rng)
            if cycle == 0 and len(modes.members) and tuning.sweeps % tuning.jump_every == 0:
                moved = jump(data, prior, state, candidate, system, scratch, modes, tuning, rng)
                if moved and prior.continuous:
                    labelled = split_softly(data, state, scratch, tuning.soft, rng)
            if labelled:
                move_scales(data, prior, state, system, scratch, tuning, schedule, steps, rng)
            settle_rows(data.hidden, data, state, system, scratch, rng)
            if prior.continuous:
                refresh_collapsed(data, prior, state, scratch, tuning.low, rng)
        if prior.continuous:
            labelled = split_with_hidden(data, prior, state, scratch, tuning.hard, rng)
        scan_slots(
            data, prior, state, system, scratch, tuning, tuning.empty_slots if labelled else 0.0, sums, rng
        )
        refresh_rows(data.hidden, data, state, system, scratch, rng)
        tuning.sweeps += 1
        if tuning.adapting:
            _adapt(prior, state, scratch, tuning)

        seed, keeping = elementary.new_seed(rng), tuning.sweeps % tuning.thin == 0
        if keeping or prior.continuous:
            coefficients.draw_dual(data, state, system, scratch, seed, rng)
        if keeping:
            coefficients.keep(data, state, scratch, seed, output, kept)
            kept += 1
        if prior.continuous:
            coefficients.complete(data, state, scratch)
            refresh_given_residual(data, prior, state, scratch, rng)
    return kept
