"""Draws and densities of any prior, worked out from the very description that the sampler is given."""

import ctypes
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.stats import qmc

from thinslab.engine.model import Scale, VarianceLaw, VariancePrior
from thinslab.errors import InputError
from thinslab.priors.base import Context, Prior
from thinslab.priors.rate import rate_quantiles

_LawFunction = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_int64, *[ctypes.c_double] * 3)
_SETTINGS = 256  # of the hyperparameters, over which a density is averaged
_SPARE_PAIRS = 50_000
# Of a variance's quantile. The far end holds the prior's tail, where coarser steps will do.
_LOGITS = np.append(np.arange(-12, 20, 0.2), np.geomspace(20, 700, 100))


def scale_quantiles(scale: Scale, levels: np.ndarray) -> np.ndarray:
    """By the midpoint rule, on an axis that stretches the support over the whole line."""
    if not scale.learnt:
        return np.full(len(levels), scale.low)
    edges = np.linspace(-30, 30, 24_001)
    steps = (edges[1:] + edges[:-1]) / 2
    values, log_slopes = _stretched(scale, steps)
    log_density = (
        (scale.power - 1) * np.log(values)
        - (values / scale.upper) ** 2
        - (scale.lower / values) ** 2
        + scale.fade * np.log1p(-np.minimum(values / scale.high, 1 - 1e-16))
        - np.log1p((values / scale.cauchy) ** 2)
    )
    below = np.append(0.0, np.cumsum(special.softmax(log_density + log_slopes)))
    return _stretched(scale, np.interp(levels, below, edges))[0]


def _stretched(scale: Scale, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values within the support, and the logarithm of their slope, up to a constant."""
    if scale.high == math.inf:
        return scale.low + scale.typical * np.exp(steps), steps
    log_slopes = special.log_expit(steps) + special.log_expit(-steps)
    return scale.low + (scale.high - scale.low) * special.expit(steps), log_slopes


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """Equally likely settings of a prior's rate and scales, in the sampler's units."""

    variances: VariancePrior
    rate: np.ndarray
    bulk: np.ndarray
    slab: np.ndarray

    @classmethod
    def draw(cls, prior: Prior, context: Context, count: int, rng: np.random.Generator) -> "Hyperparameters":
        """Stratified, since a count of strong effects can be very sensitive to a heavy-tailed scale."""
        variances, levels = prior.resolve(context), qmc.LatinHypercube(3, seed=rng).random(count).T
        bulk, slab = _ordered_scales(variances, levels[1], levels[2], rng)
        return cls(variances, rate_quantiles(prior.rate(context), levels[0]), bulk, slab)

    def draw_variances(self, at: int, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The variances of `size` coefficients under one setting, and which of them come from the slab."""
        if self.variances.law:
            return self._quantiles(at, -rng.standard_exponential(size)), np.zeros(size, bool)
        active = rng.random(size) < self.rate[at]
        return np.where(active, self._active_variance[at], self.bulk[at] ** 2), active

    def mixture(self) -> tuple[np.ndarray, np.ndarray]:
        """One coefficient's marginal prior, as the weights and SDs of a mixture of centred normals."""
        if not self.variances.law:
            weights = np.concatenate([1 - self.rate, self.rate]) / len(self.rate)
            return weights, np.concatenate([self.bulk, np.sqrt(self._active_variance)])
        log_tails = special.log_expit(-_LOGITS)
        weights = np.exp(log_tails) * special.expit(_LOGITS) * np.gradient(_LOGITS) / len(self.rate)
        variances = [self._quantiles(at, log_tails.copy()) for at in range(len(self.rate))]
        return np.tile(weights, len(self.rate)), np.sqrt(np.concatenate(variances))

    @cached_property
    def _active_variance(self) -> np.ndarray:
        return self.slab**2 + (0.0 if self.variances.slab_is_whole else self.bulk**2)

    @cached_property
    def _law_quantiles(self) -> Callable[..., float]:
        assert isinstance(self.variances.law, VarianceLaw)
        return _LawFunction(self.variances.law.addresses()[0])

    def _quantiles(self, at: int, log_tails: np.ndarray) -> np.ndarray:
        """Overwrites `log_tails` with the variances."""
        self._law_quantiles(log_tails.ctypes.data, len(log_tails), 1.0, self.bulk[at], self.slab[at])
        return log_tails


def _ordered_scales(
    variances: VariancePrior, bulk_levels: np.ndarray, slab_levels: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A stated slab cuts the joint prior to spike < slab, so pairs that break that are drawn again."""
    bulk, slab = scale_quantiles(variances.bulk, bulk_levels), scale_quantiles(variances.slab, slab_levels)
    if not variances.slab_is_whole or not (broken := bulk >= slab).any():
        return bulk, slab
    wide = scale_quantiles(variances.slab, rng.random(_SPARE_PAIRS))
    narrow = variances.bulk._replace(high=min(variances.bulk.high, wide.max()))
    # A Beta's shape depends on its upper limit, so it cannot be cut short to save draws.
    spare = np.sort(scale_quantiles(variances.bulk if narrow.fade else narrow, rng.random(_SPARE_PAIRS)))
    if not (below := np.searchsorted(spare, wide)).any():
        raise InputError("spike_sd is almost never narrower than slab_sd. Change one of them.")
    chosen = rng.choice(len(wide), broken.sum(), p=below / below.sum())
    bulk[broken], slab[broken] = spare[rng.integers(below[chosen])], wide[chosen]
    return bulk, slab


@dataclass(frozen=True, eq=False)
class Marginal:
    """The prior of one coefficient with everything else integrated out, in the user's units."""

    weights: np.ndarray
    sds: np.ndarray

    @classmethod
    def of(cls, prior: Prior, context: Context) -> "Marginal":
        weights, sds = Hyperparameters.draw(prior, context, _SETTINGS, np.random.default_rng(0)).mixture()
        spread = (sds > 0) & (weights > 0)  # a point mass at 0 has neither density nor tail
        return cls(weights[spread], context.unit * sds[spread])

    def density(self, effects: np.ndarray) -> np.ndarray:
        heights = self.weights / self.sds / math.sqrt(2 * math.pi)
        return np.array([heights @ np.exp(-0.5 * (effect / self.sds) ** 2) for effect in effects])

    def tail(self, sizes: np.ndarray) -> np.ndarray:
        """P(|β| > size)."""
        return np.array([self.weights @ special.erfc(size / math.sqrt(2) / self.sds) for size in sizes])
