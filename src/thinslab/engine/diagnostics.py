"""Whether the chains agree, judged on the scales and on the coefficients that can matter."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

RHAT_LIMIT = 1.01
ESS_TARGET = 400
_LEAST_WATCHED, _MOST_WATCHED = 4, 40
_WATCHED_INCLUSION = 0.02


@dataclass(frozen=True)
class Diagnostics:
    """The worst rank-normalised split R-hat and bulk effective sample size, and the sweeps per chain."""

    max_rhat: float
    min_ess: float
    sweeps: int

    @property
    def converged(self) -> bool:
        return bool(self.max_rhat <= RHAT_LIMIT and self.min_ess >= ESS_TARGET)

    @property
    def shortfall(self) -> float:
        """Roughly how many times longer the chains must be."""
        return max((self.max_rhat - 1) / (RHAT_LIMIT - 1), ESS_TARGET / self.min_ess)


def watched_predictors(inclusion: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The rest are hardly ever active, and are drawn almost afresh in every sweep."""
    count = np.clip(np.sum(inclusion >= _WATCHED_INCLUSION), _LEAST_WATCHED, _MOST_WATCHED)
    return np.argsort(-(inclusion + 1e-3 * np.abs(means)))[:count]


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Rank-normalised draws. ArviZ would rank them three times over, which takes a fifth of a small fit."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - (ties - 1) / 2
    return special.ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[places].reshape(values.shape)


def diagnose(watched: np.ndarray, chains: int, sweeps: int) -> Diagnostics:
    """`watched` is (D, series), the chains one after another."""
    from arviz_stats.base import array_stats

    if len(watched) < 8 * chains:
        return Diagnostics(math.inf, 1.0, sweeps)
    series = watched.T[watched.min(axis=0) < watched.max(axis=0)].reshape(-1, chains, len(watched) // chains)
    if len(series) == 0:
        return Diagnostics(1.0, len(watched), sweeps)
    bulk = np.array([_normal_scores(each) for each in series])
    both = np.array([*bulk, *(_normal_scores(np.abs(each - np.median(each))) for each in series)])
    half = series.shape[2] // 2
    compared = both if chains > 1 else both[:, 0, : 2 * half].reshape(-1, 2, half)
    with np.errstate(invalid="ignore", divide="ignore"):
        rhat, ess = array_stats.rhat(compared, method="split"), array_stats.ess(bulk, method="mean")
    return Diagnostics(float(np.nanmax(rhat)), float(np.nanmin(ess)), sweeps)
