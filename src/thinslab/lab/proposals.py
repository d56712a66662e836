"""From a posterior and a pool to the next batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thinslab.engine.threads import single_threaded_blas
from thinslab.errors import InputError
from thinslab.lab.batch import choose, screen
from thinslab.lab.candidates import Candidates, among, fingerprints, listed_rows, share_ids
from thinslab.lab.explaining import nearest_measured, reasons, with_recipes
from thinslab.lab.goal import Goal
from thinslab.lab.outlook import Outlook
from thinslab.lab.strategies import Strategy, strategy_named
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.prediction import Forecast
from thinslab.priors.distributions import check_count, check_number
from thinslab.tables.encoding import Encoded
from thinslab.tables.names import listed

COLUMNS = [
    "mean",
    "sd",
    "lower",
    "upper",
    "outside_data",
    "chance_to_beat",
    "nearest",
    "nearest_value",
    "why",
]
_LEVEL = 0.9


@dataclass(frozen=True)
class Request:
    """What the user asked for, checked before any work is done."""

    size: int
    goal: Goal
    strategy: Strategy
    margin: float

    @classmethod
    def of(cls, size: Any, goal: Any, strategy: str | None, margin: Any) -> "Request":
        check_count("The batch size", size)
        check_number("margin", margin, zero_allowed=True)
        return cls(int(size), Goal.of(goal), strategy_named(strategy), float(margin))


def check_pool(pool: Any) -> None:
    if pool is None or not np.shape(pool) or not np.shape(pool)[0]:
        raise InputError(
            "There are no candidates. Pass a pool with a row for each experiment that you could run."
        )


def open_candidates(posterior: Posterior, table: Any, pending: Any, exclude: Any) -> Candidates:
    design = posterior.design
    rows = design.encoder.transform(table)
    return Candidates.sift(
        table,
        rows,
        among(rows, design.labels, design.keys),
        listed_rows("pending", pending, table, rows),
        listed_rows("exclude", exclude, table, rows),
    )


def next_batch(outlook: Outlook, candidates: Candidates, request: Request) -> tuple[np.ndarray, float]:
    """Positions in the pool in rank order, and the stopping figure."""
    rows, remaining, pending = candidates.rows, candidates.remaining, candidates.pending
    if not len(remaining):
        return remaining, 0.0
    with single_threaded_blas():
        gains = request.strategy(
            outlook, range(len(pending), len(pending) + min(request.size, len(remaining)))
        )
        screened = screen(outlook, gains, rows, remaining, pending, request.size, request.margin)
        return choose(
            outlook, gains, rows, screened.shortlist, pending, request.size
        ), screened.stopping_chance


def propose(
    posterior: Posterior,
    candidates: Candidates,
    request: Request,
    extrapolate: bool,
    classes: np.ndarray | None,
) -> pd.DataFrame:
    """`classes` holds a classifier's labels for 0 and 1."""
    if posterior.response.binary and (request.margin or not request.goal.direction):
        raise InputError(
            "A two-valued target takes no margin and no value to hit. Seek one class or the other."
        )
    outlook = Outlook.of(posterior, request.goal, extrapolate)
    chosen, stopping_chance = next_batch(outlook, candidates, request)
    with single_threaded_blas():
        results = _described(posterior, outlook, candidates.rows, chosen)
    batch = with_recipes(results, candidates, chosen, posterior.design.encoder)
    notes = _repeat_notes(outlook, candidates, chosen)
    if classes is None:
        return with_verdict(batch, candidates, request, stopping_chance, outlook.best, notes)
    # Sorted order puts 'inactive' after 'active', so the class sought must never go unsaid.
    other, sought = classes.tolist()[:: request.goal.direction]
    switch = (
        'with --minimize (goal="min")' if request.goal.direction > 0 else 'without --minimize (goal="max")'
    )
    notes.append(f"Seeking {listed([sought])}. To seek {listed([other])}, ask again {switch}.")
    batch["nearest_value"] = classes[batch["nearest_value"].to_numpy(int)]
    return with_verdict(batch, candidates, request, stopping_chance, None, notes, sought)


def with_verdict(
    batch: pd.DataFrame,
    candidates: Candidates,
    request: Request,
    stopping_chance: float | None,
    best: float | None,
    notes: Sequence[str] = (),
    sought: Any = None,
) -> pd.DataFrame:
    notes = [*candidates.rows.notes, *candidates.notes, *candidates.shortage_notes(request.size), *notes]
    batch.attrs = {
        "stopping_chance": stopping_chance,
        "best": best,
        "margin": request.margin,
        "notes": notes,
        "sought": sought,
    }
    return batch


def _repeat_notes(outlook: Outlook, candidates: Candidates, chosen: np.ndarray) -> list[str]:
    """Equal predictors may be isomers or replicates, so only an id can say that a row was measured."""
    design, rows = outlook.posterior.design, candidates.rows
    if rows.keys is not None or share_ids(rows.labels, design.labels):
        return []
    same = np.isin(fingerprints(design.scaling.scores(rows.matrix[chosen])[0]), fingerprints(design.scores))
    return [
        f"Proposed {listed(rows.labels[chosen][same])}, with the very predictors of a measured row. "
        "To pass over measured rows, give both tables a named index of ids, or take them out of the pool."
    ] * bool(same.any())


def _described(posterior: Posterior, outlook: Outlook, rows: Encoded, chosen: np.ndarray) -> pd.DataFrame:
    forecast, tamed = (
        Forecast.at(posterior, rows, outlook.extrapolate, chosen),
        outlook.forecast(rows, chosen),
    )
    nearest = nearest_measured(tamed)
    return forecast.table(_LEVEL).assign(
        chance_to_beat=outlook.chances(tamed.joint_signal(), 0.0).mean(axis=0),
        nearest=posterior.design.labels[nearest].tolist(),
        nearest_value=posterior.response.values[nearest],
        why=[
            reasons(posterior, row, rows.matrix[at], outlook.goal)
            for row, at in zip(tamed.standard, chosen, strict=True)
        ],
    )
