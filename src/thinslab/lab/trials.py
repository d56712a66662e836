"""One simulated experiment, and how well a fit to it recovers the truth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from thinslab import fitting
from thinslab.lab.quick_fit import quick_posterior
from thinslab.posterior.design import Design
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.prediction import Forecast
from thinslab.posterior.response import Response
from thinslab.priors.base import Context
from thinslab.tables.encoder import Encoded, Encoder

_LEVEL = 0.9


class Outcome(NamedTuple):
    power: float
    false_discoveries: float
    rmse: float
    coverage: float


@dataclass(frozen=True, eq=False)
class Trial:
    design: Design
    response: Response
    context: Context
    wanted: np.ndarray  # the predictors that must be found
    strong: np.ndarray  # those, and any others that it is no error to find
    test_rows: np.ndarray
    test_values: np.ndarray  # standard new measurements; for classes, the noise-free hidden values

    def outcome(self, settings: fitting.Settings) -> Outcome:
        posterior = quick_posterior(self.design, self.response, settings, self.context, self.wanted)
        chances, owner = _chances(posterior)
        found = np.intersect1d(np.flatnonzero(chances > 0.5), self.design.selectable)
        false = np.setdiff1d(owner[found], owner[self.strong])
        forecast = Forecast.at(posterior, as_encoded(self.design.encoder, self.test_rows), extrapolate=False)
        errors, ranks = (_class_errors if self.response.binary else _errors)(forecast, self.test_values)
        covered = np.abs(ranks - 0.5) < _LEVEL / 2
        rmse = np.hypot.reduce(errors) / np.sqrt(len(errors))
        return Outcome(float(np.all(chances[self.wanted] > 0.5)), len(false), rmse, covered.mean())


def as_encoded(encoder: Encoder, matrix: np.ndarray) -> Encoded:
    """Simulated predictors, with no row unreadable or of an unknown level."""
    none = np.zeros(len(matrix), bool)
    return Encoded(matrix, pd.RangeIndex(len(matrix)), [], dict.fromkeys(encoder.factors, none), None, none)


def _chances(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """Inclusion, and the predictor that stands for each: a factor's only two levels are one finding."""
    chances, owner = posterior.inclusion.copy(), np.arange(posterior.size)
    for levels in posterior.design.encoder.factors.values():
        if len(levels) == 2:
            chances[levels], owner[levels] = posterior.any_strong(levels), levels[0]
    return chances, owner


def _errors(forecast: Forecast, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each prediction's error, and the share of its predictive distribution below the measurement."""
    response, known = forecast.posterior.response, forecast.posterior.response.observed.known
    noise = np.sqrt(forecast.posterior.standard_noise**2 + (0.0 if known is None else np.median(known)))
    distances = (values - forecast.joint_signal()) / noise[:, None]
    below = special.ndtr(distances) if response.df is None else special.stdtr(response.df, distances)
    return response.unit * (forecast.mean_signal - values), below.mean(axis=0)


def _class_errors(forecast: Forecast, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for each row's true probability."""
    signal, noise = forecast.joint_signal(), forecast.posterior.standard_noise[0]
    errors = special.ndtr(signal / noise).mean(axis=0) - special.ndtr(hidden / noise)
    return errors, np.mean(signal < hidden, axis=0)
