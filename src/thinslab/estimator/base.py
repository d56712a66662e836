"""What the regressor and the classifier share: a fit, and the questions it answers."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from thinslab import fitting, model_file
from thinslab.engine.diagnostics import Diagnostics
from thinslab.errors import InputError
from thinslab.estimator.inputs import check_table
from thinslab.files import StrPath
from thinslab.posterior.design import Design
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.prediction import Forecast, prediction_table
from thinslab.posterior.response import Response
from thinslab.posterior.summary import summarise
from thinslab.priors.base import Prior
from thinslab.priors.spike_slab import SpikeSlab
from thinslab.tables.encoder import Encoded, Encoder
from thinslab.tables.features import Features

_NESTED_DEFAULTS = {"prior": SpikeSlab, "features": Features}


class SparseModel(BaseEstimator):
    prior: Prior | None
    always: Sequence[str | int]
    features: Features | None
    fit_intercept: bool
    standardize: bool
    extrapolate: bool
    n_jobs: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in vars(self)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: vars(self)[name] for name in self._get_param_names()}
        for name in _NESTED_DEFAULTS if deep else ():
            if is_dataclass(value := params[name]):
                params |= {f"{name}__{field.name}": getattr(value, field.name) for field in fields(value)}
        return params

    def set_params(self, **params: Any) -> Self:
        """`prior__spike_sd` and the like replace the frozen prior by a changed copy."""
        for name, default in _NESTED_DEFAULTS.items():
            nested = {
                key.split("__", 1)[1]: params.pop(key) for key in list(params) if key.startswith(f"{name}__")
            }
            if nested:
                owner = params.get(name, getattr(self, name)) or default()
                if unknown := nested.keys() - {field.name for field in fields(owner)}:
                    raise InputError(f"Invalid parameter {name}__{unknown.pop()} for {owner!r}.")
                params[name] = replace(owner, **nested)
        return super().set_params(**params)

    def _prepare(self, X: Any, pool: Any, y: Any = None) -> tuple[Design, Encoded]:
        name = getattr(y, "name", None)
        self.target_name_ = name if isinstance(name, str) and name else None
        self.__dict__.pop("_fit", None)
        table = check_table(self, X, reset=True)
        pool = None if pool is None or not len(pool) else check_table(self, pool, reset=False)
        always = () if self.always is None else self.always
        return fitting.prepare(
            table, self.features, always, self.fit_intercept, self.standardize, pool, self._settings().n_jobs
        )

    def _settings(self) -> fitting.Settings:
        given = {field.name: getattr(self, field.name, None) for field in fields(fitting.Settings)}
        return fitting.Settings(**{name: value for name, value in given.items() if value is not None})

    def _sample(self, design: Design, response: Response, notes: Sequence[str]) -> Self:
        self._fit = fitting.fit(design, response, self._settings(), notes)
        if not self.diagnostics_.converged and self._fit.settings.draws is None:
            warnings.warn(self.notes_[-1], ConvergenceWarning, stacklevel=3)
        return self

    def _encode(self, X: Any) -> Encoded:
        return self.encoder_.transform(check_table(self, X, reset=False), self.n_jobs)

    def _mean(self, X: Any) -> np.ndarray:
        chunks = Forecast.in_chunks(self.posterior_, self._encode(X), self.extrapolate)
        return np.concatenate([chunk.mean() for chunk in chunks])

    @property
    def fit_(self) -> fitting.Fit:
        check_is_fitted(self)
        return self._fit

    @property
    def posterior_(self) -> Posterior:
        """Draws: `.coef` is (chain, draw, predictor); `.intercept`, `.noise_sd` and `.hyper[name]` (chain, draw)."""
        return self.fit_.posterior

    @property
    def coef_(self) -> np.ndarray:
        """Posterior means, per unit of each predictor."""
        return self.posterior_.mean_coef

    @property
    def intercept_(self) -> float:
        return self.posterior_.mean_intercept

    @property
    def inclusion_(self) -> np.ndarray:
        """The probability that each predictor has a strong effect."""
        return self.posterior_.inclusion

    @property
    def factor_inclusion_(self) -> pd.Series:
        """For each categorical column, the probability that any of its levels has a strong effect."""
        chances = {name: self.posterior_.any_strong(levels) for name, levels in self.encoder_.factors.items()}
        return (
            pd.Series(chances, dtype=float, name="inclusion")
            .rename_axis("factor")
            .sort_values(ascending=False)
        )

    @property
    def predictor_names_(self) -> list[str]:
        return list(self.encoder_.names)

    @property
    def diagnostics_(self) -> Diagnostics:
        return self.posterior_.run.diagnostics

    @property
    def notes_(self) -> list[str]:
        """What was dropped, filled or guessed, and what looks wrong."""
        return self.fit_.notes

    @property
    def outliers_(self) -> list[Hashable]:
        """Labels of the training rows that the other rows predict very badly."""
        return self.posterior_.design.labels[self.fit_.outliers].tolist()

    @property
    def fragile_(self) -> dict[str, Hashable]:
        """Findings that rest on one row, each with that row's label."""
        return self.fit_.fragile

    @property
    def min_effect_(self) -> float | None:
        """What counts as strong, in y's units per predictor SD; None under a spike and slab."""
        return self.posterior_.min_effect

    @property
    def n_rows_(self) -> int:
        return len(self.posterior_.design.scores)

    @property
    def encoder_(self) -> Encoder:
        return self.posterior_.design.encoder

    def summary(self, level: float = 0.9) -> pd.DataFrame:
        """Each predictor's inclusion probability and effect, with a central interval; strongest first."""
        return summarise(self.posterior_, level)

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """(lower, upper): a central interval for a new measurement at each row, noise included."""
        table = self.predict_table(X, level)
        return table["lower"].to_numpy(copy=True), table["upper"].to_numpy(copy=True)

    def predict_table(self, X: Any, level: float = 0.9) -> pd.DataFrame:
        """`mean, sd` (or `probability`), `lower, upper, outside_data` by row label; see also `.attrs["notes"]`."""
        return prediction_table(self.posterior_, self._encode(X), self.extrapolate, level)

    def outside_data(self, X: Any) -> np.ndarray:
        """Which rows go where the training rows did not: far out, to a new level, or along a constant column."""
        chunks = Forecast.in_chunks(self.posterior_, self._encode(X), self.extrapolate)
        return np.concatenate([chunk.outside for chunk in chunks])

    def to_arviz(self) -> Any:
        """The draws and the observed target, as an xarray DataTree for ArviZ."""
        from thinslab.posterior.export import to_datatree

        return to_datatree(self.posterior_)

    def save(self, path: StrPath) -> None:
        """Write a model file, which `thinslab.load` reads. It includes the training rows."""
        learnt = {name: value for name, value in vars(self).items() if name.endswith("_")}
        contents = {"estimator": type(self).__name__, "params": self.get_params(deep=False), "learnt": learnt}
        model_file.write(path, contents | {"fit": self.fit_})
