"""A short fit to simulated data, which leans on knowing the answer only to save a search that would find it.

A plan averages hundreds of fits, so each needs just enough draws to say on which side of ½ an inclusion lies.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from thinslab import fitting
from thinslab.engine.chain import Chain, rotated_data
from thinslab.engine.draws import Draws
from thinslab.engine.sampling import Run, warm_up
from thinslab.engine.search import LARGEST, Subset, least_squares, pruned
from thinslab.engine.state import Data
from thinslab.engine.threads import Threads
from thinslab.posterior.design import Design
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.response import Response
from thinslab.priors.base import Context
from thinslab.priors.noise import resolve_noise

_EASY_PATHS = 12  # the narrowest search that a fit makes follows this many
_WARM_UP, _SWEEPS, _MOST_ROUNDS = 20, 80, 5
_SURE = 0.95
_CHAINS, _DRAWS = 2, 150


def quick_posterior(
    design: Design, response: Response, settings: fitting.Settings, context: Context, strong: np.ndarray
) -> Posterior:
    """`strong` holds the true effects. Unless they are easy to find, this is an ordinary fit, cut short."""
    if settings.prior.has_indicator and response.observed.plain:
        data = rotated_data(design.rotation, response.observed)
        wanted = np.flatnonzero(np.isin(design.selectable, strong))
        if 0 < len(wanted) <= min(len(data.response) - 1, LARGEST) and (
            subset := _found_stepwise(data, pruned(data, wanted))
        ):
            rng = fitting.generator(settings.random_state)
            noise = resolve_noise(settings.noise_sd, settings.noise_floor, response.unit)
            new_chain = partial(Chain, data, None, noise, settings.prior.resolve(context), rng)
            run = _run_from(new_chain, subset, wanted)
            return fitting.posterior_from(run, design, response, settings.prior, context, rng)
    short = replace(settings, chains=_CHAINS, draws=_DRAWS, n_jobs=1)
    return fitting.sample_posterior(design, response, short, context)


def _found_stepwise(data: Data, members: tuple[int, ...]) -> Subset | None:
    """Their least-squares fit, if each member in turn is among the best additions to those before."""
    if 2 * len(members) >= len(data.response) + data.null_count:
        return None
    columns, residual, left, paths = data.rows, data.response, list(members), 1
    while left:
        norms = np.einsum("ij,ij->j", columns, columns)
        gains = (residual @ columns) ** 2 / np.where(norms > 1e-9 * data.norms, norms, np.inf)
        best = left.pop(int(gains[left].argmax()))
        paths *= int(np.sum(gains >= gains[best]))
        if paths > _EASY_PATHS or not gains[best]:
            return None
        axis = columns[:, best] / math.sqrt(norms[best])
        columns, residual = columns - np.outer(axis, axis @ columns), residual - axis * (axis @ residual)
    return least_squares(data, members)


def _run_from(new_chain: Callable[[], Chain], subset: Subset, wanted: np.ndarray) -> Run:
    """A chain that never leaves the subset needs no jumps. Otherwise they weigh it against no effects."""
    chain = new_chain()
    chain.start_from(subset)
    chain.run(_WARM_UP, adapting=True)
    chain.forget()
    parts = [chain.run(_SWEEPS)]
    if chain.sums[0, subset.members].min() < _SURE * _SWEEPS:
        with Threads(1, lambda done, total: None) as run:
            warm_up([chain, new_chain()], [subset, least_squares(chain.data, ())], run)
        parts = [chain.run(_SWEEPS)]
    # Go on until the least inclusion is far enough from ½ for the sweeps so far.
    for rounds in range(1, _MOST_ROUNDS):
        if abs(chain.sums[0, wanted].min() / (rounds * _SWEEPS) - 0.5) > 0.4 / math.sqrt(rounds):
            break
        parts.append(chain.run(_SWEEPS))
    draws = Draws.join(parts)
    inclusion, means = chain.sums / len(draws)
    return Run(draws, 1, np.minimum(inclusion, 1.0), means, len(draws), draws.log_scales)
