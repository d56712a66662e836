"""Fitting a table without one fold, and scoring the priors and their rivals on it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from thinslab.engine.threads import single_threaded_blas
from thinslab.errors import InputError
from thinslab.lab.candidates import rows_at
from thinslab.lab.folds import Split, linked_rows, splits
from thinslab.lab.rivals import rival_predictions
from thinslab.posterior.prediction import Forecast
from thinslab.posterior.readings import Predicted
from thinslab.posterior.response import Response
from thinslab.posterior.scoring import replicate_labels, score_rows
from thinslab.posterior.table_notes import table_notes
from thinslab.priors.base import Prior
from thinslab.priors.ridge import Ridge
from thinslab.tables.features import Features
from thinslab.tables.names import counted

_FOLD_DRAWS = 250  # per chain; predictions settle long before inclusion probabilities do
_INNER_FOLDS = 5
_FEWEST_GROUPS = 4


@dataclass(frozen=True, eq=False)
class Problem:
    model: Any
    X: Any
    pool: Any
    response: Response  # of every row
    groups: np.ndarray
    notes: list[str]
    cells: int

    @classmethod
    def of(
        cls,
        model: Any,
        X: Any,
        y: Any,
        extras: dict[str, Any],
        pool: Any,
        labels: np.ndarray | None,
        seed: int,
    ) -> "Problem":
        """Reading the whole table once lets bad input be refused in the user's own terms."""
        model = clone(model).set_params(n_jobs=1, random_state=seed, draws=model.draws or _FOLD_DRAWS)
        given = {name: value for name, value in extras.items() if value is not None}
        whole = clone(model).set_params(prior=Ridge(), chains=1, draws=10).fit(X, y, pool=pool, **given)
        design = whole.posterior_.design
        if design.encoder.id_column in design.encoder.columns:  # a fold's gaps could hide a running number
            model.set_params(features=replace(model.features or Features(), id=design.encoder.id_column))
        groups = linked_rows(replicate_labels(design.scores), *([] if labels is None else [labels]))
        notes = table_notes(whole.notes_, whole.posterior_, whole.fit_.outliers, whole.fragile_)
        problem = cls(model, X, pool, whole.posterior_.response, groups, notes, design.scores.size)
        problem._check_groups()
        return problem

    @property
    def strata(self) -> np.ndarray:
        return (self.response.values * self.response.binary).astype(int)

    def _check_groups(self) -> None:
        count = len(np.unique(self.groups))
        if count < _FEWEST_GROUPS:
            raise InputError(
                f"The rows form only {counted(count, 'group')}, once replicates are kept together; comparing "
                f"needs at least {_FEWEST_GROUPS}. Add rows that differ, or use finer groups."
            )
        if (
            min(len(np.unique(self.groups[self.strata == s])) for s in np.unique(self.strata))
            < _FEWEST_GROUPS
        ):
            raise InputError(
                f"Comparing needs each class in at least {_FEWEST_GROUPS} separate rows or groups. "
                "Add rows of the rarer class, or use finer groups."
            )

    def score_fold(self, split: Split, priors: dict[str, Prior]) -> pd.DataFrame:
        """The held-out rows' scores, by method and row."""
        train, test = split
        scored = {}
        for name, prior in priors.items():
            posterior = self._fitted(prior, train).posterior_
            rows = posterior.design.encoder.transform(rows_at(self.X, test))
            readings = replace(
                self.response.of_rows(test), origin=posterior.response.origin, unit=posterior.response.unit
            )
            with single_threaded_blas():
                forecast = Forecast.at(posterior, rows, self.model.extrapolate)
                scored[name] = score_rows(_predicted(forecast, readings))
        inner = splits(self.groups[train], self.strata[train], _INNER_FOLDS, self.model.random_state)
        with single_threaded_blas():
            rivals = rival_predictions(posterior, forecast.standard, readings, inner)
        if clash := rivals.keys() & scored.keys():
            raise InputError(f"{clash.pop()!r} names a rival method. Give that prior another name.")
        scored |= {name: score_rows(predicted) for name, predicted in rivals.items()}
        return pd.concat({name: table.set_axis(test) for name, table in scored.items()})

    def _fitted(self, prior: Prior, train: np.ndarray) -> Any:
        known = self.response.of_rows(train)
        given = {
            name: value
            for name, value in (("y_sd", known.sd), ("censored", known.censored))
            if value is not None
        }
        try:
            return (
                clone(self.model)
                .set_params(prior=prior)
                .fit(rows_at(self.X, train), known.values, pool=self.pool, **given)
            )
        except InputError as error:
            raise InputError(f"With one fold held out, the other rows cannot be fitted. {error}") from None


def _predicted(forecast: Forecast, readings: Response) -> Predicted:
    """A kernel that keeps the variance widens each draw, or small noise would leave gaps between them."""
    signal = forecast.joint_signal()
    share, centre = len(signal) ** -0.4, signal.mean(axis=0)
    means = centre + np.sqrt(1 - share) * (signal - centre)
    return Predicted(readings, means, share * signal.var(axis=0), forecast.posterior.standard_noise[:, None])
