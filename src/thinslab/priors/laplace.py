"""The Bayesian lasso: a normal whose variance is exponential with mean 2 · scale²."""

import math
from dataclasses import dataclass

import numpy as np

from thinslab.engine import elementary
from thinslab.engine.model import Scale, VarianceLaw, VariancePrior
from thinslab.priors.base import Context, Prior
from thinslab.priors.distributions import HalfCauchy, Hyperparameter, check_hyperparameter, resolve_scale


def _quantiles(values: np.ndarray, count: int, stretch: float, scale: float, slab: float) -> float:
    for j in range(count):
        values[j] = 2 * scale**2 * max(-values[j], 1e-30)
    return 0.0


def _log_tails(values: np.ndarray, count: int, stretch: float, scale: float, slab: float) -> float:
    for j in range(count):
        values[j] /= -2 * scale**2
    return 0.0


def _log_density(values: np.ndarray, count: int, stretch: float, scale: float, slab: float) -> float:
    total = 0.0
    for j in range(count):
        relative = stretch * values[j] / (2 * scale**2)
        total += elementary.log(relative) - relative
    return total


@dataclass(frozen=True)
class Laplace(Prior):
    """p(β_j) ∝ exp(−|β_j| / scale). It shrinks strong effects as well as weak ones."""

    scale: Hyperparameter = None

    def __post_init__(self) -> None:
        check_hyperparameter("scale", self.scale)

    def resolve(self, context: Context) -> VariancePrior:
        default = HalfCauchy(math.sqrt(0.25 / context.predictors)).as_scale(1.0)
        law = VarianceLaw(_quantiles, _log_tails, _log_density, scale_family=True)
        return VariancePrior(resolve_scale(self.scale, context.unit, default), Scale.fixed(math.inf), law)
