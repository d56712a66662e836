"""From a table and settings to a posterior, with the notes that go with it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from thinslab.engine.model import BULK, SLAB
from thinslab.engine.sampling import Run, sample
from thinslab.engine.threads import single_threaded_blas
from thinslab.engine.unshrunk import draw_unshrunk
from thinslab.errors import InputError
from thinslab.posterior import verdict
from thinslab.posterior.design import Design
from thinslab.posterior.influence import fragile_findings, outlying_rows
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.readings import held_out
from thinslab.posterior.response import Response
from thinslab.priors.base import DEFAULT_MIN_EFFECT, Context, Prior
from thinslab.priors.distributions import Hyperparameter, check_count, check_jobs, check_number
from thinslab.priors.noise import resolve_noise
from thinslab.priors.spike_slab import SpikeSlab
from thinslab.tables.encoder import Encoded, fit_encoder
from thinslab.tables.features import Features


@dataclass(frozen=True)
class Settings:
    """What the sampler needs beside the data; the estimator's arguments of the same names."""

    prior: Prior = SpikeSlab()  # noqa: RUF009 (it is frozen)
    noise_sd: Hyperparameter = None
    noise_floor: float | None = None
    min_effect: float | None = None
    chains: int = 4
    draws: int | None = None
    n_jobs: int | None = None
    random_state: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.prior, Prior):
            raise InputError(f"prior must be a prior such as SpikeSlab() or Horseshoe(), not {self.prior!r}.")
        if self.min_effect is not None:
            check_number("min_effect", self.min_effect)
        check_count("chains", self.chains)
        if self.draws is not None:
            check_count("draws", self.draws)
        check_jobs(self.n_jobs)


@dataclass(frozen=True, eq=False)
class Fit:
    settings: Settings
    context: Context
    posterior: Posterior
    notes: list[str]
    outliers: np.ndarray  # positions of training rows
    fragile: dict[str, Hashable]

    def refit(self, rows: np.ndarray | None = None, **changes: Any) -> Posterior:
        """The posterior from some of the rows (positions), or under changed settings.

        The scaling, and the defaults that were scaled to the data, stay as they are.
        """
        design, response = self.posterior.design, self.posterior.response
        if rows is not None:
            design, response = design.of_rows(rows), response.of_rows(rows)
        return sample_posterior(design, response, replace(self.settings, **changes), self.context)


def generator(random_state: Any) -> np.random.Generator:
    """A generator of our own, which can spawn; NumPy's global one is never touched."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        random_state = list(random_state.bytes(16))
    elif random_state is not None and (not isinstance(random_state, Integral) or random_state < 0):
        raise InputError(f"random_state must be a non-negative whole number or None, not {random_state!r}.")
    return np.random.default_rng(random_state)


def prepare(
    X: Any,
    features: Features | None,
    always: Sequence[str | int],
    intercept: bool,
    standardize: bool,
    pool: Any,
    n_jobs: int | None = None,
) -> tuple[Design, Encoded]:
    encoder, encoded = fit_encoder(X, features, always=always, pool=pool, n_jobs=n_jobs)
    candidates = None if pool is None or not len(pool) else encoder.transform(pool, n_jobs).matrix
    with single_threaded_blas():
        design = Design.fit(encoder, encoded, intercept, standardize, candidates)
        _ = design.rotation
    return design, encoded


def context_of(design: Design, response: Response, settings: Settings) -> Context:
    strong = DEFAULT_MIN_EFFECT if settings.min_effect is None else settings.min_effect / response.unit
    return Context(len(design.scores), len(design.selectable), response.unit / design.common_sd, strong)


def sample_posterior(design: Design, response: Response, settings: Settings, context: Context) -> Posterior:
    prior, rng = settings.prior, generator(settings.random_state)
    noise = resolve_noise(1.0 if response.binary else settings.noise_sd, settings.noise_floor, response.unit)
    rotation, observed, variances = design.rotation, response.observed, prior.resolve(context)
    with single_threaded_blas():
        run = sample(
            rotation, observed, noise, variances, rng, settings.chains, settings.draws, settings.n_jobs
        )
        return posterior_from(run, design, response, prior, context, rng)


def posterior_from(
    run: Run, design: Design, response: Response, prior: Prior, context: Context, rng: np.random.Generator
) -> Posterior:
    """Draw what the sampler integrated out."""
    unshrunk, mean_unshrunk = draw_unshrunk(design.rotation, response.observed, run.draws, rng)
    scales = np.exp(run.draws.log_scales)
    hyper = prior.hyperparameters(
        context, context.unit * scales[:, BULK], context.unit * scales[:, SLAB], run.draws.counts, rng
    )
    to_terms = design.unshrunk_inverse @ design.rotation.unshrunk
    return Posterior(
        design,
        response,
        run,
        unshrunk @ to_terms.T,
        to_terms @ mean_unshrunk,
        {name: values.reshape(run.chains, -1) for name, values in hyper.items()},
        None if prior.has_indicator else context.min_effect * response.unit,
    )


def fit(design: Design, response: Response, settings: Settings, notes: Sequence[str] = ()) -> Fit:
    context = context_of(design, response, settings)
    posterior = sample_posterior(design, response, settings, context)
    with single_threaded_blas():
        predicted = held_out(posterior, verdict.affordable_draws(posterior))
        outliers, fragile = outlying_rows(predicted), fragile_findings(posterior)
        notes = [*notes, *verdict.row_notes(posterior, outliers, fragile)]
        notes += verdict.nothing_found_note(posterior, predicted)
    if not posterior.run.diagnostics.converged:
        notes.append(verdict.convergence_note(posterior.run.diagnostics))
    return Fit(settings, context, posterior, notes, outliers, fragile)
