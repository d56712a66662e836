"""A plan that supposes what the rows so far suggest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from thinslab import fitting
from thinslab.errors import InputError
from thinslab.lab.row_sources import Lookalikes, Pool, RowSource
from thinslab.lab.trials import Trial
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.response import Response
from thinslab.priors.distributions import check_number

_LEAST_WORTHWHILE = 0.05  # the posterior chance that there is anything to find


@dataclass(frozen=True, eq=False)
class PosteriorSoFar:
    """The truth is a posterior draw with an effect worth finding; the rows measured so far are kept."""

    source: RowSource
    posterior: Posterior
    worthwhile: np.ndarray  # the draws that have such an effect
    settings: fitting.Settings
    context: fitting.Context
    least: float  # the smallest effect worth finding, in standard units per predictor SD
    fewest = 0

    @classmethod
    def of(cls, fit: fitting.Fit, pool: np.ndarray | None, min_effect: float | None) -> "PosteriorSoFar":
        posterior, design = fit.posterior, fit.posterior.design
        if min_effect is not None:
            check_number("min_effect", min_effect)
        least = fit.context.min_effect if min_effect is None else min_effect / posterior.response.unit
        worthwhile = np.zeros(len(posterior), bool)
        ever = np.flatnonzero(np.diff(posterior.strong.indptr))
        for block in posterior.run.draws.blocks(len(ever)):
            worthwhile |= _worth_finding(posterior, ever[block], least).any(axis=1)
        if worthwhile.mean() < _LEAST_WORTHWHILE:
            raise InputError(
                f"The posterior gives a {worthwhile.mean():.0%} chance that any effect exceeds "
                f"{least * posterior.response.unit:.3g} per SD, so there is nothing to plan for. "
                "Lower min_effect."
            )
        source = Lookalikes.of(design) if pool is None else Pool(pool)
        return cls(source, posterior, np.flatnonzero(worthwhile), fit.settings, fit.context, least)

    @property
    def size(self) -> int:
        return self.posterior.size

    @property
    def measured(self) -> int:
        return len(self.posterior.design.scores)

    def trial(self, count: int, rng: np.random.Generator) -> Trial:
        truth, design = _one_draw(self.posterior, rng.choice(self.worthwhile)), self.posterior.design
        strong = np.flatnonzero(np.diff(truth.strong.indptr))
        noise_stream, (rows, test_rows) = rng.spawn(1)[0], self.source.draw(count, rng)
        scores, test_scores = (design.scaling.scores(part)[0] for part in (rows, test_rows))
        test_values = _measure(truth, test_scores, noise_stream, noisy=not truth.response.binary)
        response = _extended(truth.response, _measure(truth, scores, noise_stream))
        labels = pd.RangeIndex(self.measured + count)
        design = replace(
            design, scores=np.vstack([design.scores, scores]), labels=labels, keys=None, saved_axes=None
        )
        wanted = strong[_worth_finding(truth, strong, self.least)[0]]
        return Trial(
            design, response, replace(self.context, rows=len(labels)), wanted, strong, test_rows, test_values
        )


def _worth_finding(posterior: Posterior, predictors: np.ndarray, least: float) -> np.ndarray:
    """(D, predictors): strong, and large enough. A slab also holds effects too small to be found."""
    per_sd = posterior.design.scaling.sd[predictors] / posterior.design.units[predictors]
    large = np.abs(posterior.standard_coef(predictors)) * per_sd > least
    return large & posterior.strong[:, predictors].toarray()


def _one_draw(posterior: Posterior, draw: int) -> Posterior:
    run = replace(posterior.run, draws=posterior.run.draws.take(np.array([draw])), chains=1)
    return replace(posterior, run=run, fitted_unshrunk=posterior.fitted_unshrunk[[draw]])


def _measure(
    truth: Posterior, scores: np.ndarray, rng: np.random.Generator, noisy: bool = True
) -> np.ndarray:
    """Standard readings, each as precise as a typical row so far."""
    observed, count = truth.response.observed, len(scores)
    noise = rng.standard_normal(count) if observed.df is None else rng.standard_t(observed.df, count)
    variance = truth.standard_noise[0] ** 2 + (0.0 if observed.known is None else np.median(observed.known))
    return truth.signal(truth.design.standard(scores))[0] + noisy * np.sqrt(variance) * noise


def _extended(response: Response, standard: np.ndarray) -> Response:
    """With new readings, none of them censored."""
    values = (standard > 0).astype(float) if response.binary else response.in_user_units(standard)
    added = {"values": values}
    if response.observed.known is not None:
        slope = np.exp(response.transform.log_jacobian(values)) / response.unit
        added["sd"] = np.sqrt(np.median(response.observed.known)) / slope
    if response.censored is not None:
        added["censored"] = np.zeros(len(values))
    changes: dict[str, Any] = {name: np.append(getattr(response, name), new) for name, new in added.items()}
    return replace(response, **changes)
