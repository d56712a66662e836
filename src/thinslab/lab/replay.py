"""One campaign, replayed on rows whose results are known but hidden until they are picked."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV

from thinslab.engine.threads import single_threaded_blas
from thinslab.lab.candidates import Candidates, rows_at
from thinslab.lab.outlook import Outlook
from thinslab.lab.proposals import Request, next_batch
from thinslab.tables.encoding import Encoder
from thinslab.tables.scaling import Scaling

_PENALTIES = np.geomspace(1, 0.01, 15)  # in SDs of the target


@dataclass(frozen=True, eq=False)
class Replay:
    """A fully measured table, and the campaign to run on it."""

    table: Any
    values: np.ndarray
    matrix: np.ndarray  # the table as predictors, for the lasso
    encoder: Encoder
    model: Any
    request: Request
    initial: int
    rounds: int

    def history(self, method: str, seed: int, start: int, top: int) -> pd.DataFrame:
        """One campaign's rows of `Backtest.history`. Every method gets the same first rows from one start."""
        picks, chances = self._run(method, [seed, start])
        merit = self.request.goal.merit(self.values)
        sizes = np.minimum(self.initial + self.request.size * np.arange(self.rounds + 1), len(picks))
        rounds = progress_of(picks, merit, top).iloc[sizes - 1]
        better = merit.max() - np.maximum.accumulate(merit[picks])[sizes - 1] > self.request.margin
        rounds = rounds.assign(
            method=method, start=start, stopping_chance=[*chances, math.nan], better=better
        )
        return rounds[["method", "start", "measured", "share", "gap", "stopping_chance", "better"]]

    def _run(self, method: str, seed: list[int]) -> tuple[np.ndarray, list[float]]:
        """Positions in the order picked, and the stopping figure before each batch."""
        rng = np.random.default_rng(seed)
        order = rng.permutation(len(self.values))
        measured, rest, chances = order[: self.initial], order[self.initial :], []
        with warnings.catch_warnings(), single_threaded_blas():
            warnings.simplefilter("ignore", ConvergenceWarning)
            for _ in range(self.rounds):
                pick = METHODS[method if np.ptp(self.values[measured]) else "random"]
                chosen, chance = pick(self, measured, rest, int(rng.integers(2**32)))
                measured, rest = np.append(measured, rest[chosen]), np.delete(rest, chosen)
                chances.append(chance)
        return measured, chances


def _by_model(replay: Replay, measured: np.ndarray, rest: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    model, pool = clone(replay.model).set_params(random_state=seed, n_jobs=1), rows_at(replay.table, rest)
    model.fit(rows_at(replay.table, measured), replay.values[measured], pool=pool)
    candidates = Candidates(pool, model.encoder_.transform(pool), np.arange(len(rest)), np.arange(0), [])
    return next_batch(
        Outlook.of(model.posterior_, replay.request.goal, model.extrapolate), candidates, replay.request
    )


def _by_lasso(replay: Replay, measured: np.ndarray, rest: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    """The best predictions of a cross-validated lasso, given the same scaled and damped predictors."""
    known, pool, values = replay.matrix[measured], replay.matrix[rest], replay.values[measured]
    scaling = Scaling.fit(known, replay.encoder.indicators, True, pool)
    lasso = LassoCV(alphas=_PENALTIES, cv=min(5, len(values)), tol=1e-3, precompute=False)
    lasso.fit(scaling.scores(known)[0], values / values.std())
    merit = replay.request.goal.merit(lasso.predict(scaling.scores(pool)[0]) * values.std())
    return np.argsort(-merit, kind="stable")[: replay.request.size], math.nan


def _at_random(replay: Replay, measured: np.ndarray, rest: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    return np.arange(min(replay.request.size, len(rest))), math.nan  # the rest are in random order already


METHODS: dict[str, Callable[[Replay, np.ndarray, np.ndarray, int], tuple[np.ndarray, float]]] = {
    "thinslab": _by_model,
    "greedy lasso": _by_lasso,
    "random": _at_random,
}


def progress_of(picks: np.ndarray, merit: np.ndarray, top: int) -> pd.DataFrame:
    """After each pick: the share of the `top` rows found, and the gap to the very best, in SDs."""
    found = np.cumsum(merit[picks] >= np.sort(merit)[-top])
    gap = (merit.max() - np.maximum.accumulate(merit[picks])) / merit.std()
    return pd.DataFrame(
        {"measured": np.arange(1, len(picks) + 1), "share": np.minimum(found / top, 1), "gap": gap}
    )
