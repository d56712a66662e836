"""The priors beside cross-validated lasso and ridge, on the user's own table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from thinslab.errors import InputError
from thinslab.fitting import generator
from thinslab.lab.defaults import default_model
from thinslab.lab.folds import Split, splits
from thinslab.lab.held_out import Problem
from thinslab.lab.parallel import run_tasks
from thinslab.posterior.scoring import Scores, standard_error
from thinslab.posterior.sensitivity import Priors, named_priors
from thinslab.priors.distributions import check_count
from thinslab.priors.horseshoe import RegularizedHorseshoe
from thinslab.priors.laplace import Laplace
from thinslab.priors.ridge import Ridge
from thinslab.priors.spike_slab import SpikeSlab
from thinslab.tables.columns import columns_of, frame_or_array
from thinslab.tables.features import Features
from thinslab.tables.identifiers import is_smiles_name
from thinslab.tables.names import counted, listed, locate, require

_PRIORS = (SpikeSlab(), RegularizedHorseshoe(), Laplace(), Ridge())
_NEGLIGIBLE = 0.02  # in log score: intervals 2% wider
_SWEEPS = 1000  # in one fit, roughly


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
    model = default_model(y) if model is None else model
    if not hasattr(model, "credible_sets"):
        raise InputError(f"model must be a thinslab estimator, not {model!r}. Priors go in priors=[...].")
    seed = int(generator(model.random_state if random_state is None else random_state).integers(2**31))
    named = named_priors([model.prior or SpikeSlab(), *_PRIORS] if priors is None else priors)
    X = frame_or_array(X)
    labels, model = _grouping(X, groups, clone(model))
    problem = Problem.of(model, X, y, {"y_sd": y_sd, "censored": censored}, pool, labels, seed)
    outer = splits(problem.groups, problem.strata, folds, seed)
    tasks = [(split, named) for split in outer]
    work = len(outer) * len(named) * _SWEEPS * problem.cells
    parts = run_tasks(problem.score_fold, tasks, "Cross-validating", n_jobs, work)
    return _ranked(pd.concat(list(parts)), problem, outer)


def _grouping(X: Any, groups: Any, model: Any) -> tuple[np.ndarray | None, Any]:
    """Each row's group, and the model told to ignore that column, unless it is molecules or `always` in."""
    if not isinstance(groups, str):
        if groups is not None and np.shape(groups) != (len(X),):
            raise InputError(f"groups must be a column's name, or one label for each of the {len(X):,} rows.")
        return None if groups is None else np.asarray(groups, dtype=object), model
    if not hasattr(X, "columns"):
        raise InputError(f"groups={groups!r} names a column, but X has no names. Give a label for each row.")
    table, features = columns_of(X), model.features or Features()
    if X.index.name is not None and locate([groups], [*table.names, str(X.index.name)]) == [len(table.names)]:
        return X.index.to_numpy(dtype=object), model
    at = require(groups, table.names, "--group")
    wanted = [name for name in (*features.smiles, *np.atleast_1d(model.always)) if isinstance(name, str)]
    if not is_smiles_name(table.names[at]) and at not in locate(wanted, table.names):
        model.set_params(features=replace(features, ignore=(*features.ignore, table.names[at])))
    cells = table.spelled_out(at)
    return np.where(cells == "", None, cells), model  # type: ignore[call-overload]


def _ranked(rows: pd.DataFrame, problem: Problem, outer: list[Split]) -> pd.DataFrame:
    scores = {
        name: Scores(rows.loc[name].sort_index(), problem.response.binary) for name in rows.index.unique(0)
    }
    best = max(scores.values(), key=lambda each: each.table["log_density"].mean())
    figures = {name: _figures(each, best, problem.groups) for name, each in scores.items()}
    table = pd.DataFrame.from_dict(figures, orient="index").rename_axis("method")
    table = table.sort_values("log_score", ascending=False, kind="stable")
    folds = np.empty(len(problem.groups), int)
    for number, (_, test) in enumerate(outer):
        folds[test] = number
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
    close = rest.index[rest["behind_best"] <= np.maximum(2 * rest["behind_best_se"], _NEGLIGIBLE)]
    opening = f"{listed(table.index[:1])} has the best log score"
    if not len(close):
        return f"{opening}, by more than two standard errors."
    return f"{opening}. Not clearly behind it: {listed(close, 10)}."
