"""From a problem to draws: warm up, then sample until the chains agree."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thinslab.engine.chain import Chain, rotated_data
from thinslab.engine.diagnostics import Diagnostics, diagnose, watched_predictors
from thinslab.engine.draws import Draws
from thinslab.engine.model import Scale, VariancePrior
from thinslab.engine.observed import Observed, Rows
from thinslab.engine.rotation import Rotation
from thinslab.engine.search import Subset, promising_subsets
from thinslab.engine.state import EMPTY, Modes
from thinslab.engine.threads import Threads
from thinslab.progress import progress_bar

_PILOTS = 4
_PILOT_SWEEPS, _SETTLING_SWEEPS = 50, 50
_FIRST_DRAWS, _MOST_DRAWS = 2000, 4000  # over all chains; longer runs are thinned
# A continuous prior keeps fewer draws of very many predictors.
_MOST_VARIANCES, _FEWEST_DRAWS = 50_000_000, 1000


@dataclass(frozen=True)
class Run:
    draws: Draws
    chains: int
    inclusion: np.ndarray  # the chance of being active
    means: np.ndarray
    sweeps: int  # of each chain, after warm-up
    watched: np.ndarray  # (D, series) what convergence is judged on

    @functools.cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self.watched, self.chains, self.sweeps)


def sample(
    rotation: Rotation,
    observed: Observed,
    noise: Scale,
    prior: VariancePrior,
    rng: np.random.Generator,
    chains: int = 4,
    draws: int | None = None,
    n_jobs: int | None = None,
) -> Run:
    """Keep `draws` per chain, or sample until converged or out of patience."""
    data = rotated_data(rotation, observed)
    team = [
        Chain(
            data,
            None if observed.plain else Rows.of(rotation, observed, prior.law is not None),
            noise,
            prior,
            stream,
        )
        for stream in rng.spawn(max(chains, _PILOTS))
    ]
    subsets = promising_subsets(data, noise.low, _PILOTS)
    team = team[: max(chains, len(subsets))]
    with progress_bar("Sampling") as report, Threads(n_jobs, report) as run:
        warm_up(team, subsets, run)
        team = team[:chains]
        if draws is not None:
            return _gather(team, run(team, draws, 1, False))
        return _until_converged(team, run)


def warm_up(team: Sequence[Chain], subsets: Sequence[Subset], run: Threads) -> None:
    """Start the chains in different modes, learn each mode's scales from them, and let them jump."""
    for place, chain in enumerate(team):
        chain.start_from(subsets[place % len(subsets)])
    pilots = run(team, _PILOT_SWEEPS, 1, True)
    modes = _describe_modes(subsets, pilots, team[0])
    apart = _stayed_apart(modes, pilots)
    for chain in team:
        chain.modes = modes
        chain.make_room(modes.members.shape[1])
        if apart:
            chain.tuning.jump_every = 1
    run(team, _SETTLING_SWEEPS, 1, True)
    for chain in team:
        chain.forget()


def _describe_modes(subsets: Sequence[Subset], pilots: Sequence[Draws], chain: Chain) -> Modes:
    """A mode's members are those that its pilot mostly kept; ordinary moves look after the others."""
    learnt = np.array([scale.learnt for scale in chain.scales])
    shape = len(subsets), max(len(subset.members) for subset in subsets)
    members, floors = np.full(shape, EMPTY), np.zeros(shape)
    centres, spreads = np.zeros((len(subsets), 3)), np.zeros((len(subsets), 3))
    for mode, (subset, pilot) in enumerate(zip(subsets, pilots, strict=False)):
        held = np.sum(pilot.members[:, None] == subset.members, axis=0) > 0.6 * len(pilot)
        members[mode, : held.sum()] = subset.members[held]
        floors[mode, : held.sum()] = subset.effects[held] ** 2 / 8 + 1e-300
        scales = pilot.log_scales[len(pilot) // 4 :]
        centres[mode] = scales.mean(axis=0)
        spreads[mode, learnt] = 0.65 * scales[:, learnt].std(axis=0) + 0.02
    return Modes(members, floors, centres, spreads)


def _stayed_apart(modes: Modes, pilots: Sequence[Draws]) -> bool:
    """Whether some pilot never came near a mode that another kept to, so that only jumps join them."""
    sets = [members[members != EMPTY] for members in modes.members]
    return any(np.isin(each, pilot.members, invert=True).sum() > 1 for each in sets for pilot in pilots)


def _gather(team: Sequence[Chain], kept: Sequence[Draws]) -> Run:
    sweeps = int(team[0].tuning.sweeps)
    inclusion, means = np.mean([chain.sums for chain in team], axis=0) / sweeps
    draws = Draws.join(kept)
    coefficients = draws.coefficients(team[0].data.rows, watched_predictors(inclusion, means))
    watched = np.column_stack([draws.log_scales, coefficients - coefficients[0]]).astype(np.float32)
    return Run(draws, len(team), np.minimum(inclusion, 1.0), means, sweeps, watched)


def _most_sweeps(chain: Chain) -> int:
    """The cap, per chain. It counts arithmetic, not seconds, so that a seed always gives one result."""
    return int(np.clip(1e11 / chain.cost, 4000, 96000))


def _until_converged(team: Sequence[Chain], run: Threads) -> Run:
    cap, thin = _most_sweeps(team[0]), 1
    most = (
        np.clip(_MOST_VARIANCES // team[0].size, _FEWEST_DRAWS, _MOST_DRAWS)
        if team[0].continuous
        else _MOST_DRAWS
    )
    kept = run(team, max(min(_FIRST_DRAWS, int(most)) // len(team), 100), thin, False)
    while True:
        result = _gather(team, kept)
        done = result.diagnostics.sweeps
        if result.diagnostics.converged or done >= cap:
            return result
        wanted = min(done * np.clip(1.15 * result.diagnostics.shortfall, 1.4, 3.0), cap)
        while wanted / thin > max(most // len(team), 200):
            thin, kept = 2 * thin, [part.take(slice(1, None, 2)) for part in kept]
        if result.diagnostics.max_rhat > 1.2:  # some chain was still arriving, so that was warm-up
            for chain in team:
                chain.forget()
            kept, done = [part.take(slice(0)) for part in kept], 0
        more = run(team, math.ceil((wanted - done) / thin), thin, False)
        kept = [Draws.join(parts) for parts in zip(kept, more, strict=True)]
