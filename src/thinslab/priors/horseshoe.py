"""The horseshoe, and its regularized form: 1 / v = 1 / (τλ)² + 1 / c², with λ half-Cauchy.

The plain horseshoe is the case c = ∞.
"""

import math
from dataclasses import dataclass

import numpy as np

from thinslab.engine import elementary
from thinslab.engine.model import Scale, VarianceLaw, VariancePrior
from thinslab.priors.base import DEFAULT_MIN_EFFECT, Context, Prior
from thinslab.priors.distributions import (
    HalfCauchy,
    Hyperparameter,
    check_hyperparameter,
    check_number,
    inverse_chi,
    resolve_scale,
)


def _quantiles(values: np.ndarray, count: int, stretch: float, tau: float, slab: float) -> float:
    for j in range(count):
        tail = max(elementary.exp(values[j]), 1e-60)
        raw = (tau * elementary.sin_quarter(max(1 - tail, 1e-17)) / elementary.sin_quarter(tail)) ** 2
        values[j] = min(raw / (1 + raw / slab**2), (1 - 1e-12) * slab**2)
    return 0.0


def _log_tails(values: np.ndarray, count: int, stretch: float, tau: float, slab: float) -> float:
    for j in range(count):
        headroom = max(1 - values[j] / slab**2, 0.0)
        values[j] = math.log(math.atan(tau * math.sqrt(headroom / values[j])) * 2 / math.pi)
    return 0.0


def _log_density(values: np.ndarray, count: int, stretch: float, tau: float, slab: float) -> float:
    total, outside = 0.0, 0
    for j in range(count):
        relative, headroom = stretch * values[j] / tau**2, 1 - stretch * values[j] / slab**2
        outside += headroom <= 0
        total += 0.5 * elementary.log(relative / (headroom * (headroom + relative) ** 2))
    return -math.inf if outside else total


@dataclass(frozen=True)
class Horseshoe(Prior):
    """β_j ~ N(0, (global_scale · λ_j)²), with λ_j ~ HalfCauchy(1).

    `expected_active`, about how many effects exceed `min_effect`, is another way to give `global_scale`.
    """

    global_scale: Hyperparameter = None
    expected_active: float | None = None

    def __post_init__(self) -> None:
        check_hyperparameter("global_scale", self.global_scale)
        self._refuse_both("global_scale", "expected_active")
        if self.expected_active is not None:
            check_number("expected_active", self.expected_active)

    def _slab(self, context: Context) -> Scale:
        return Scale.fixed(math.inf)

    def resolve(self, context: Context) -> VariancePrior:
        # P(|β| > m) is close to τ / 2m while that is small.
        strong = DEFAULT_MIN_EFFECT if self.expected_active is None else context.min_effect
        default = HalfCauchy(2 * strong * context.odds_of_active(self.expected_active)).as_scale(1.0)
        slab = self._slab(context)
        law = VarianceLaw(_quantiles, _log_tails, _log_density, scale_family=not slab.learnt)
        return VariancePrior(resolve_scale(self.global_scale, context.unit, default), slab, law)

    def hyperparameters(
        self,
        context: Context,
        bulk: np.ndarray,
        slab: np.ndarray,
        counts: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, np.ndarray]:
        return {"global_scale": bulk}


@dataclass(frozen=True)
class RegularizedHorseshoe(Horseshoe):
    """The horseshoe of Piironen and Vehtari (2017), whose largest effects are held within a slab of SD c.

    c² ~ InvGamma(slab_df / 2, slab_df · slab_scale² / 2). `slab_scale` defaults to the target's SD.
    """

    slab_scale: float | None = None
    slab_df: float = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("slab_df", self.slab_df)
        if self.slab_scale is not None:
            check_number("slab_scale", self.slab_scale)

    def _slab(self, context: Context) -> Scale:
        return inverse_chi(1.0 if self.slab_scale is None else self.slab_scale / context.unit, self.slab_df)

    def hyperparameters(
        self,
        context: Context,
        bulk: np.ndarray,
        slab: np.ndarray,
        counts: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, np.ndarray]:
        return {"global_scale": bulk, "slab_scale": slab}
