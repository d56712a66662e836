"""What new rows will read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from thinslab.engine.model import BULK
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.summary import central_interval, spread
from thinslab.tables.encoder import Encoded

_SIMULATED = 8000  # measurements simulated for each row
_CHUNK_ROWS = 500


@dataclass(frozen=True, eq=False)
class Forecast:
    """The posterior at some new rows. Draws are (D, rows), in standard units, so keep rows to a chunk.

    A row is *untested* where it varies a predictor that was constant in training, or has a new level.
    The data say nothing there, so the prior's variance is added.
    """

    posterior: Posterior
    standard: np.ndarray
    outside: np.ndarray
    unseen: dict[str, np.ndarray]

    @classmethod
    def at(
        cls, posterior: Posterior, rows: Encoded, extrapolate: bool, chosen: slice | np.ndarray = slice(None)
    ) -> "Forecast":
        scores, outside = posterior.design.scaling.scores(rows.matrix[chosen], extrapolate)
        unseen = {name: new[chosen] for name, new in rows.unseen.items()}
        outside = np.any([outside, rows.unreadable[chosen], *unseen.values()], axis=0)
        return cls(posterior, posterior.design.standard(scores), outside, unseen)

    @classmethod
    def in_chunks(cls, posterior: Posterior, rows: Encoded, extrapolate: bool) -> Iterator["Forecast"]:
        for start in range(0, max(len(rows.matrix), 1), _CHUNK_ROWS):
            yield cls.at(posterior, rows, extrapolate, slice(start, start + _CHUNK_ROWS))

    @cached_property
    def tested_signal(self) -> np.ndarray:
        return self.posterior.signal(self._tested)

    @property
    def mean_signal(self) -> np.ndarray:
        return self.posterior.mean_signal(self._tested)

    def joint_signal(self) -> np.ndarray:
        """Noise-free draws, with untested effects drawn too. Draw d is the same function in every chunk."""
        signal = self.tested_signal
        for stream, weights, sd in self._untested():
            normals = [np.random.default_rng([column, 0]).standard_normal(len(signal)) for column in stream]
            signal = signal + (np.transpose(normals) * sd[:, None]) @ weights.T
        return signal

    def measurements(self) -> np.ndarray:
        """(rows, many) simulated readings in the user's units, or draws of a class's probability.

        A row's do not depend on the other rows.
        """
        posterior, response = self.posterior, self.posterior.response
        if response.binary:
            return ndtr(np.ascontiguousarray(self.joint_signal().T) / posterior.standard_noise)
        variance = posterior.reading_scale**2
        for _, weights, sd in self._untested():
            variance = variance + sd[:, None] ** 2 * np.sum(weights**2, axis=1)
        signal = np.ascontiguousarray(self.tested_signal.T)[:, None, :]
        simulated = signal + np.sqrt(variance).T[:, None, :] * _balanced_noise(len(posterior), response.df)
        return response.in_user_units(simulated.reshape(len(signal), math.prod(simulated.shape[1:])))

    def mean(self) -> np.ndarray:
        if self._linear:
            return self.posterior.response.in_user_units(self.mean_signal)
        return self.measurements().mean(axis=1)

    def table(self, level: float) -> pd.DataFrame:
        readings = self.measurements()
        mean = self.mean() if self._linear else readings.mean(axis=1)
        lower, upper = central_interval(readings, level)
        centre = (
            {"probability": mean}
            if self.posterior.response.binary
            else {"mean": mean, "sd": spread(readings)}
        )
        return pd.DataFrame(centre | {"lower": lower, "upper": upper, "outside_data": self.outside})

    @property
    def _linear(self) -> bool:
        return self.posterior.response.transform.is_identity and not self.posterior.response.binary

    def _factors(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each factor: its trained levels, its untrained ones, and the rows with a level that has no column."""
        design = self.posterior.design
        for name, levels in design.encoder.factors.items():
            trained = design.scaling.tested[levels] | (design.scaling.centre[levels] > 0.5)
            yield levels[trained], levels[~trained], self.unseen[name]

    @cached_property
    def _tested(self) -> np.ndarray:
        """The standard predictors, with a level that training never saw replaced by the average level."""
        design, standard = self.posterior.design, self.standard
        for trained, untrained, unseen in self._factors():
            if (new := unseen | standard[:, untrained].any(axis=1)).any():
                average = (
                    1 / len(trained) - design.intercept * design.scaling.centre[trained]
                ) / design.units[trained]
                standard = standard.copy()
                standard[np.ix_(new, trained)] = average
        return standard

    def _untested(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Groups of effects with no data: a number naming each, their (rows, k) weights, and their (D,) SD."""
        posterior = self.posterior
        loose = ~posterior.design.scaling.tested & self.standard.any(axis=0)
        for trained, untrained, unseen in self._factors():
            loose[trained] = loose[untrained] = False
            weights = np.column_stack([(self.standard[:, untrained] != 0) & ~unseen[:, None], unseen])
            if weights.any():
                yield (
                    np.append(untrained, trained[0]),
                    weights.astype(float),
                    _new_level_sd(posterior, trained),
                )
        if loose.any():
            yield np.flatnonzero(loose), self.standard[:, loose], _typical_effect(posterior)


def _typical_effect(posterior: Posterior) -> np.ndarray:
    """The root mean variance of the fitted coefficients: an untested one is exchangeable with them."""
    draws = posterior.run.draws
    background = (
        draws.backgrounds.mean(axis=1) if draws.backgrounds.size else np.exp(2 * draws.log_scales[:, BULK])
    )
    excess = np.bincount(draws.owners, draws.excess, len(draws))
    return np.sqrt(background + excess / len(posterior.design.selectable))


def _new_level_sd(posterior: Posterior, trained: np.ndarray) -> np.ndarray:
    """A new level differs from the average as the known levels do, and at least as any new effect would."""
    unit = posterior.design.units[trained[0]]
    among = np.var(posterior.standard_coef(trained), axis=1, ddof=1) if len(trained) > 1 else 0.0
    return np.sqrt(np.maximum(among, _typical_effect(posterior) ** 2) * (1 + 1 / len(trained))) / unit


@lru_cache(maxsize=4)
def _balanced_noise(draws: int, df: float | None) -> np.ndarray:
    """(repeats, draws) quantiles of unit noise in pairs of opposite sign, which add less error than random ones."""
    pairs = math.ceil(_SIMULATED / 2 / draws)
    levels = (np.arange(pairs)[:, None] + (np.random.default_rng(0).permutation(draws) + 0.5) / draws) / pairs
    half = ndtri(levels / 2) if df is None else stdtrit(df, levels / 2)
    return np.concatenate([half, -half])


def prediction_table(posterior: Posterior, rows: Encoded, extrapolate: bool, level: float) -> pd.DataFrame:
    chunks = Forecast.in_chunks(posterior, rows, extrapolate)
    table = pd.concat([chunk.table(level) for chunk in chunks]).set_axis(rows.labels)
    table.attrs["notes"] = list(rows.notes)
    return table
