"""A prior on the effects, with the noise prior and the problem that it was stated for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from thinslab.errors import InputError
from thinslab.priors.base import DEFAULT_MIN_EFFECT, Context, Prior
from thinslab.priors.distributions import Hyperparameter, check_count, check_number
from thinslab.priors.spike_slab import SpikeSlab

_ESTIMATOR_ARGUMENTS = ("prior", "noise_sd", "noise_floor", "min_effect")
_USUAL_ROWS = 20


@dataclass(frozen=True)
class Belief(Mapping[str, Any]):
    """What `elicit` returns. As a mapping it holds an estimator's arguments: `SparseRegressor(**belief)`."""

    prior: Prior
    noise_sd: Hyperparameter = None
    noise_floor: float | None = None
    min_effect: float | None = None
    n_predictors: int | None = None
    n_samples: int | None = None
    target_sd: float | None = None
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[str]:
        return (name for name in _ESTIMATOR_ARGUMENTS if getattr(self, name) is not None)

    def __getitem__(self, name: str) -> Any:
        return {each: getattr(self, each) for each in self}[name]

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @classmethod
    def of(cls, prior: "Prior | Belief | None", **changes: Any) -> "Belief":
        """A prior or a belief, with each change that is not None."""
        belief = prior if isinstance(prior, Belief) else cls(SpikeSlab() if prior is None else prior)
        if not isinstance(belief.prior, Prior):
            raise InputError(f"Expected a prior such as SpikeSlab(), or what elicit returns, not {prior!r}.")
        return replace(belief, **{name: value for name, value in changes.items() if value is not None})

    def context(self) -> Context:
        """What a fit to such a problem would scale the defaults by. An unstated target SD is 1."""
        if self.n_predictors is None:
            raise InputError("What a prior implies depends on the number of predictors. Give that too.")
        rows = _USUAL_ROWS if self.n_samples is None else self.n_samples
        unit = 1.0 if self.target_sd is None else self.target_sd
        check_count("The number of predictors", self.n_predictors)
        check_count("n_samples", rows, least=2)
        check_number("target_sd", unit)
        if self.min_effect is None:
            return Context(rows, self.n_predictors, unit, DEFAULT_MIN_EFFECT)
        check_number("min_effect", self.min_effect)
        return Context(rows, self.n_predictors, unit, self.min_effect / unit)
