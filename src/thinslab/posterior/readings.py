"""How probable the training readings are under predictions of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, log_softmax, ndtr, softmax

from thinslab.engine.held_out import held_out_moments
from thinslab.engine.model import NOISE
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.response import Response


@dataclass(frozen=True, eq=False)
class Predicted:
    """For each draw and row, a normal belief about the noise-free value, and the noise; all standard."""

    response: Response  # of the rows predicted
    mean: np.ndarray  # (D, rows)
    signal_variance: np.ndarray | float  # (D, rows)
    noise: np.ndarray  # (D, 1)

    def log_density(self) -> np.ndarray:
        """(D, rows) of each reading, in the user's units; a log probability for a class or a censored row."""
        response, sides = self.response, self.response.observed.sides
        units = response.transform.log_jacobian(response.values) - math.log(response.unit)
        total = None
        for log_share, sd in self._mixture():
            gaps = (response.observed.values - self.mean) / sd
            term = units - 0.5 * gaps**2 - np.log(math.sqrt(2 * math.pi) * sd)
            if sides is not None:
                term[:, sides != 0] = log_ndtr(-sides[sides != 0] * gaps[:, sides != 0])
            total = term + log_share if total is None else np.logaddexp(total, term + log_share)
        return np.asarray(total)

    @cached_property
    def held_out_weights(self) -> np.ndarray:
        """(D, rows) ∝ 1 / density: what undoes each row's own influence on the draws of `held_out`."""
        return softmax(-self.log_density(), axis=0)

    def cdf(self) -> np.ndarray:
        """(D, rows) the chance of a lower reading; a class or a censored row takes the middle of its range."""
        observed = self.response.observed
        terms = (math.exp(share) * ndtr((observed.values - self.mean) / sd) for share, sd in self._mixture())
        below = np.asarray(sum(terms))
        if observed.sides is None:
            return below
        return np.where(observed.sides, (below + (observed.sides > 0)) / 2, below)

    def expected(self) -> np.ndarray:
        """(D, rows) the mean reading in the user's units, or the probability of the positive class."""
        if self.response.binary:
            return ndtr(self.mean / self._sd(1.0))
        if self.response.transform.is_identity:
            return self.response.in_user_units(self.mean)
        nodes, weights = np.polynomial.hermite_e.hermegauss(12)
        sd, shares = self._sd(1.0), weights / weights.sum()
        pairs = zip(nodes, shares, strict=True)
        return np.asarray(
            sum(share * self.response.in_user_units(self.mean + node * sd) for node, share in pairs)
        )

    def _sd(self, weight: float) -> np.ndarray:
        known = self.response.observed.known
        return np.sqrt(self.signal_variance + weight * self.noise**2 + (0.0 if known is None else known))

    def _mixture(self) -> Iterator[tuple[float, np.ndarray]]:
        """A reading is a mixture of normals: their log shares and SDs. Student-t noise takes a quadrature."""
        df = self.response.df
        if df is None:
            yield 0.0, self._sd(1.0)
            return
        grid = np.linspace(-2.6, 4.2, 56)  # stretched, so that it reaches the weight of a gross outlier
        log_weights = math.sqrt(2 / df) * np.sinh(grid)
        log_shares = log_softmax(np.log(np.cosh(grid)) - df / 2 * (log_weights + np.exp(-log_weights)))
        for log_share, log_weight in zip(log_shares, log_weights, strict=True):
            yield log_share, self._sd(math.exp(log_weight))


def held_out(posterior: Posterior, most_draws: int) -> Predicted:
    """Each training row predicted from the others, given each of an even spread of the drawn variances.

    The variances have seen every row, so weight draw d for row i by 1 / density before averaging.
    """
    draws = posterior.run.draws.take(slice(None, None, math.ceil(len(posterior) / most_draws)))
    means, variances = held_out_moments(posterior.design.rotation, posterior.response.observed, draws)
    return Predicted(posterior.response, means, variances, np.exp(draws.log_scales[:, NOISE, None]))
