"""Whether to trust a fit: the checks that a referee would ask for."""

from typing import NamedTuple

import pandas as pd
from scipy.stats import binom

from thinslab.fitting import Fit
from thinslab.posterior import verdict
from thinslab.posterior.leave_one_out import LeaveOneOut
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.scoring import LEVEL, replicate_labels
from thinslab.posterior.sensitivity import FITTED, SURVIVES, label
from thinslab.posterior.sets import CredibleSets
from thinslab.tables.names import counted, listed

_FEW_ROWS = 10


class Check(NamedTuple):
    passed: bool
    text: str


def checks(fit: Fit, sets: CredibleSets, loo: LeaveOneOut, sensitivity: pd.DataFrame | None) -> list[Check]:
    """Failed checks first."""
    every = [_convergence(fit), *_coverage(loo), *_rows(fit, sets), *_replicates(fit.posterior)]
    every += [] if sensitivity is None else _priors(sets, sensitivity)
    return sorted(every, key=lambda check: check.passed)


def _convergence(fit: Fit) -> Check:
    diagnostics = fit.posterior.run.diagnostics
    if not diagnostics.converged:
        return Check(False, verdict.convergence_note(diagnostics))
    return Check(True, "The sampler converged: independent runs give the same answer.")


def _coverage(loo: LeaveOneOut) -> list[Check]:
    rows, inside = int(loo.covered.count()), int(loo.covered.sum())
    if len(loo.table) < _FEW_ROWS:
        return [Check(False, f"With {counted(len(loo.table), 'row')}, these checks can detect very little.")]
    if not rows:
        return []
    text = f"The {LEVEL:.0%} intervals hold {inside:,} of {rows:,} left-out rows ({inside / rows:.0%})"
    if binom.cdf(inside, rows, LEVEL) < 0.025:
        return [Check(False, f"{text}, so they are too narrow.")]
    wide = binom.sf(inside - 1, rows, LEVEL) < 0.025
    return [
        Check(True, f"{text}, {'so they err on the wide side' if wide else 'in line with their promise'}.")
    ]


def _rows(fit: Fit, sets: CredibleSets) -> list[Check]:
    named = [found for found in (*sets, *sets.nearest_misses) if found.probability > 0.5]
    fragile = {found.names[0]: found.rests_on for found in named if found.rests_on is not None}
    notes = verdict.row_notes(fit.posterior, fit.outliers, fragile)
    clean = f"No row stands out as an outlier{', and no finding rests on a single row' * bool(named)}."
    return [Check(False, note) for note in notes] or [Check(True, clean)]


def _replicates(posterior: Posterior) -> list[Check]:
    repeats = pd.Series(replicate_labels(posterior.design.scores)).duplicated().sum()
    text = (
        f"The predictors of {counted(repeats, 'row')} repeat those of another, so leaving one out "
        "flatters the model on new conditions. The compare command holds replicates out together."
    )
    return [Check(False, text)] if repeats else []


def _priors(sets: CredibleSets, table: pd.DataFrame) -> list[Check]:
    others = counted(len(table.columns) - 2, "other prior")
    own = [*map(label, sets), *sets.factors]
    weak = [name for name in own if not table["survives"][name]]
    rest = table.drop(index=own, columns=[FITTED, "survives"])
    new = rest.index[rest.max(axis=1) >= sets.coverage]
    checks = [Check(False, note) for note in table.attrs["notes"]]
    if weak:
        checks.append(
            Check(False, f"Under at least one of {others}, {listed(weak)} falls below {SURVIVES:.0%}.")
        )
    elif own:
        checks.append(Check(True, f"Every finding stays above {SURVIVES:.0%} under {others}."))
    if len(new):
        checks.append(
            Check(False, f"Another prior would have reported {listed(new)}{' as well' * bool(own)}.")
        )
    return checks or [Check(True, f"Nothing is found under {others} either.")]
