"""Standardising predictors, and damping values far outside the training data."""

from dataclasses import dataclass

import numpy as np

_LINEAR_SDS = 5.0
_MOST_EXTRA_SDS = 5.0
_INDICATOR_SD = 0.5  # one scale for all levels, or a rare level would be allowed the largest effect
_UNTESTED_SDS = 3.0
_POOL_ROWS = 5000  # enough to judge a scale


@dataclass(frozen=True, eq=False)
class Scaling:
    """A predictor's *score* is (value − centre) / sd. It is linear between `low` and `high`."""

    centre: np.ndarray
    sd: np.ndarray  # 0 where no row has shown how the column varies
    low: np.ndarray
    high: np.ndarray
    tested: np.ndarray  # whether the training rows say anything about its effect

    @classmethod
    def fit(
        cls, matrix: np.ndarray, indicators: np.ndarray, centred: bool, pool: np.ndarray | None
    ) -> "Scaling":
        least, most = matrix.min(axis=0), matrix.max(axis=0)
        size = np.maximum(np.maximum(-least, most), np.finfo(float).tiny)
        varies = most / size - least / size > 1e-14  # less is rounding, as in a sum of shares
        relative = matrix / size  # squares of the values themselves may overflow
        centre = np.where(varies, relative.mean(axis=0) * size, matrix[0])
        sd = np.where(varies, relative.std(axis=0) * size, 0.0)
        if not centred:  # without an intercept, a column of ones is a predictor like any other
            sd, varies = np.where(varies, sd, np.abs(centre)), varies | (centre != 0)
        if pool is not None and len(pool):
            sd = _pooled_sd(centre, sd, len(matrix), pool[:: 1 + len(pool) // _POOL_ROWS])
        sd = np.where(indicators, _INDICATOR_SD, sd)
        divisor = np.where(sd > 0, sd, 1.0)
        low = np.minimum((least - centre) / divisor, -_LINEAR_SDS)
        return cls(centre, sd, low, np.maximum((most - centre) / divisor, _LINEAR_SDS), varies)

    def scores(self, matrix: np.ndarray, extrapolate: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The scores, and which rows lie outside the data.

        Beyond the linear range a score grows as log1p, and levels off so that 1e163 counts for no more
        than 1e9. Any change in a column of unknown scale counts as one SD.
        """
        with np.errstate(over="ignore"):
            scores = matrix - self.centre
            scores /= np.where(self.sd > 0, self.sd, 1.0)
        if not self.tested.all():
            untested = ~self.tested
            changed = np.abs(matrix[:, untested] - self.centre[untested]) > 1e-14 * np.abs(
                self.centre[untested]
            )
            known = np.clip(scores[:, untested], -_UNTESTED_SDS, _UNTESTED_SDS)
            scores[:, untested] = changed * np.where(self.sd[untested] > 0, known, np.sign(known))
        rows, columns = np.nonzero((scores < self.low) | (scores > self.high))
        if not extrapolate:
            scores[rows, columns] = _damped(scores[rows, columns], self.low[columns], self.high[columns])
        outside = scores[:, ~self.tested].any(axis=1)
        outside[rows] = True
        return scores, outside


def _damped(scores: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    inside = np.clip(scores, low, high)
    beyond = scores - inside
    return inside + np.sign(beyond) * _MOST_EXTRA_SDS * np.tanh(np.log1p(np.abs(beyond)) / _MOST_EXTRA_SDS)


def _pooled_sd(centre: np.ndarray, sd: np.ndarray, training_rows: int, pool: np.ndarray) -> np.ndarray:
    """The SD over training rows and candidates, with wild candidates damped first."""
    with np.errstate(over="ignore"):
        deviations, unit = pool - centre, sd.copy()
        for column in np.flatnonzero((sd == 0) & deviations.any(axis=0)):
            unit[column] = np.median(np.abs(deviations[deviations[:, column] != 0, column]))
        scores = _damped(deviations / np.where(unit > 0, unit, 1.0), -_LINEAR_SDS, _LINEAR_SDS)
    rows = training_rows + len(pool)
    variance = (training_rows * (sd > 0) + np.sum(scores**2, axis=0)) / rows - (
        scores.sum(axis=0) / rows
    ) ** 2
    return unit * np.sqrt(variance)
