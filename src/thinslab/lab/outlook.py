"""The draws × candidates matrix that proposals come from, and the chances that it implies."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from thinslab.lab.goal import Goal
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.prediction import Forecast
from thinslab.tables.encoding import Encoded

_DRAWS = 1000
_WILD_SDS = 1000.0
_NEGLIGIBLE_SDS = 6.0


@dataclass(frozen=True, eq=False)
class Outlook:
    """A posterior, seen with a goal in mind. Signals are (draws, rows), in standard units."""

    posterior: Posterior
    goal: Goal
    extrapolate: bool

    @classmethod
    def of(cls, posterior: Posterior, goal: Goal, extrapolate: bool) -> "Outlook":
        return cls(posterior.thinned(_DRAWS), goal, extrapolate)

    def forecast(self, rows: Encoded, chosen: np.ndarray) -> Forecast:
        """A wild value is an overflow or a slip, so it earns its row nothing."""
        forecast = Forecast.at(self.posterior, rows, self.extrapolate, chosen)
        if self.extrapolate or not forecast.outside.any():
            return forecast
        scaling = self.posterior.design.scaling
        wild = scaling.tested & (np.abs(rows.matrix[chosen] - scaling.centre) / _WILD_SDS > scaling.sd)
        return replace(forecast, standard=np.where(wild, 0.0, forecast.standard))

    @cached_property
    def best(self) -> float:
        """The best reading so far, in the user's units. For classes, the hidden value that divides them."""
        response = self.posterior.response
        return 0.0 if response.binary else self.goal.best(response.values)

    def merit(self, signal: np.ndarray) -> np.ndarray:
        response = self.posterior.response
        return self.goal.merit(signal if self.goal.direction else response.in_user_units(signal))

    def noise(self, slot: int) -> np.ndarray:
        """(draws, 1) errors for one place in the batch. Its rivals share them, so luck favours none."""
        return (
            self.posterior.reading_scale * np.random.default_rng(slot).permutation(self._quantiles)[:, None]
        )

    @cached_property
    def _quantiles(self) -> np.ndarray:
        draws, df = len(self.posterior), self.posterior.response.df
        levels = (np.arange(draws) + 0.5) / draws
        return ndtri(levels) if df is None else stdtrit(df, levels)

    def chances(self, signal: np.ndarray, margin: float) -> np.ndarray:
        """For each draw and row, the chance that a reading beats the best so far by more than `margin`."""
        low, high = map(self._standard_limit, self.goal.better_than(self.best, margin))
        if self.goal.direction < 0:
            return self._above(-high, -signal)
        return self._above(low, signal) - (0.0 if self.goal.direction else self._above(high, signal))

    def _above(self, limit: float, signal: np.ndarray) -> np.ndarray:
        scores = (signal - limit) / self.posterior.reading_scale
        if self.posterior.response.df is not None:
            return stdtr(self.posterior.response.df, scores)
        chances, possible = np.zeros_like(scores), scores > -_NEGLIGIBLE_SDS
        chances[possible] = ndtr(scores[possible])
        return chances

    def _standard_limit(self, value: float) -> float:
        """No reading lies beyond the target's bounds, so a limit there is infinitely far."""
        response = self.posterior.response
        least, most = response.transform.inverse(np.array([-math.inf, math.inf]))
        if not least < value < most:
            return -math.inf if value <= least else math.inf
        return float((response.transform.forward(np.array([value]))[0] - response.origin) / response.unit)
