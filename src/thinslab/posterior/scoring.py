"""Judging predictions of rows that the model has not seen."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from thinslab.posterior.readings import Predicted

LEVEL = 0.9


def score_rows(predicted: Predicted, log_weights: np.ndarray | None = None) -> pd.DataFrame:
    """`observed, predicted, log_density, pit, censored` by row. The draws' weights must sum to 1."""
    log_density = predicted.log_density()
    if log_weights is None:
        log_weights = np.full((len(log_density), 1), -math.log(len(log_density)))
    weights = np.exp(log_weights)
    columns = {
        "observed": predicted.response.values,
        "predicted": np.sum(weights * predicted.expected(), axis=0),
        "log_density": logsumexp(log_weights + log_density, axis=0),
        "pit": np.sum(weights * predicted.cdf(), axis=0),
    }
    censored = predicted.response.censored
    return pd.DataFrame(columns, dtype=float).assign(censored=False if censored is None else censored != 0)


def replicate_labels(scores: np.ndarray) -> np.ndarray:
    """A number for each row, shared by rows with equal predictors."""
    return pd.factorize(np.array([(row + 0.0).tobytes() for row in scores], dtype=object))[0]


def standard_error(values: pd.Series, groups: np.ndarray | None = None) -> float:
    """Of the mean, ignoring blanks. Rows of one group count as one observation."""
    known = values.notna().to_numpy()
    deviations = (values - values.mean()).to_numpy()[known]
    totals = deviations if groups is None else pd.Series(deviations).groupby(groups[known]).sum().to_numpy()
    if len(totals) < 2:
        return math.nan
    return math.sqrt(np.sum(totals**2) * len(totals) / (len(totals) - 1)) / len(deviations)


@dataclass(frozen=True, eq=False)
class Scores:
    """Figures from a table of `score_rows`. For a two-valued target, readings are 0 and 1."""

    table: pd.DataFrame
    binary: bool

    @property
    def errors(self) -> pd.Series:
        """Blank for a censored row, whose true value is unknown."""
        return (self.table["observed"] - self.table["predicted"]).mask(self.table["censored"])

    @property
    def rmse(self) -> float:
        return _root_mean_square(self.errors)

    @property
    def baseline_errors(self) -> pd.Series:
        """The errors of predicting each row by the mean of the others."""
        observed = self.table["observed"].where(self.errors.notna())
        return (observed - observed.mean()) * observed.count() / max(observed.count() - 1, 1)

    @property
    def baseline_rmse(self) -> float:
        return _root_mean_square(self.baseline_errors)

    @property
    def r2(self) -> float:
        """The share of the baseline's squared error that the model removes; negative if it does worse."""
        return 1 - (self.rmse / self.baseline_rmse) ** 2 if self.baseline_rmse > 0 else math.nan

    @property
    def covered(self) -> pd.Series:
        """1 where the central 90% interval holds the reading. Blank for a two-valued target."""
        pit = self.table["pit"]
        return ((pit - 0.5).abs() <= LEVEL / 2).astype(float).where(pit.notna() & (not self.binary))

    @property
    def coverage(self) -> float:
        return float(self.covered.mean())

    @property
    def correct(self) -> pd.Series:
        """1 where the likelier class is the observed one. Blank unless the target is two-valued."""
        right = (self.table["predicted"] > 0.5) == (self.table["observed"] > 0.5)
        return right.astype(float).where(self.errors.notna() & self.binary)

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())


def _root_mean_square(values: pd.Series) -> float:
    known = values.dropna()
    return math.hypot(*known) / math.sqrt(len(known)) if len(known) else math.nan  # squares might overflow
