"""Whether the proposals would have helped, on a table that is already fully measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.fitting import generator
from thinslab.lab.candidates import rows_at
from thinslab.lab.defaults import default_model
from thinslab.lab.parallel import run_tasks
from thinslab.lab.proposals import Request
from thinslab.lab.replay import METHODS, Replay
from thinslab.priors.distributions import check_count
from thinslab.tables.columns import frame_or_array
from thinslab.tables.encoder import Encoded, Encoder, fit_encoder
from thinslab.tables.names import counted, listed
from thinslab.tables.target import TargetTransform, target_notes

_FEWEST_INITIAL = 3
_SWEEPS = 10_000  # about what one fit and its proposals cost


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """`history` has a row for each method, start and round; `top` is how many rows count as the best.

    Its columns: `measured`; `share` of the best rows found; `gap` to the very best, in SDs; the
    `stopping_chance` that was then stated; and whether a remaining row was in truth `better` by the margin.
    """

    history: pd.DataFrame
    top: int
    notes: list[str]

    def summary(self) -> pd.DataFrame:
        """By method: the final `share` and `gap`, averaged over the starts, with their standard errors."""
        final = self.history.groupby(["method", "start"], sort=False).tail(1).groupby("method", sort=False)
        return final.agg(
            share=("share", "mean"), share_se=("share", "sem"), gap=("gap", "mean"), gap_se=("gap", "sem")
        )

    def calibration(self) -> pd.DataFrame:
        """In five bins of the stopping figure: its mean, and how often a better row did remain."""
        stated = self.history.dropna(subset="stopping_chance")
        bins = pd.cut(stated["stopping_chance"], np.linspace(0, 1, 6), include_lowest=True, labels=False)
        names = bins.map(lambda at: f"{20 * at}-{20 * at + 20}%").rename("bin")
        return stated.groupby(names).agg(
            rounds=("better", "size"), stated=("stopping_chance", "mean"), observed=("better", "mean")
        )

    def __repr__(self) -> str:
        return (
            f"Share of the best {self.top} found, and gap to the very best in SDs\n{self.summary().round(2)}"
        )


def backtest(
    X: Any,
    y: Any,
    model: Any = None,
    *,
    goal: str | float = "max",
    strategy: str | None = None,
    margin: float = 0.0,
    initial: int = 10,
    batch: int = 5,
    rounds: int = 8,
    starts: int = 10,
    top: int | None = None,
    methods: Sequence[str] = tuple(METHODS),
    pool: Any = None,
    n_jobs: int | None = None,
    random_state: int | None = None,
) -> Backtest:
    """Replay campaigns of `initial` random rows and `rounds` batches, from the same `starts` for each method.

    `model` is an unfitted estimator, by default the usual one for y. `top` is how many rows count as the
    best: by default 20, or a tenth of a table with fewer than 200 rows. `pool` holds unmeasured rows, if
    there are any: a column that most of them leave blank is another outcome, and is hidden too.
    """
    request = Request.of(batch, goal, strategy, margin)
    counts = {"initial": initial, "rounds": rounds, "starts": starts, "top": 1 if top is None else top}
    for name, count in counts.items():
        check_count(name, count)
    if not methods or set(methods) - set(METHODS):
        raise InputError(f"methods must be a list of some of {listed(METHODS)}, not {methods!r}.")
    model = default_model(y) if model is None else model
    replay, notes = prepare_replay(X, y, model, request, initial, rounds, pool)
    top = top or min(20, max(1, len(replay.values) // 10))
    if top > len(replay.values):
        raise InputError(f"top is {top:,}, but the table has only {counted(len(replay.values), 'row')}.")
    rng = generator(random_state)
    seed = random_state if isinstance(random_state, int) else int(rng.integers(2**32))
    tasks = [(method, seed, start, top) for start in range(starts) for method in dict.fromkeys(methods)]
    work = starts * replay.rounds * _SWEEPS * initial * replay.matrix.shape[1]
    histories = run_tasks(replay.history, tasks, "Replaying campaigns", n_jobs, work)
    by_task = {(history["method"].iloc[0], history["start"].iloc[0]): history for history in histories}
    return Backtest(
        pd.concat([by_task[method, start] for method, _, start, _ in tasks], ignore_index=True), top, notes
    )


def prepare_replay(
    X: Any, y: Any, model: Any, request: Request, initial: int, rounds: int, pool: Any = None
) -> tuple[Replay, list[str]]:
    table = frame_or_array(X)
    encoder, encoded = fit_encoder(table, model.features, pool=pool)
    values = _results(y, encoded.labels)
    transform = TargetTransform.of(model.get_params().get("transform"), pd.Series(values, encoded.labels))
    notes = encoded.notes + target_notes(values, encoded, encoder, transform)
    kept = _first_of_each_molecule(encoded, notes)
    rounds = _possible_rounds(len(kept), initial, request.size, rounds, notes)
    table = rows_at(table if pool is None else _known_beforehand(table, encoder), kept)
    return Replay(table, values[kept], encoded.matrix[kept], encoder, model, request, initial, rounds), notes


def _known_beforehand(table: Any, encoder: Encoder) -> pd.DataFrame:
    """Blank the columns that were left out, since a replay's candidates would give other outcomes away."""
    frame, used = pd.DataFrame(table).copy(), {*encoder.input_columns, encoder.id_column}
    frame[frame.columns[[name not in used for name in encoder.columns]]] = np.nan
    return frame


def _first_of_each_molecule(encoded: Encoded, notes: list[str]) -> np.ndarray:
    repeats = pd.Index(encoded.keys or range(len(encoded.labels))).duplicated()
    if repeats.any():
        notes.append(
            f"Left out rows that repeat a molecule and conditions: {listed(encoded.labels[repeats])}."
        )
    return np.flatnonzero(~repeats)


def _possible_rounds(rows: int, initial: int, batch: int, rounds: int, notes: list[str]) -> int:
    if not _FEWEST_INITIAL <= initial < rows:
        raise InputError(
            f"initial is {initial:,}. It must be at least {_FEWEST_INITIAL}, and fewer than the table's "
            f"{counted(rows, 'measured row')}."
        )
    if (possible := math.ceil((rows - initial) / batch)) <= rounds:  # every method would find everything
        rounds = max(1, possible // 2)
        notes.append(
            f"The campaign would use up the table, so it stops half way, after {counted(rounds, 'round')}."
        )
    return rounds


def _results(y: Any, labels: pd.Index) -> np.ndarray:
    values = np.asarray(pd.to_numeric(np.ravel(y), errors="coerce"), dtype=float)
    if len(values) != len(labels):
        raise InputError(f"X has {len(labels):,} rows but y has {len(values):,} values. They must match.")
    if (lacking := ~np.isfinite(values)).any():
        raise InputError(
            f"A backtest needs every result, but row {listed(labels[lacking])} has none. Leave it out."
        )
    if not np.ptp(values):
        raise InputError(f"The target is {values[0]:g} in every row, so there is no best to find.")
    return values
