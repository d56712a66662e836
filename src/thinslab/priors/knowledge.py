"""What a lab knows before an experiment, checked for contradictions, and the noise prior that follows."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from thinslab.errors import InputError
from thinslab.priors.base import DEFAULT_MIN_EFFECT
from thinslab.priors.distributions import ScaledChi, check_count, check_number

_SDS_IN_RANGE = 4  # twenty or thirty normal values span about this many SDs
_GUESS_DF = 4  # a residual SD that is good to a factor of about two
_SIZES = (
    "expected_active",
    "effect_size",
    "negligible",
    "weak_sd",
    "repeatability",
    "residual_sd",
    "target_sd",
)
_ASCENDING = (
    ("negligible", "effect_size"),
    ("weak_sd", "effect_size"),
    ("repeatability", "residual_sd"),
    ("expected_active", "n_predictors"),
)


def sd_of_range(response_range: Any) -> float:
    """The SD of a response that spans (low, high), or a span of this width."""
    try:
        low, high = (
            (0.0, float(response_range)) if isinstance(response_range, Real) else map(float, response_range)
        )
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise InputError(f"response_range must be (low, high) with the lower first, not {response_range!r}.")
    return (high - low) / _SDS_IN_RANGE


@dataclass(frozen=True)
class Knowledge:
    """The arguments of `elicit`. Whatever is None is unknown."""

    n_predictors: int | None
    n_samples: int | None
    expected_active: float | None
    effect_size: float | None
    negligible: float | None
    weak_sd: float | None
    repeatability: float | None
    residual_sd: float | None
    target_sd: float | None

    def __post_init__(self) -> None:
        for name in _SIZES:
            if (value := getattr(self, name)) is not None:
                check_number(name, value)
        for name, least in (("n_predictors", 1), ("n_samples", 2)):
            if (value := getattr(self, name)) is not None:
                check_count(name, value, least)
        if self.expected_active is not None and self.n_predictors is None:
            raise InputError("expected_active needs n_predictors, the number that it is out of.")
        for smaller, larger in _ASCENDING:
            low, high = getattr(self, smaller), getattr(self, larger)
            if low and high and (low > high or (low == high and smaller != "repeatability")):
                raise InputError(f"{smaller}={low:g} must be below {larger}={high:g}. Change one of them.")
        for name in ("effect_size", "negligible", "repeatability", "residual_sd") if self.target_sd else ():
            if (getattr(self, name) or 0) >= self.span:
                raise InputError(
                    f"{name}={getattr(self, name):g} exceeds response_range, which spans {self.span:g}. "
                    "State both in the response's units."
                )

    @property
    def span(self) -> float:
        return _SDS_IN_RANGE * (self.target_sd or math.inf)

    @property
    def share(self) -> float | None:
        """Of the predictors, those that matter."""
        return (
            self.expected_active / self.n_predictors if self.expected_active and self.n_predictors else None
        )

    @property
    def min_effect(self) -> float | None:
        """Where strong effects begin."""
        if self.negligible:
            return self.negligible
        if self.effect_size:
            return self.effect_size / 4
        if self.target_sd:
            return DEFAULT_MIN_EFFECT * self.target_sd
        return 3 * self.weak_sd if self.weak_sd else None

    @property
    def slab_sd(self) -> float | None:
        """Unless stated, the strong effects share the response's variance."""
        if self.effect_size is None and self.target_sd and self.expected_active:
            return max(
                self.target_sd / math.sqrt(self.expected_active), 2 * (self.negligible or self.weak_sd or 0)
            )
        return self.effect_size

    @property
    def residual(self) -> float | None:
        """What the strong effects leave: as stated, or √(repeatability² + weak predictors · weak_sd²)."""
        if self.residual_sd is None and self.repeatability and self.weak_sd and self.n_predictors:
            weak = self.n_predictors - (self.expected_active or 0)
            return math.hypot(self.repeatability, math.sqrt(weak) * self.weak_sd)
        return self.residual_sd

    @property
    def noise_sd(self) -> ScaledChi | None:
        """A sample of n residuals has variance residual² · χ²(n − 1) / (n − 1).

        Repeatability alone is only a floor, since a model also misses what its predictors do not describe.
        """
        if self.residual:
            return ScaledChi(self.residual, self.n_samples - 1 if self.n_samples else _GUESS_DF)
        return ScaledChi(self.target_sd * math.sqrt(0.5), df=2) if self.target_sd else None

    @property
    def implied_sd(self) -> float | None:
        """The response's SD, as stated or as the stated effects and noise add up."""
        if self.target_sd or not (self.effect_size and self.expected_active):
            return self.target_sd
        return math.hypot(self.strong_sd, self.residual or self.repeatability or 0)

    @property
    def strong_sd(self) -> float:
        """What the stated strong effects add to the response, if they are independent."""
        return math.sqrt(self.expected_active or 0) * (self.effect_size or 0)
