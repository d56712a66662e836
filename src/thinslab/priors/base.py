"""What every prior has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from thinslab.engine.model import VariancePrior
from thinslab.errors import InputError
from thinslab.priors.distributions import Distribution

DEFAULT_MIN_EFFECT = 0.1  # of the target's SD, per predictor SD: 1% of its variance


@dataclass(frozen=True)
class Context:
    """What a prior's defaults may depend on. The sampler sees a standardised target and predictors."""

    rows: int
    predictors: int
    unit: float  # a coefficient of 1 in the sampler, in the units in which the user states priors
    min_effect: float = DEFAULT_MIN_EFFECT  # in the sampler's units

    @property
    def default_active(self) -> float:
        return min(max(self.rows / 10, 2.0), 5.0)

    def odds_of_active(self, expected_active: float | None) -> float:
        """The prior odds that one predictor matters."""
        if expected_active is None:
            return self.default_active / self.predictors
        if expected_active > self.predictors:
            raise InputError(
                f"expected_active is {expected_active:g}, but only {self.predictors} predictors can be "
                "selected. Lower it, or leave it out."
            )
        return expected_active / max(self.predictors - expected_active, 0.5)


class Prior(ABC):
    """A prior under which β_j ~ N(0, v_j). Subclasses are frozen dataclasses."""

    # With an indicator, "strong" means drawn from the slab; without, larger than `min_effect`.
    has_indicator = False

    @abstractmethod
    def resolve(self, context: Context) -> VariancePrior:
        """Fill in the defaults, in the sampler's units."""

    def hyperparameters(
        self,
        context: Context,
        bulk: np.ndarray,
        slab: np.ndarray,
        counts: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, np.ndarray]:
        """Draws by argument name, from those of the two scales (in the user's units) and the count."""
        return {"scale": bulk}

    def rate(self, context: Context) -> float | Distribution:
        """The prior chance that a predictor is drawn from the slab."""
        return 0.0

    def _refuse_both(self, first: str, second: str) -> None:
        if getattr(self, first) is not None and getattr(self, second) is not None:
            raise InputError(
                f"{first} and {second} both say how many predictors matter. Give only one of them."
            )
