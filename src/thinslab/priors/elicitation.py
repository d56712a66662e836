"""From what a lab knows to a prior."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq

from thinslab.errors import InputError
from thinslab.priors.base import Context, Prior
from thinslab.priors.belief import Belief
from thinslab.priors.catalogue import prior_kind
from thinslab.priors.distributions import Beta, HalfCauchy, HalfNormal
from thinslab.priors.horseshoe import Horseshoe, RegularizedHorseshoe
from thinslab.priors.knowledge import Knowledge, sd_of_range
from thinslab.priors.laplace import Laplace
from thinslab.priors.lasso import laplace_scale
from thinslab.priors.ridge import Ridge
from thinslab.priors.simulation import Marginal
from thinslab.priors.spike_slab import SoftSpikeSlab, SpikeSlab

_SURENESS = 4.0  # "about k" puts the expected count between 0.4 k and 2 k, nine times in ten


def elicit(
    prior: str | type[Prior] = "spike-slab",
    *,
    n_predictors: int | None = None,
    expected_active: float | None = None,
    effect_size: float | None = None,
    negligible: float | None = None,
    weak_sd: float | None = None,
    repeatability: float | None = None,
    residual_sd: float | None = None,
    response_range: float | tuple[float, float] | None = None,
    n_samples: int | None = None,
    lasso: Any = None,
) -> Belief:
    """Turn what you know into priors, for `SparseRegressor(**belief)` or `prior_predictive(belief)`.

    Leave out what you do not know. Effects are in the response's units, per SD of the predictor.

    prior: which prior to set, by name or class.
    expected_active: about this many of the `n_predictors` matter. It becomes the prior's median count.
    effect_size: those effects are about this large.
    negligible: an effect below this does not matter.
    weak_sd: the other effects are about this large.
    repeatability: the SD of repeated measurements, below which the noise cannot lie.
    residual_sd: the SD that the strong effects leave unexplained. With `n_samples` it sets a χ² noise prior.
    response_range: (low, high), the values that the response spans.
    lasso: (X, y), to take a Laplace prior's scale from a cross-validated lasso. This uses the data twice.
    """
    kind = prior_kind(prior)
    target_sd = None if response_range is None else sd_of_range(response_range)
    known = Knowledge(
        n_predictors, n_samples, expected_active, effect_size, negligible, weak_sd,
        repeatability, residual_sd, target_sd,
    )  # fmt: skip
    made = _RECIPES[kind](known) if lasso is None else _from_lasso(kind, known, lasso)
    min_effect = None if made.has_indicator else known.min_effect
    notes = tuple(_notes(kind, known))
    return Belief(
        made, known.noise_sd, repeatability, min_effect, n_predictors, n_samples, known.implied_sd, notes
    )


def _spike_slab(known: Knowledge) -> Prior:
    if known.share is None:
        return SpikeSlab(None, _spike(known), known.slab_sd)
    # A Beta's median is close to (a − ⅓) / (a + b − ⅔).
    rate = Beta(_SURENESS, round((_SURENESS - 1 / 3) * (1 / known.share - 1) + 1 / 3, 6))
    return SpikeSlab(rate, _spike(known), known.slab_sd)


def _soft_spike_slab(known: Knowledge) -> Prior:
    a, b = (None, None) if known.share is None else (known.share, 1 - known.share)
    return SoftSpikeSlab(a, b, _spike(known), known.slab_sd)


def _spike(known: Knowledge) -> HalfNormal | None:
    """Learnt, below the threshold; and all the weak effects together must fit within the response."""
    if known.weak_sd or not known.negligible:
        return HalfNormal(known.weak_sd) if known.weak_sd else None
    room = (
        known.implied_sd * math.sqrt(0.5 / known.n_predictors)
        if known.implied_sd and known.n_predictors
        else math.inf
    )
    return HalfNormal(min(known.negligible / 2, room))


def _laplace(known: Knowledge) -> Prior:
    if known.share:
        return Laplace(_scale_for_count(Laplace, known))
    threshold = known.weak_sd or known.negligible
    return Laplace(threshold / math.sqrt(2) if threshold else None)  # its variance is 2b²


def _ridge(known: Knowledge) -> Prior:
    return Ridge(_scale_for_count(Ridge, known) if known.share else known.weak_sd or known.negligible)


def _horseshoe(known: Knowledge) -> Prior:
    if known.share and known.min_effect:
        return Horseshoe(_scale_for_count(Horseshoe, known))
    return Horseshoe(expected_active=known.expected_active)


def _regularized_horseshoe(known: Knowledge) -> Prior:
    slab = known.slab_sd
    if known.share and known.min_effect:
        slab = slab or 10 * known.min_effect  # their ratio by default; the count depends on both
        scale = _scale_for_count(lambda tau: RegularizedHorseshoe(tau, slab_scale=slab), known)
        return RegularizedHorseshoe(scale, slab_scale=slab)
    return RegularizedHorseshoe(expected_active=known.expected_active, slab_scale=slab)


def _scale_for_count(with_scale: Callable[[float], Prior], known: Knowledge) -> HalfCauchy:
    """A scale whose median makes the expected number of effects exceed `min_effect`.

    The count rises with the scale, so its median is that number too. The heavy tail lets data overrule it.
    """
    if (threshold := known.min_effect) is None:
        raise InputError(
            "Under this prior, expected_active needs a size to count by. "
            "Give negligible, effect_size or response_range as well."
        )
    context = Context(2, known.n_predictors or 1, threshold)

    def surplus(log_ratio: float) -> float:
        marginal = Marginal.of(with_scale(threshold * math.exp(log_ratio)), context)
        return marginal.tail(np.array([threshold]))[0] - known.share

    if surplus(10) <= 0:
        raise InputError(
            f"With effects of this size, this prior cannot put expected_active={known.expected_active:g} of "
            f"them above {threshold:g}. Lower expected_active or negligible."
        )
    return HalfCauchy(threshold * math.exp(brentq(surplus, -25, 10, xtol=1e-6)))


def _from_lasso(kind: type[Prior], known: Knowledge, data: Any) -> Prior:
    if kind is not Laplace:
        raise InputError(f"lasso sets the scale of the Laplace prior, not of prior={kind.__name__}.")
    if known.expected_active:
        raise InputError(
            "lasso and expected_active both set the Laplace prior's scale. Give only one of them."
        )
    return Laplace(laplace_scale(data, known.residual))


def _notes(kind: type[Prior], known: Knowledge) -> list[str]:
    notes = []
    if known.target_sd and known.strong_sd > 2 * known.target_sd:
        notes.append(
            f"{known.expected_active:g} independent effects of {known.effect_size:g} would spread the "
            f"response over about {known.span * known.strong_sd / known.target_sd:.3g}, but its range is "
            f"{known.span:g}. Check that effects are stated per SD of the predictor."
        )
    if known.effect_size and kind in (Laplace, Ridge, Horseshoe):
        notes.append(
            f"{kind.__name__} has one scale, so it cannot also be told how large the strong effects are. "
            "SpikeSlab and RegularizedHorseshoe can."
        )
    return notes


_RECIPES: dict[type[Prior], Callable[[Knowledge], Prior]] = {
    SpikeSlab: _spike_slab,
    SoftSpikeSlab: _soft_spike_slab,
    Laplace: _laplace,
    Ridge: _ridge,
    Horseshoe: _horseshoe,
    RegularizedHorseshoe: _regularized_horseshoe,
}
