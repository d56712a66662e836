"""The answer in plain words: what matters, how well it predicts, and whether to trust it."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from scipy.stats import binom

from thinslab.fitting import Fit
from thinslab.posterior import verdict
from thinslab.posterior.leave_one_out import LeaveOneOut
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.scoring import LEVEL, replicate_labels, standard_error
from thinslab.posterior.sensitivity import FITTED, SURVIVES, label
from thinslab.posterior.sets import CredibleSet, CredibleSets
from thinslab.report.phrases import effect_scale, number
from thinslab.tables.names import counted, listed

_CLEAR_GAIN = 1.3  # standard errors, as in the notes of a fit
_FEW_ROWS = 10


class Check(NamedTuple):
    passed: bool
    text: str


@dataclass(frozen=True)
class Finding:
    """A credible set as the page shows it."""

    found: CredibleSet
    title: str
    effect: str

    @classmethod
    def of(cls, found: CredibleSet, posterior: Posterior, target: str) -> "Finding":
        first, encoder = found.names[0], posterior.design.encoder
        if encoder.indicators[found.positions[0]]:
            step = f"{first}, against {'the average level' if len(found) == 1 else 'the rest'},"
        else:
            step = f"One unit more of {first}" + ", with the others moving as they do," * (len(found) > 1)
        lower, upper = map(number, found.interval)
        effect = (
            f"{step} goes with a change of {'+' * (found.effect > 0)}{number(found.effect)} in "
            f"{effect_scale(posterior.response, target)} (90% interval {lower} to {upper})."
        )
        return cls(found, first if len(found) == 1 else f"One of {len(found)} correlated predictors", effect)


def headline(sets: CredibleSets, target: str, loo: LeaveOneOut | None = None) -> str:
    names = [found.names[0] if len(found) == 1 else f"a group led by {found.names[0]}" for found in sets]
    names += sets.factors
    if len(names) > 4:
        return f"{len(names)} predictors or groups of predictors matter for {target}."
    if names:
        subject = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        subject = "A" + subject[1:] if sets and len(sets[0]) > 1 else subject
        return f"{subject} matter{'s' * (len(names) == 1)} for {target}."
    if loo is not None and predicts(loo):
        return f"Together the predictors carry a signal for {target}, but none can be singled out."
    return f"Nothing is shown to matter for {target}."


def predicts(loo: LeaveOneOut) -> bool:
    """Whether held-out rows are predicted clearly better than by the mean."""
    scale = loo.baseline_rmse or 1.0
    gains = (loo.baseline_errors / scale) ** 2 - (loo.errors / scale) ** 2
    return bool(gains.mean() > _CLEAR_GAIN * standard_error(gains))


def prediction(loo: LeaveOneOut) -> str:
    if loo.binary:
        share = loo.table["observed"].mean()
        figures = (
            f"Each row, left out in turn, is put in the right class {loo.accuracy:.0%} of the time; always "
            f"naming the commoner class gets {max(share, 1 - share):.0%}."
        )
    else:
        figures = (
            f"Each row, left out in turn, is predicted with a typical error (RMSE) of {number(loo.rmse)}, "
            f"against {number(loo.baseline_rmse)} from guessing the mean."
        )
    if not predicts(loo):
        return f"Not clearly better than guessing. {figures}"
    grade = "Well" if loo.r2 >= 0.75 else "Moderately well" if loo.r2 >= 0.4 else "Weakly"
    return (
        f"{grade}. {figures}"
        + f" That is {min(loo.r2, 0.99):.0%}{' or more' * (loo.r2 > 0.99)} of the variance."
        * (not loo.binary)
    )


def checks(fit: Fit, sets: CredibleSets, loo: LeaveOneOut, sensitivity: pd.DataFrame | None) -> list[Check]:
    """Failed checks first."""
    every = [_convergence(fit), *_coverage(loo), *_rows(fit), *_replicates(fit.posterior)]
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


def _rows(fit: Fit) -> list[Check]:
    notes = verdict.row_notes(fit.posterior, fit.outliers, fit.fragile)
    return [Check(False, note) for note in notes] or [
        Check(True, "No row is an outlier, and no finding rests on a single row.")
    ]


def _replicates(posterior: Posterior) -> list[Check]:
    repeats = pd.Series(replicate_labels(posterior.design.scores)).duplicated().sum()
    text = (
        f"The predictors of {counted(repeats, 'row')} repeat those of another, so leaving one out "
        "flatters the model on new conditions. `thinslab compare` holds replicates out together."
    )
    return [Check(False, text)] if repeats else []


def _priors(sets: CredibleSets, table: pd.DataFrame) -> list[Check]:
    others = counted(len(table.columns) - 2, "other prior")
    own = [*map(label, sets), *(f"some level of {name}" for name in sets.factors)]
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
