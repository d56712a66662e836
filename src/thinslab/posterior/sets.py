"""Credible sets: "at least one of these five matters, 97%"."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np

from thinslab.errors import InputError
from thinslab.posterior import statements
from thinslab.posterior.grouping import LARGEST_SET, Evidence, Group
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.selection import selectable_inclusion
from thinslab.posterior.summary import central_interval

STAND_IN_CORRELATION = 0.8
_ALWAYS_TELLING = 5  # members


@dataclass(frozen=True)
class CredibleSet:
    """Correlated predictors, likeliest first, and the probability that at least one has a strong effect."""

    names: list[str]
    probability: float
    min_correlation: float  # the weakest absolute correlation between two members
    effect: float  # of the members together, per unit of the first
    interval: tuple[float, float]  # central, 90%
    stand_ins: dict[str, float]  # predictors outside the set that track the first, with their correlations
    rests_on: Hashable | None  # the one row without which the evidence for the first goes
    factor: str | None  # the categorical column, if the members are several of its levels
    positions: list[int] = field(repr=False)

    @property
    def ambiguous(self) -> bool:
        """Whether the set leaves open which column of the table matters."""
        return len(self) > 1 and self.factor is None

    def __len__(self) -> int:
        return len(self.names)

    def __str__(self) -> str:
        return statements.line(self)


class CredibleSets(list[CredibleSet]):
    """The sets, as a list. Printed, it also says what fell short, and why if nothing was found.

    nearest_misses: groups below the coverage but likelier than not; when nothing is found, at least the best.
    factors: categorical columns that reach the coverage as a whole, though no set holds a level of theirs.
    """

    def __init__(
        self,
        sets: Iterable[CredibleSet],
        nearest_misses: list[CredibleSet],
        factors: dict[str, float],
        coverage: float,
        rows: int,
    ) -> None:
        super().__init__(sets)
        self.nearest_misses, self.factors, self.coverage, self.rows = nearest_misses, factors, coverage, rows

    def __repr__(self) -> str:
        return "\n".join(statements.account(self))


def credible_sets(
    posterior: Posterior, fragile: dict[str, Hashable], coverage: float = 0.95, min_correlation: float = 0.5
) -> CredibleSets:
    if not 0 < coverage < 1:
        raise InputError(f"coverage must lie between 0 and 1, such as 0.95; got {coverage!r}.")
    if not 0 <= min_correlation <= 1:
        raise InputError(f"min_correlation must lie from 0 to 1, such as 0.5; got {min_correlation!r}.")
    inclusion, scores = selectable_inclusion(posterior), posterior.design.scores
    evidence = Evidence(posterior.strong, inclusion, scores, _largest_telling_set(posterior))
    reached, short = evidence.groups(coverage, min_correlation)
    factors = _whole_factors(posterior, reached, coverage)
    sets, misses = ([_describe(g, evidence, posterior, fragile) for g in part] for part in (reached, short))
    if sets or factors:
        whole = [*factors, *(found.factor for found in sets if found.factor)]
        explained = [level for name in whole for level in posterior.design.encoder.factors[name]]
        misses = [miss for miss in misses if miss.probability > 0.5 and miss.positions[0] not in explained]
    return CredibleSets(sets, misses, factors, coverage, len(scores))


def _largest_telling_set(posterior: Posterior) -> int:
    """A dense prior lifts a share of all effects over `min_effect`, so any large group would hold one.

    A set must be smaller than the number of typical predictors that would do so half the time.
    """
    if posterior.min_effect is None:
        return LARGEST_SET
    typical = np.median(posterior.inclusion[posterior.design.selectable]).clip(1e-9, 0.5)
    return int(np.clip(np.log(0.5) / np.log1p(-typical), _ALWAYS_TELLING, LARGEST_SET))


def _whole_factors(posterior: Posterior, reached: list[Group], coverage: float) -> dict[str, float]:
    """Any two of three levels say the same as any other two, yet levels hardly correlate."""
    spoken_for = np.concatenate([posterior.design.always, *(group.members for group in reached)])
    chances = {
        name: posterior.any_strong(levels)
        for name, levels in posterior.design.encoder.factors.items()
        if not np.isin(levels, spoken_for).any()
    }
    return {name: chance for name, chance in chances.items() if chance >= coverage}


def _describe(
    group: Group, evidence: Evidence, posterior: Posterior, fragile: dict[str, Hashable]
) -> CredibleSet:
    names, members = posterior.design.names, group.members
    with_first = evidence.correlations(members[0])
    close = np.setdiff1d(np.flatnonzero(np.abs(with_first) >= STAND_IN_CORRELATION), members)
    close = close[np.argsort(-np.abs(with_first[close]), kind="stable")]
    factors = posterior.design.encoder.factors
    factor = next(
        (name for name in factors if len(members) > 1 and np.isin(members, factors[name]).all()), None
    )
    moved = members if factor is None else np.append(members, np.setdiff1d(factors[factor], members))
    slopes = _slopes_on_first(posterior, moved)
    lower, upper = central_interval(posterior.coef_of(moved) @ slopes, 0.9)
    return CredibleSet(
        names=[names[at] for at in members],
        probability=group.probability,
        min_correlation=float(np.abs(evidence.correlations(members, members)).min())
        if members[1:].size
        else 1.0,
        effect=float(posterior.mean_coef[moved] @ slopes),
        interval=(float(lower), float(upper)),
        stand_ins={names[at]: float(with_first[at]) for at in close},
        rests_on=fragile.get(names[members[0]]),
        factor=factor,
        positions=members.tolist(),
    )


def _slopes_on_first(posterior: Posterior, members: np.ndarray) -> np.ndarray:
    """How far each member moves, in its own units, with one unit of the first."""
    if len(members) == 1:
        return np.ones(1)
    scores, sd = posterior.design.scores[:, members], posterior.design.scaling.sd[members]
    covariances = (scores[:, 0] - scores[:, 0].mean()) @ scores
    return covariances / covariances[0] * (sd / sd[0])
