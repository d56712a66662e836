"""Which findings survive other reasonable priors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.sets import CredibleSet, CredibleSets, credible_sets
from thinslab.priors.base import Context, Prior
from thinslab.priors.horseshoe import RegularizedHorseshoe
from thinslab.priors.spike_slab import SpikeSlab
from thinslab.progress import progress_bar

FITTED = "as fitted"
SURVIVES = 0.8

Priors = Mapping[str, Prior] | Sequence[Prior]


def alternatives(prior: Prior, context: Context) -> dict[str, Prior]:
    """Sparse priors that a referee might have chosen in place of this one."""
    expected = getattr(prior, "expected_active", None) or min(context.default_active, context.predictors / 2)
    priors = {
        "default": SpikeSlab(),
        "fewer effects": SpikeSlab(expected_active=expected / 4),
        "more effects": SpikeSlab(expected_active=min(4 * expected, 0.8 * context.predictors)),
        "no weak effects": SpikeSlab(spike_sd=0),
        "horseshoe": RegularizedHorseshoe(),
    }
    return {name: other for name, other in priors.items() if other != prior}


def prior_name(prior: Prior) -> str:
    """`SpikeSlab(spike_sd=0)`: only what differs from the defaults."""
    given = [(field.name, getattr(prior, field.name), field.default) for field in fields(prior)]  # type: ignore[arg-type]
    arguments = ", ".join(f"{name}={value!r}" for name, value, default in given if value != default)
    return f"{type(prior).__name__}({arguments})" if arguments else type(prior).__name__


def named_priors(priors: Priors) -> dict[str, Prior]:
    values = list(priors.values() if isinstance(priors, Mapping) else np.atleast_1d(np.array(priors, object)))
    if not values or not all(isinstance(prior, Prior) for prior in values):
        raise InputError(f"priors must be a list or dict of priors, such as [Horseshoe()]; got {priors!r}.")
    names = map(str, priors) if isinstance(priors, Mapping) else map(prior_name, values)
    return dict(zip(names, values, strict=True))


def sensitivity(posterior: Posterior, refit: Callable[..., Posterior], priors: Priors) -> pd.DataFrame:
    """Each finding's probability under each prior, and whether it `survives`: stays at 0.8 or more under all.

    The rows are the fit's sets and nearest misses, then any set that only another prior finds.
    """
    named, posteriors = named_priors(priors), {FITTED: posterior}
    if clash := named.keys() & {FITTED, "survives"}:
        raise InputError(f"{clash.pop()!r} is a column of the result. Give that prior another name.")
    with progress_bar("Other priors") as report:
        for name, prior in named.items():
            report(len(posteriors) - 1, len(named))
            posteriors[name] = refit(prior=prior)
    findings = _findings(posterior, [credible_sets(each, {}) for each in posteriors.values()])
    chances = {
        name: [each.any_strong(columns) for columns in findings.values()] for name, each in posteriors.items()
    }
    table = pd.DataFrame(chances, pd.Index(list(findings), dtype=str, name="finding"), dtype=float)
    table["survives"] = table.min(axis=1) >= SURVIVES
    unconverged = [name for name, each in posteriors.items() if not each.run.diagnostics.converged]
    table.attrs["notes"] = [
        f"The fit {name!r} has not converged, so its column is rough." for name in unconverged
    ]
    return table


def label(found: CredibleSet) -> str:
    if found.factor is not None:
        return found.factor
    if len(found) <= 3:
        return " or ".join(found.names)
    return f"{found.names[0]} or {len(found) - 1} like it"


def _findings(posterior: Posterior, by_prior: list[CredibleSets]) -> dict[str, np.ndarray]:
    factors, findings = posterior.design.encoder.factors, dict[str, np.ndarray]()
    for sets in by_prior:
        taken = np.concatenate([[-1], *findings.values()])
        shown = [*sets, *sets.nearest_misses] if sets is by_prior[0] else sets
        offered = {label(found): np.array(found.positions) for found in shown}
        offered |= {name: factors[name] for name in sets.factors}
        findings |= {name: columns for name, columns in offered.items() if not np.isin(columns, taken).any()}
    return findings
