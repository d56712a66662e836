"""A plan that supposes the effects that the user states."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thinslab import fitting
from thinslab.errors import InputError
from thinslab.lab.row_sources import Independent, Pool, RowSource
from thinslab.lab.trials import Trial, as_encoded
from thinslab.posterior.design import Design
from thinslab.posterior.response import Response
from thinslab.priors.distributions import check_count, check_number
from thinslab.tables.encoder import Encoder, fit_encoder
from thinslab.tables.names import counted, require
from thinslab.tables.scaling import Scaling
from thinslab.tables.target import TargetTransform


@dataclass(frozen=True, eq=False)
class StatedEffects:
    """y = Σ effect · (predictor in SDs) + noise, with a normal weak effect on every other predictor."""

    source: RowSource
    encoder: Encoder
    centre: np.ndarray
    sd: np.ndarray  # 0 where the predictor never varies
    effects: np.ndarray
    places: np.ndarray | None  # None puts the effects on other predictors in each replicate
    noise_sd: float
    weak_sd: float
    settings: fitting.Settings
    params: dict[str, Any]
    measured = 0

    @classmethod
    def of(
        cls, predictors: Any, effects: Any, noise_sd: float, weak_sd: float, model: Any
    ) -> "StatedEffects":
        check_number("noise_sd", noise_sd, zero_allowed=True)
        check_number("weak_sd", weak_sd, zero_allowed=True)
        params = model.get_params(deep=False) if hasattr(model, "_settings") else {}
        if "noise_sd" not in params or params["transform"] is not None:
            raise InputError("model must be a SparseRegressor with no transform. State effects on its scale.")
        source, encoder, centre, sd = _predictors(predictors, params)
        sizes, places = _effects(effects, encoder.names, _open_places(encoder, sd))
        return cls(source, encoder, centre, sd, sizes, places, noise_sd, weak_sd, model._settings(), params)

    @property
    def size(self) -> int:
        return len(self.sd)

    @property
    def fewest(self) -> int:
        return 3 + len(self.encoder.always)

    def trial(self, count: int, rng: np.random.Generator) -> Trial:
        places = self.places
        if places is None:
            places = rng.choice(_open_places(self.encoder, self.sd), len(self.effects), replace=False)
        coef = self.weak_sd * rng.standard_normal(self.size)
        coef[places] = self.effects
        coef /= np.where(self.sd > 0, self.sd, np.inf)
        noise_stream, (rows, test_rows) = rng.spawn(1)[0], self.source.draw(count, rng)
        test_y, y = (
            (part - self.centre) @ coef + self.noise_sd * noise_stream.standard_normal(len(part))
            for part in (test_rows, rows)
        )
        params = self.params
        design = Design.fit(
            self.encoder, as_encoded(self.encoder, rows), params["fit_intercept"], params["standardize"]
        )
        response = Response.fit(y, TargetTransform(), design, df=params["noise_df"])
        context = fitting.context_of(design, response, self.settings)
        return Trial(
            design, response, context, places, places, test_rows, (test_y - response.origin) / response.unit
        )


def _predictors(predictors: Any, params: dict[str, Any]) -> tuple[RowSource, Encoder, np.ndarray, np.ndarray]:
    """The source of rows, their encoding, and each predictor's mean and SD."""
    always = params["always"] or ()
    if np.ndim(predictors) == 0:
        check_count("predictors", predictors)
        encoder, _ = fit_encoder(np.random.default_rng(0).random((3, predictors)), always=always)
        return Independent(predictors), encoder, np.zeros(predictors), np.ones(predictors)
    encoder, pool = fit_encoder(predictors, params["features"], always=always)
    scaling = Scaling.fit(pool.matrix, encoder.indicators, True, None)
    return Pool(pool.matrix), encoder, scaling.centre, scaling.sd * scaling.tested


def _open_places(encoder: Encoder, sd: np.ndarray) -> np.ndarray:
    """The predictors on which there could be an effect to find."""
    varies = sd > 0
    varies[encoder.always] = False
    return np.flatnonzero(varies)


def _effects(effects: Any, names: list[str], open_places: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    named = dict(effects) if isinstance(effects, Mapping | pd.Series) else None
    try:
        sizes = np.array(effects if named is None else list(named.values()), float, ndmin=1)
    except (TypeError, ValueError):
        sizes = np.empty(0)
    if sizes.ndim != 1 or not sizes.size or not np.all(np.isfinite(sizes) & (sizes != 0)):
        raise InputError(
            f"effects must be one or more numbers other than 0, or a dict of them; got {effects!r}."
        )
    if len(sizes) > len(open_places):
        raise InputError(
            f"There are {len(sizes)} effects, but only {counted(len(open_places), 'predictor')} to have them."
        )
    if named is None:
        return sizes, None
    places = np.array([require(str(name), names, "an effect", "The pool") for name in named])
    for at, place in enumerate(places):
        if place not in open_places or place in places[:at]:
            raise InputError(
                f"{names[place]!r} is constant, named twice or always kept, so it cannot be sought."
            )
    return sizes, places
