"""Integrating the inclusion rate out of a spike and slab, and drawing it afterwards."""

import math

import numpy as np
from scipy import special

from thinslab.engine.chain import MOST_SLOTS
from thinslab.priors.distributions import Beta, Distribution


def log_set_prior(rate: float | Distribution, predictors: int) -> np.ndarray:
    """log E[π^k (1 − π)^(p − k)] for each count k that the sampler can reach."""
    counts = np.arange(min(predictors, MOST_SLOTS) + 1)
    if isinstance(rate, Beta):
        return special.betaln(rate.a + counts, rate.b + predictors - counts) - special.betaln(rate.a, rate.b)
    if not isinstance(rate, Distribution):
        return _log_bernoulli(rate, counts, predictors)
    nodes, log_weights = _quadrature(rate, min(0.1, 0.7 / math.sqrt(len(counts))))
    return special.logsumexp(_log_bernoulli(nodes, counts[:, None], predictors) + log_weights, axis=1)


def draw_rate(
    rate: float | Distribution, predictors: int, counts: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """π given each count."""
    if isinstance(rate, Beta):
        return rng.beta(rate.a + counts, rate.b + predictors - counts)
    if not isinstance(rate, Distribution):
        return np.full(counts.shape, float(rate))
    nodes, log_weights = _quadrature(rate, 0.005)
    draws = rng.random(counts.shape)
    for count in np.unique(counts):
        weights = special.softmax(_log_bernoulli(nodes, count, predictors) + log_weights)
        draws[counts == count] = np.interp(draws[counts == count], np.cumsum(weights) - weights / 2, nodes)
    return draws


def rate_quantiles(rate: float | Distribution, levels: np.ndarray) -> np.ndarray:
    """Quantiles of π before any data; a distribution that reaches past 1 is cut off there."""
    if not isinstance(rate, Distribution):
        return np.full(len(levels), float(rate))
    frozen = rate.as_scipy()
    return frozen.ppf(levels * frozen.cdf(1.0))


def _log_bernoulli(rate: float | np.ndarray, counts: np.ndarray, predictors: int) -> np.ndarray:
    return counts * np.log(rate) + (predictors - counts) * np.log1p(-rate)


def _quadrature(rate: Distribution, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The trapezoid rule on the logit of the part of the support within (0, 1)."""
    frozen = rate.as_scipy()
    low, high = np.clip(frozen.support(), 0, 1)
    logits = np.arange(-36, 25, step)
    nodes = low + (high - low) * special.expit(logits)
    log_weights = frozen.logpdf(nodes) + special.log_expit(logits) + special.log_expit(-logits)
    return nodes, log_weights - special.logsumexp(log_weights)
