"""What the engine is told about a prior: β_j ~ N(0, v_j), and how the variances v are distributed.

Every prior has three scales, each fixed or learnt: the noise SD; the *bulk* scale, which the many small
variances follow; and the *slab* scale, which the few large ones follow.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from thinslab.engine.compiling import callback

NOISE, BULK, SLAB = 0, 1, 2


class Scale(NamedTuple):
    """A scale x on [low, high], fixed if they are equal, whose logarithm has a density proportional to

    x^power · exp(−(x / upper)² − (lower / x)²) · (1 − x / high)^fade / (1 + (x / cauchy)²).

    One form holds every distribution on offer, so the engine needs no branch for each.
    """

    typical: float
    low: float = 0.0
    high: float = math.inf
    power: float = 1.0
    upper: float = math.inf
    lower: float = 0.0
    fade: float = 0.0
    cauchy: float = math.inf

    @classmethod
    def fixed(cls, value: float) -> "Scale":
        return cls(value, value, value)

    @property
    def learnt(self) -> bool:
        return self.low < self.high

    def inside(self, value: float) -> float:
        """The nearest value that is well within the support."""
        if not self.learnt:
            return self.low
        width = self.high - self.low
        highest = self.high - 0.02 * width if width < math.inf else math.inf
        return min(max(value, self.low + min(0.02 * width, 0.1 * self.low)), highest)


@dataclass(frozen=True)
class VarianceLaw:
    """A continuous distribution of v, as three functions of (values, count, stretch, bulk, slab).

    `quantiles` replaces each log P(V > v) by v, and `log_tails` does the reverse. `log_density` sums the log
    density of log(stretch · v). Each loops over `count` values and returns a float. In a scale family,
    v / bulk² is distributed alike for every bulk and slab.
    """

    quantiles: Callable[..., float]
    log_tails: Callable[..., float]
    log_density: Callable[..., float]
    scale_family: bool

    def addresses(self) -> tuple[int, ...]:
        return tuple(_compiled(each).address for each in (self.quantiles, self.log_tails, self.log_density))


@functools.cache
def _compiled(function: Callable[..., float]) -> Any:
    return callback(function, "float64(CPointer(float64), int64, float64, float64, float64)")


@dataclass(frozen=True)
class VariancePrior:
    """With a `law`, v is continuous. Without, v is bulk² except in k active predictors.

    `log_set_prior[k]` is the log prior probability of one particular set of k. An active variance is slab²
    if `slab_is_whole` (and the prior is cut to bulk < slab), else bulk² + slab².
    """

    bulk: Scale
    slab: Scale
    law: VarianceLaw | None = None
    log_set_prior: np.ndarray | None = None
    slab_is_whole: bool = False
