"""How probable the training readings are under predictions of them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from thinslab.engine.held_out import held_out_residuals
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.response import Response


@dataclass(frozen=True, eq=False)
class Predicted:
    """For each draw and row, a normal belief about the noise-free value, and the noise; all standard."""

    response: Response  # of the rows predicted
    mean: np.ndarray  # (D, rows)
    signal_variance: np.ndarray  # (D, rows)
    noise: np.ndarray  # (D, 1)

    def log_density(self) -> np.ndarray:
        """(D, rows) of each reading, in the user's units."""
        response, variance = self.response, self.signal_variance + self.noise**2
        standard = -0.5 * ((response.standard - self.mean) ** 2 / variance + np.log(2 * math.pi * variance))
        return standard - math.log(response.unit) + response.transform.log_jacobian(response.values)

    def cdf(self) -> np.ndarray:
        """(D, rows) the chance of a lower reading."""
        return ndtr((self.response.standard - self.mean) / np.sqrt(self.signal_variance + self.noise**2))


def held_out(posterior: Posterior, most_draws: int) -> Predicted:
    """Each training row predicted from the others, given each of an even spread of the drawn variances.

    The variances have seen every row, so weight draw d for row i by 1 / density before averaging.
    """
    draws = posterior.run.draws.take(slice(None, None, math.ceil(len(posterior) / most_draws)))
    response = posterior.response
    residuals, variances = held_out_residuals(posterior.design.rotation, response.standard, draws)
    noise = np.exp(draws.log_scales[:, :1])
    return Predicted(response, response.standard - residuals, np.maximum(variances - noise**2, 0.0), noise)
