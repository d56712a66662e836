"""What a plan supposes to be true: effects that the user states, or draws from the posterior so far."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from thinslab import fitting
from thinslab.errors import InputError
from thinslab.lab.row_sources import Independent, Lookalikes, Pool, RowSource
from thinslab.lab.trials import Trial, as_encoded
from thinslab.posterior.design import Design
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.response import Response
from thinslab.priors.distributions import check_count, check_number
from thinslab.tables.encoder import Encoder, fit_encoder
from thinslab.tables.names import counted, require
from thinslab.tables.scaling import Scaling
from thinslab.tables.target import TargetTransform

_LEAST_WORTHWHILE = 0.05  # the posterior chance that there is anything to find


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
        params = model.get_params(deep=False)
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


@dataclass(frozen=True, eq=False)
class PosteriorSoFar:
    """The truth is a posterior draw with an effect worth finding; the rows measured so far are kept."""

    source: RowSource
    posterior: Posterior
    worthwhile: np.ndarray  # the draws that have such an effect
    settings: fitting.Settings
    context: fitting.Context
    least: float  # the smallest effect worth finding, in standard units per predictor SD
    fewest = 0

    @classmethod
    def of(cls, fit: fitting.Fit, pool: np.ndarray | None, min_effect: float | None) -> "PosteriorSoFar":
        posterior, design = fit.posterior, fit.posterior.design
        if min_effect is not None:
            check_number("min_effect", min_effect)
        least = fit.context.min_effect if min_effect is None else min_effect / posterior.response.unit
        worthwhile = np.zeros(len(posterior), bool)
        ever = np.flatnonzero(np.diff(posterior.strong.indptr))
        for block in posterior.run.draws.blocks(len(ever)):
            worthwhile |= _worth_finding(posterior, ever[block], least).any(axis=1)
        if worthwhile.mean() < _LEAST_WORTHWHILE:
            raise InputError(
                f"The posterior gives a {worthwhile.mean():.0%} chance that any effect exceeds "
                f"{least * posterior.response.unit:.3g} per SD, so there is nothing to plan for. Lower min_effect."
            )
        source = Lookalikes.of(design) if pool is None else Pool(pool)
        return cls(source, posterior, np.flatnonzero(worthwhile), fit.settings, fit.context, least)

    @property
    def size(self) -> int:
        return self.posterior.size

    @property
    def measured(self) -> int:
        return len(self.posterior.design.scores)

    def trial(self, count: int, rng: np.random.Generator) -> Trial:
        truth, design = _one_draw(self.posterior, rng.choice(self.worthwhile)), self.posterior.design
        strong = np.flatnonzero(np.diff(truth.strong.indptr))
        noise_stream, (rows, test_rows) = rng.spawn(1)[0], self.source.draw(count, rng)
        scores, test_scores = (design.scaling.scores(part)[0] for part in (rows, test_rows))
        test_values = _measure(truth, test_scores, noise_stream, noisy=not truth.response.binary)
        response = _extended(truth.response, _measure(truth, scores, noise_stream))
        labels = pd.RangeIndex(self.measured + count)
        design = replace(
            design, scores=np.vstack([design.scores, scores]), labels=labels, keys=None, saved_axes=None
        )
        wanted = strong[_worth_finding(truth, strong, self.least)[0]]
        return Trial(
            design, response, replace(self.context, rows=len(labels)), wanted, strong, test_rows, test_values
        )


def _worth_finding(posterior: Posterior, predictors: np.ndarray, least: float) -> np.ndarray:
    """(D, predictors): strong, and large enough. A slab also holds effects too small for any study to find."""
    per_sd = posterior.design.scaling.sd[predictors] / posterior.design.units[predictors]
    large = np.abs(posterior.standard_coef(predictors)) * per_sd > least
    return large & posterior.strong[:, predictors].toarray()


def _one_draw(posterior: Posterior, draw: int) -> Posterior:
    run = replace(posterior.run, draws=posterior.run.draws.take(np.array([draw])), chains=1)
    return replace(posterior, run=run, fitted_unshrunk=posterior.fitted_unshrunk[[draw]])


def _measure(
    truth: Posterior, scores: np.ndarray, rng: np.random.Generator, noisy: bool = True
) -> np.ndarray:
    """Standard readings, each as precise as a typical row so far."""
    observed, count = truth.response.observed, len(scores)
    noise = rng.standard_normal(count) if observed.df is None else rng.standard_t(observed.df, count)
    variance = truth.standard_noise[0] ** 2 + (0.0 if observed.known is None else np.median(observed.known))
    return truth.signal(truth.design.standard(scores))[0] + noisy * np.sqrt(variance) * noise


def _extended(response: Response, standard: np.ndarray) -> Response:
    """With new readings, none of them censored."""
    values = (standard > 0).astype(float) if response.binary else response.in_user_units(standard)
    added = {"values": values}
    if response.observed.known is not None:
        slope = np.exp(response.transform.log_jacobian(values)) / response.unit
        added["sd"] = np.sqrt(np.median(response.observed.known)) / slope
    if response.censored is not None:
        added["censored"] = np.zeros(len(values))
    changes: dict[str, Any] = {name: np.append(getattr(response, name), new) for name, new in added.items()}
    return replace(response, **changes)
