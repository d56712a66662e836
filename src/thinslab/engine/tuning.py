"""How often each move runs and how far it steps. All of it is frozen after warm-up, and affects only speed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from thinslab.engine.compiling import kernel
from thinslab.engine.model import Scale
from thinslab.engine.moves.slots import INCLUSION, MEAN, PRECISIONS
from thinslab.engine.state import (
    ALONG_BULK,
    ALONG_NOISE,
    ALONG_SIGNAL,
    ALONG_SLAB,
    ALONG_SLAB_ALONE,
    ALONG_SPLIT,
    ALONG_TOTAL,
    EMPTY,
    Data,
    Prior,
    Scratch,
    State,
)

_TUNING = np.dtype(
    [
        ("adapting", bool),
        ("stop", bool),  # set from another thread
        ("sweeps", int),  # made since warm-up ended
        ("thin", int),
        ("room", int),  # the most actives that the arrays can serve
        ("jumps", int),  # tried at a time
        ("jump_every", int),
        ("row_scans", int),
        ("sticky", int, (4,)),  # predictors that matter, yet are often too small for the slots
        ("sticky_count", int),
        ("empty_slots", float),  # their mean number
        ("typical_count", float),
        ("hard", float),  # the threshold for the slots
        ("soft_least", float),  # the lowest threshold for a round of scale steps
        ("soft_level", float),
        ("faint", float),  # the threshold below which variances are seldom refreshed
    ],
    align=True,
)
_HARD_LEVEL, _FAINT_LEVEL = 3.0, 0.03
_FEWEST_HARD, _MOST_HARD, _MOST_SOFT = 2, 16.0, 24.0
_LONG_ROUND = (ALONG_BULK, ALONG_SPLIT, ALONG_BULK, ALONG_NOISE, ALONG_SIGNAL, ALONG_SLAB)
_SHORT_ROUNDS = (
    (ALONG_BULK, ALONG_SPLIT, ALONG_SLAB),
    (ALONG_BULK, ALONG_SPLIT, ALONG_SIGNAL),
    (ALONG_BULK, ALONG_SPLIT, ALONG_SLAB_ALONE),
    (ALONG_BULK, ALONG_NOISE, EMPTY),
    (ALONG_BULK, ALONG_SPLIT, ALONG_SLAB),
    (ALONG_BULK, ALONG_TOTAL, EMPTY),
)


def initial_tuning(data: Data, continuous: bool, has_slots: bool) -> Any:
    rank, size = data.rows.shape
    tuning = np.zeros(1, _TUNING).view(np.recarray)[0]
    tuning.jumps, tuning.jump_every = (1, 12) if continuous else (2, 1)
    tuning.empty_slots = float(has_slots)
    tuning.hard = tuning.soft_least = 0.01
    # More rows pin the background's total more tightly, so more variances must be left out of it.
    tuning.soft_level = min(max(16000 / rank**2, 2.0), 40.0)
    if data.hidden is not None:  # a scan of the rows is cheap beside one of many predictors
        tuning.row_scans = min(max(size * rank // len(data.hidden.values) // 60, 4), 40)
    return tuning


def scale_schedule(data: Data, scales: Sequence[Scale], continuous: bool) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which a sweep steps the scales, a row for each round, and every direction's first step.

    Continuous variances are labelled afresh before each round, so their rounds are short.
    """
    noise, bulk, slab = (scale.learnt for scale in scales)
    usable = {
        ALONG_NOISE: noise,
        ALONG_BULK: bulk,
        ALONG_TOTAL: noise and bulk,
        ALONG_SPLIT: noise and bulk,
        ALONG_SIGNAL: bulk and slab and data.hidden is not None and data.hidden.binary,
        ALONG_SLAB: slab,
        ALONG_SLAB_ALONE: slab,
    }
    # A dense background is factorised at each step, which is cheap only beside a pass over many predictors.
    rank, size = data.rows.shape
    breadth = size // (12 * rank)
    rounds: Sequence[Sequence[int]]
    if continuous:
        rounds = [_SHORT_ROUNDS[place % len(_SHORT_ROUNDS)] for place in range(min(4 + breadth, 12))]
    else:
        rounds = [_LONG_ROUND] * (min(1 + breadth, 3) if len(data.noise_shape) else 3)
    stand_ins = {ALONG_SPLIT: ALONG_NOISE} if noise and continuous else {}
    schedule = [[each if usable.get(each) else stand_ins.get(each, EMPTY) for each in row] for row in rounds]
    return np.array(schedule, np.int64), np.where(np.arange(len(usable)) == ALONG_SPLIT, 1.5, 0.4)


def choose_sticky(tuning: Any, sums: np.ndarray) -> None:
    """From the running sums of warm-up."""
    promise = sums[MEAN] ** 2 * (tuning.sweeps - sums[INCLUSION])
    chosen = np.argsort(-promise)[: len(tuning.sticky)]
    tuning.sticky[: len(chosen)], tuning.sticky_count = chosen, len(chosen)


@kernel
def _steer(threshold: float, wanted: float, variances: np.ndarray, most: float) -> float:
    """Move a threshold towards `wanted`, or upwards while more than `most` variances exceed it."""
    above = 0
    for variance in variances:
        above += variance > threshold
    if above > most:
        return 1.3 * threshold
    return threshold * min(max((wanted / threshold) ** 0.25, 0.7 if above < most / 2 else 0.95), 4.0)


@kernel
def adapt(prior: Prior, state: State, scratch: Scratch, tuning: Any) -> None:
    """After a scan. Thresholds follow 1 / S, the variance at which one predictor starts to show."""
    tuning.typical_count += 0.1 * (state.used[0] - tuning.typical_count)
    if tuning.empty_slots > 0:
        tuning.empty_slots = (1.5 if prior.continuous else 1.0) + 0.3 * tuning.typical_count
    if prior.continuous:
        total = 0.0
        for j in range(len(state.variances)):
            total += abs(scratch.wide[PRECISIONS, j])
        visible = len(state.variances) / total
        tuning.faint = _FAINT_LEVEL * visible
        tuning.soft_least = _steer(
            tuning.soft_least, tuning.soft_level * visible, state.variances, _MOST_SOFT
        )
        # Under a thin-tailed prior none may show, yet the largest still mix slowly without the slots.
        wanted = (
            0.6 * tuning.hard
            if state.used[0] < min(_FEWEST_HARD, len(state.variances) // 2)
            else min(_HARD_LEVEL * visible, 2 * tuning.hard)
        )
        tuning.hard = _steer(tuning.hard, wanted, state.variances, _MOST_HARD)
