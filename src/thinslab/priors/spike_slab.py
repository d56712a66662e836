"""Mixtures of a narrow normal for weak effects and a wide one for strong effects."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from thinslab.engine.model import VariancePrior
from thinslab.errors import InputError
from thinslab.priors.base import Context, Prior
from thinslab.priors.distributions import (
    Beta,
    Distribution,
    HalfNormal,
    Hyperparameter,
    check_hyperparameter,
    check_number,
    inverse_chi,
    resolve_scale,
)
from thinslab.priors.rate import draw_rate, log_set_prior

_DEFAULT_SLAB = inverse_chi(math.sqrt(0.15), df=4)  # the variance in excess of the spike ~ InvGamma(2, 0.3)


def _bounds(value: float | Distribution) -> tuple[float, float]:
    return value.as_scale(1.0)[1:3] if isinstance(value, Distribution) else (value, value)


class _TwoNormals(Prior):
    has_indicator = True
    spike_sd: Hyperparameter
    slab_sd: Hyperparameter

    @abstractmethod
    def rate(self, context: Context) -> float | Distribution:
        """The prior chance that a predictor is strong."""

    def __post_init__(self) -> None:
        check_hyperparameter("spike_sd", self.spike_sd, zero_allowed=True)
        check_hyperparameter("slab_sd", self.slab_sd)
        if self.slab_sd is not None and _bounds(self.spike_sd or 0)[0] >= _bounds(self.slab_sd)[1]:
            raise InputError(f"spike_sd={self.spike_sd!r} must be narrower than slab_sd={self.slab_sd!r}.")

    def resolve(self, context: Context) -> VariancePrior:
        # A heavier tail than the normal's would let the spike swallow real effects when predictors are few.
        default_spike = HalfNormal(min(0.05, math.sqrt(0.5 / context.predictors))).as_scale(1.0)
        return VariancePrior(
            resolve_scale(self.spike_sd, context.unit, default_spike),
            resolve_scale(self.slab_sd, context.unit, _DEFAULT_SLAB),
            log_set_prior=log_set_prior(self.rate(context), context.predictors),
            slab_is_whole=self.slab_sd is not None,
        )

    def hyperparameters(
        self,
        context: Context,
        bulk: np.ndarray,
        slab: np.ndarray,
        counts: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, np.ndarray]:
        return {
            "inclusion": draw_rate(self.rate(context), context.predictors, counts, rng),
            "spike_sd": bulk,
            "slab_sd": np.hypot(bulk, slab) if self.slab_sd is None else slab,
        }


@dataclass(frozen=True)
class SpikeSlab(_TwoNormals):
    """β_j ~ N(0, slab_sd²) with probability `inclusion`, and otherwise N(0, spike_sd²).

    `spike_sd=0` is a point mass. By default the spike's width is learnt, so the prior spans ridge to sparse.
    `expected_active`, the mean number of strong effects, is another way to give `inclusion`.
    """

    inclusion: Hyperparameter = None
    spike_sd: Hyperparameter = None
    slab_sd: Hyperparameter = None
    expected_active: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_hyperparameter("inclusion", self.inclusion)
        self._refuse_both("inclusion", "expected_active")
        if self.expected_active is not None:
            check_number("expected_active", self.expected_active)
        low, high = _bounds(self.inclusion or 0)
        if low >= 1 or 1 < high < math.inf:
            raise InputError(
                f"inclusion={self.inclusion!r} must lie below 1. To keep every predictor, use Ridge."
            )

    def rate(self, context: Context) -> float | Distribution:
        return self.inclusion or Beta(1, 1 / context.odds_of_active(self.expected_active))


@dataclass(frozen=True)
class SoftSpikeSlab(_TwoNormals):
    """β_j ~ w_j N(0, slab_sd²) + (1 − w_j) N(0, spike_sd²), with a weight w_j ~ Beta(a, b) for each.

    Integrating the weight out leaves exactly a spike and slab with inclusion a / (a + b). Whichever of `a`
    and `b` is missing is set so that a few predictors are expected to matter.
    """

    a: float | None = None
    b: float | None = None
    spike_sd: Hyperparameter = None
    slab_sd: Hyperparameter = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in (("a", self.a), ("b", self.b)):
            if value is not None:
                check_number(name, value)

    def rate(self, context: Context) -> float:
        odds = self.a / self.b if self.a and self.b else context.odds_of_active(None)
        return odds / (1 + odds)
