"""The priors beside cross-validated lasso and ridge, on the user's own table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

import thinslab
from thinslab.engine.threads import single_threaded_blas, thread_count
from thinslab.errors import InputError
from thinslab.fitting import generator
from thinslab.lab.folds import Split, linked_rows, splits
from thinslab.lab.rivals import rival_predictions
from thinslab.posterior.prediction import Forecast
from thinslab.posterior.readings import Predicted
from thinslab.posterior.response import Response
from thinslab.posterior.scoring import Scores, replicate_labels, score_rows, standard_error
from thinslab.posterior.sensitivity import Priors, named_priors
from thinslab.posterior.table_notes import table_notes
from thinslab.priors.base import Prior
from thinslab.priors.distributions import check_count
from thinslab.priors.horseshoe import RegularizedHorseshoe
from thinslab.priors.laplace import Laplace
from thinslab.priors.ridge import Ridge
from thinslab.priors.spike_slab import SpikeSlab
from thinslab.progress import progress_bar
from thinslab.tables.columns import columns_of
from thinslab.tables.features import Features
from thinslab.tables.names import counted, listed, require

_PRIORS = (SpikeSlab(), RegularizedHorseshoe(), Laplace(), Ridge())
_FOLD_DRAWS = 250  # per chain; predictions settle long before inclusion probabilities do
_INNER_FOLDS = 5
_FEWEST_GROUPS = 4
_WORTH_PROCESSES = 20_000  # cells; below this, starting workers takes longer than the work


def compare(
    X: Any,
    y: Any,
    model: Any = None,
    *,
    priors: Priors | None = None,
    groups: Any = None,
    folds: int = 10,
    y_sd: Any = None,
    censored: Any = None,
    pool: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> pd.DataFrame:
    """Cross-validate several priors and their usual rivals on the same folds; best log score first.

    `model`, an estimator, supplies every setting but the prior. `groups` is a column's name, which is then
    no predictor, or a label for each row. Rows of one group stay in one fold, as do replicates.

    Columns: `rmse`, `log_score` (mean log predictive density), `coverage` of 90% intervals (`accuracy` for
    two classes) and `behind_best` (the paired gap in log score), each with its `_se`. `.attrs` holds a
    one-sentence "verdict", "notes", and each row's place among the "folds".
    """
    check_count("folds", folds, least=2)
    model = _default_model(y) if model is None else model
    if not hasattr(model, "credible_sets"):
        raise InputError(f"model must be a thinslab estimator, not {model!r}. Priors go in priors=[...].")
    seed = int(generator(model.random_state if random_state is None else random_state).integers(2**31))
    named = named_priors([model.prior or SpikeSlab(), *_PRIORS] if priors is None else priors)
    X, labels = _without_groups(X, groups)
    problem = _Problem.of(model, X, y, {"y_sd": y_sd, "censored": censored}, pool, labels, seed)
    outer = splits(problem.groups, problem.strata, folds, seed)
    workers = 1 if n_jobs is None and problem.cells < _WORTH_PROCESSES else thread_count(n_jobs)
    tasks = (delayed(problem.score_fold)(split, named) for split in outer)
    parts: list[pd.DataFrame] = []
    with progress_bar("Cross-validating") as report:
        report(0, len(outer))
        for part in Parallel(n_jobs=workers, return_as="generator")(tasks):
            parts.append(part)
            report(len(parts), len(outer))
    return _ranked(pd.concat(parts), problem, outer)


def _default_model(y: Any) -> Any:
    two_valued = len(pd.Series(np.ravel(y)).dropna().unique()) == 2
    return thinslab.SparseClassifier() if two_valued else thinslab.SparseRegressor()


def _without_groups(X: Any, groups: Any) -> tuple[Any, np.ndarray | None]:
    X = X.to_pandas() if hasattr(X, "to_pandas") else X if hasattr(X, "iloc") else np.asarray(X)
    if not isinstance(groups, str):
        if groups is not None and np.shape(groups) != (len(X),):
            raise InputError(f"groups must be a column's name, or one label for each of the {len(X):,} rows.")
        return X, None if groups is None else np.asarray(groups, dtype=object)
    if not hasattr(X, "columns"):
        raise InputError(f"groups={groups!r} names a column, but X has no names. Give a label for each row.")
    if groups == X.index.name:
        return X, X.index.to_numpy(dtype=object)
    at = require(groups, [str(name) for name in X.columns], "--group")
    cells = columns_of(X.iloc[:, [at]]).spelled_out(0)
    return X.iloc[:, np.arange(X.shape[1]) != at], np.where(cells == "", None, cells)  # type: ignore[call-overload]


@dataclass(frozen=True, eq=False)
class _Problem:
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
    ) -> "_Problem":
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
            rows = posterior.design.encoder.transform(self._rows(test))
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

    def _rows(self, rows: np.ndarray) -> Any:
        return self.X.iloc[rows] if hasattr(self.X, "iloc") else self.X[rows]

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
                .fit(self._rows(train), known.values, pool=self.pool, **given)
            )
        except InputError as error:
            raise InputError(f"With one fold held out, the other rows cannot be fitted. {error}") from None


def _predicted(forecast: Forecast, readings: Response) -> Predicted:
    """A kernel that keeps the variance widens each draw, or small noise would leave gaps between them."""
    signal = forecast.joint_signal()
    share, centre = len(signal) ** -0.4, signal.mean(axis=0)
    means = centre + np.sqrt(1 - share) * (signal - centre)
    return Predicted(readings, means, share * signal.var(axis=0), forecast.posterior.standard_noise[:, None])


def _ranked(rows: pd.DataFrame, problem: _Problem, outer: list[Split]) -> pd.DataFrame:
    scores = {
        name: Scores(rows.loc[name].sort_index(), problem.response.binary) for name in rows.index.unique(0)
    }
    best = max(scores.values(), key=lambda each: each.table["log_density"].mean())
    figures = {name: _figures(each, best, problem.groups) for name, each in scores.items()}
    table = pd.DataFrame.from_dict(figures, orient="index").rename_axis("method")
    table = table.sort_values("log_score", ascending=False, kind="stable")
    folds = np.empty(len(problem.groups), int)
    for fold, (_, test) in enumerate(outer):
        folds[test] = fold
    held = f"Held out {counted(len(folds), 'row')} in {counted(len(outer), 'fold')}"
    if (count := len(np.unique(problem.groups))) < len(folds):
        held += f", keeping each of {counted(count, 'group')} (replicates included) in one fold"
    table.attrs = {"verdict": _verdict(table), "notes": [*problem.notes, f"{held}."], "folds": folds.tolist()}
    return table


def _figures(scores: Scores, best: Scores, groups: np.ndarray) -> dict[str, float]:
    log_density = scores.table["log_density"]
    relative_squares = (scores.errors / (scores.rmse or 1)) ** 2
    figures = {"rmse": scores.rmse, "rmse_se": scores.rmse * standard_error(relative_squares, groups) / 2}
    by_row = {"log_score": log_density}
    by_row |= {"accuracy": scores.correct} if scores.binary else {"coverage": scores.covered}
    by_row["behind_best"] = best.table["log_density"] - log_density
    for name, values in by_row.items():
        figures |= {name: values.mean(), f"{name}_se": standard_error(values, groups)}
    return figures


def _verdict(table: pd.DataFrame) -> str:
    rest = table.iloc[1:]
    close = rest.index[rest["behind_best"] <= 2 * rest["behind_best_se"]]
    opening = f"{listed(table.index[:1])} has the best log score"
    if not len(close):
        return f"{opening}, by more than two standard errors."
    return f"{opening}. Within two standard errors of it: {listed(close, 10)}."
