"""Distributions for a hyperparameter itself, never for its square."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from scipy import stats

from thinslab.engine.model import Scale
from thinslab.errors import InputError


def check_number(name: str, value: object, *, zero_allowed: bool = False) -> None:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (0 < number < math.inf or (zero_allowed and number == 0)):
        raise InputError(
            f"{name} must be a {'non-negative' if zero_allowed else 'positive'} number, not {value!r}."
        )


def check_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_share(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{name} must lie between 0 and 1, such as 0.9, not {value!r}.")


class Distribution(ABC):
    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            name = f"{type(self).__name__}'s {field.name}"
            check_number(name, getattr(self, field.name), zero_allowed=field.name == "low")

    @abstractmethod
    def as_scale(self, unit: float) -> Scale:
        """The distribution of value / unit, in the sampler's form."""

    @abstractmethod
    def as_scipy(self) -> Any:
        """The same distribution, frozen in scipy.stats."""


@dataclass(frozen=True)
class Uniform(Distribution):
    """Flat between `low` and `high`."""

    low: float
    high: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low >= self.high:
            raise InputError(f"Uniform's low ({self.low}) must be below its high ({self.high}).")

    def as_scale(self, unit: float) -> Scale:
        return Scale((self.low + self.high) / 2 / unit, self.low / unit, self.high / unit)

    def as_scipy(self) -> Any:
        return stats.uniform(self.low, self.high - self.low)


@dataclass(frozen=True)
class Beta(Distribution):
    """On (0, 1), with mean a / (a + b)."""

    a: float
    b: float

    def as_scale(self, unit: float) -> Scale:
        return Scale(self.a / (self.a + self.b) / unit, high=1 / unit, power=self.a, fade=self.b - 1)

    def as_scipy(self) -> Any:
        return stats.beta(self.a, self.b)


@dataclass(frozen=True)
class HalfNormal(Distribution):
    """The size of a normal with SD `scale`."""

    scale: float

    def as_scale(self, unit: float) -> Scale:
        return Scale(0.67 * self.scale / unit, upper=math.sqrt(2) * self.scale / unit)

    def as_scipy(self) -> Any:
        return stats.halfnorm(scale=self.scale)


@dataclass(frozen=True)
class HalfCauchy(Distribution):
    """The size of a Cauchy; `scale` is its median."""

    scale: float

    def as_scale(self, unit: float) -> Scale:
        return Scale(self.scale / unit, cauchy=self.scale / unit)

    def as_scipy(self) -> Any:
        return stats.halfcauchy(scale=self.scale)


@dataclass(frozen=True)
class ScaledChi(Distribution):
    """value² ~ scale² · χ²(df) / df: near `scale`, and the nearer the larger `df` is."""

    scale: float
    df: float

    def as_scale(self, unit: float) -> Scale:
        return Scale(self.scale / unit, power=self.df, upper=math.sqrt(2 / self.df) * self.scale / unit)

    def as_scipy(self) -> Any:
        return stats.chi(self.df, scale=self.scale / math.sqrt(self.df))


def inverse_chi(scale: float, df: float) -> Scale:
    """value² ~ scale² · df / χ²(df), which gives a normal slab Student-t tails."""
    return Scale(scale, power=-df, lower=scale * math.sqrt(df / 2))


Hyperparameter = float | Distribution | None


def check_hyperparameter(name: str, value: object, *, zero_allowed: bool = False) -> None:
    if value is not None and not isinstance(value, Distribution):
        check_number(name, value, zero_allowed=zero_allowed)


def resolve_scale(value: Hyperparameter, unit: float, default: Scale) -> Scale:
    """A number is fixed, a distribution is learnt, and None is the default."""
    if value is None:
        return default
    return value.as_scale(unit) if isinstance(value, Distribution) else Scale.fixed(value / unit)
