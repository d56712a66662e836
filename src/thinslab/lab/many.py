"""Many targets on one table of predictors."""

import contextlib
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

import thinslab
from thinslab import fitting
from thinslab.engine.threads import single_threaded_blas, thread_count
from thinslab.errors import InputError
from thinslab.files import StrPath
from thinslab.lab.checkpoint import Checkpoint
from thinslab.lab.parallel import run_tasks, sweep_work
from thinslab.lab.targets import Target, separate
from thinslab.posterior.design import Design
from thinslab.posterior.response import Response
from thinslab.posterior.summary import summarise
from thinslab.priors.distributions import check_count, check_share
from thinslab.tables.encoder import Encoded
from thinslab.tables.names import listed
from thinslab.tables.target import TargetTransform, target_notes

_COLUMNS = [
    "predictor",
    "inclusion",
    "mean",
    "sd",
    "lower",
    "upper",
    "n_rows",
    "converged",
    "positive",
    "error",
]
_MOST_SHARED = 4  # sets of measured rows whose preparation is held at once
_SWEEPS = 2400  # of the shortest default fit


def fit_many(
    X: Any,
    Y: Any,
    model: Any = None,
    *,
    level: float = 0.9,
    top: int | None = None,
    classes: bool = True,
    checkpoint: StrPath | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> pd.DataFrame:
    """Fit each target on the rows where it was measured, and stack the summaries in one table.

    Its columns: `target, predictor, inclusion, mean, sd, lower, upper, n_rows, converged, positive, error`.
    A two-valued target is fitted as `SparseClassifier` would; `positive` is the class that effects favour.
    A target that fails has one row, with the reason in `error`. `.attrs["notes"]` holds each target's notes.

    Y: a table with a column for each target; or names or globs of columns of X, which then are no predictors.
    model: an unfitted estimator with the settings to use.
    top: keep only this many of each target's strongest predictors.
    classes: whether a two-valued target is fitted as two classes.
    checkpoint: a folder that keeps finished targets. The same call then resumes where it stopped.
    n_jobs: processes. None uses every core if the work is worth it. It never changes the result.
    random_state: replaces the model's. Every target uses this one seed, so no result depends on the others.
    """
    check_share("level", level)
    if top is not None:
        check_count("top", top)
    X, cells = separate(X, Y)
    batch = _Batch(_seeded(model, random_state), level, top, classes)
    store = None if checkpoint is None else Checkpoint(checkpoint)
    keys = {} if store is None else batch.keys(X, cells)
    tables = {name: table for name in keys if store and (table := store.read(keys[name])) is not None}
    resumed, todo = len(tables), [name for name in cells if name not in tables]
    for name, table in batch.fit(X, cells[todo], n_jobs):
        tables[name] = table
        if store and table["error"].isna().all():
            store.write(keys[name], table)
    stacked = _stacked({name: tables[name] for name in cells})
    stacked.attrs["resumed"] = resumed
    return stacked


def _seeded(model: Any, random_state: Any) -> Any:
    model = thinslab.SparseRegressor() if model is None else model
    if not hasattr(model, "_settings"):
        raise InputError(f"model must be a SparseRegressor or a SparseClassifier, not {model!r}.")
    seed = model.random_state if random_state is None else random_state
    if not isinstance(seed, int | np.integer | None):
        seed = int(fitting.generator(seed).integers(2**63))
    return clone(model).set_params(random_state=seed, n_jobs=None)


@dataclass(frozen=True, eq=False)
class _Rows:
    """The predictors of a target's rows: prepared already, or still to be."""

    X: Any = None
    prepared: tuple[Design, Encoded] | None = None


@dataclass(frozen=True, eq=False)
class _Batch:
    model: Any
    level: float
    top: int | None
    classes: bool

    def keys(self, X: Any, cells: pd.DataFrame) -> dict[Hashable, str]:
        shared = joblib.hash([thinslab.__version__, self, _contents(X)])
        return {name: joblib.hash([shared, _contents(cells[[name]])]) for name in cells}

    def fit(self, X: Any, cells: pd.DataFrame, n_jobs: int | None) -> Iterator[tuple[Hashable, pd.DataFrame]]:
        settings, targets = self.model._settings(), {}
        for name in cells:
            try:
                targets[name] = Target.of(cells[name], self.classes)
            except InputError as error:
                yield name, _failure(error)
        settings = replace(settings, n_jobs=max(1, thread_count(n_jobs) // max(len(targets), 1)))
        shared, whole = self._shared_rows(X, list(targets.values())), _Rows(X)
        tasks = [
            (name, each, shared.get(each.rows.tobytes(), whole), settings) for name, each in targets.items()
        ]
        size = max(
            (rows.prepared[1].matrix.size for rows in shared.values() if rows.prepared), default=X.size
        )
        work = len(tasks) * _SWEEPS * sweep_work(size)
        yield from run_tasks(self._attempt, tasks, "Fitting targets", n_jobs, work)

    def _shared_rows(self, X: Any, targets: list[Target]) -> dict[bytes, _Rows]:
        """Targets that were measured in the same rows share one encoding and one decomposition."""
        shared, counts = {}, Counter(target.rows.tobytes() for target in targets)
        for rows, count in counts.most_common(_MOST_SHARED):
            if count > 1:
                with contextlib.suppress(ValueError):  # each target will meet the error itself, and report it
                    design, encoded = self._prepare(X, np.frombuffer(rows, np.intp))
                    shared[rows] = _Rows(prepared=(design, encoded))
        return shared

    def _prepare(self, X: Any, rows: np.ndarray) -> tuple[Design, Encoded]:
        return clone(self.model)._prepare(X if len(rows) == len(X) else X.take(rows, axis=0), None)

    def _attempt(
        self, name: Hashable, target: Target, rows: _Rows, settings: fitting.Settings
    ) -> tuple[Hashable, pd.DataFrame]:
        try:
            with single_threaded_blas():
                return name, self._summary(
                    target, *(rows.prepared or self._prepare(rows.X, target.rows)), settings
                )
        except Exception as error:
            return name, _failure(error)

    def _summary(
        self, target: Target, design: Design, encoded: Encoded, settings: fitting.Settings
    ) -> pd.DataFrame:
        response = self._response(target, design)
        notes = (
            target.notes
            + encoded.notes
            + target_notes(response.values, encoded, design.encoder, response.transform)
        )
        fit = fitting.fit(
            design, response, replace(settings, noise_floor=None) if response.binary else settings, notes
        )
        table = summarise(fit.posterior, self.level).iloc[: self.top].reset_index()
        table = table.assign(n_rows=len(target.rows), converged=fit.posterior.run.diagnostics.converged)
        table["positive"] = target.positive
        table["error"] = None
        table.attrs["notes"] = fit.notes
        return table

    def _response(self, target: Target, design: Design) -> Response:
        if target.positive is not None:
            return Response.of_classes(target.values.to_numpy())
        if is_classifier(self.model):
            raise InputError(
                f"A classifier needs two values, but the target has {listed(target.values.unique())}."
            )
        params = self.model.get_params(deep=False)
        transform = TargetTransform.of(params["transform"], target.values)
        return Response.fit(
            target.values.to_numpy(), transform, design, censored=target.censored, df=params["noise_df"]
        )


def _contents(table: Any) -> Any:
    """What a table holds, apart from how pandas happens to lay it out in memory."""
    if not isinstance(table, pd.DataFrame):
        return np.ascontiguousarray(table)
    numbers, text = table.select_dtypes("number"), table.select_dtypes(exclude="number")
    labels = repr([table.index.name, table.index.tolist(), table.columns.tolist(), text.columns.tolist()])
    return (
        labels,
        np.ascontiguousarray(numbers.to_numpy(float, na_value=np.nan)),
        repr(text.to_numpy().tolist()),
    )


def _failure(error: Exception) -> pd.DataFrame:
    reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return pd.DataFrame({"n_rows": [0], "converged": False, "error": reason})


def _stacked(tables: dict[Hashable, pd.DataFrame]) -> pd.DataFrame:
    notes = {name: table.attrs.pop("notes", []) for name, table in tables.items()}
    stacked = pd.concat(tables.values(), ignore_index=True).reindex(columns=_COLUMNS)
    stacked = stacked.astype(dict.fromkeys(("predictor", "positive", "error"), "string"))
    stacked.insert(0, "target", pd.Index(list(tables)).repeat([len(table) for table in tables.values()]))
    stacked.attrs["notes"] = notes
    return stacked
