"""The normal prior."""

import math
from dataclasses import dataclass

from thinslab.engine.model import Scale, VariancePrior
from thinslab.priors.base import Context, Prior
from thinslab.priors.distributions import HalfCauchy, Hyperparameter, check_hyperparameter, resolve_scale


@dataclass(frozen=True)
class Ridge(Prior):
    """β_j ~ N(0, scale²): every predictor matters a little."""

    scale: Hyperparameter = None

    def __post_init__(self) -> None:
        check_hyperparameter("scale", self.scale)

    def resolve(self, context: Context) -> VariancePrior:
        default = HalfCauchy(math.sqrt(0.5 / context.predictors)).as_scale(1.0)
        return VariancePrior(resolve_scale(self.scale, context.unit, default), Scale.fixed(math.inf))
