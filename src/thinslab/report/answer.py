"""The answer in plain words: what matters, and how well it predicts."""

from dataclasses import dataclass

from thinslab.posterior.leave_one_out import LeaveOneOut
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.scoring import standard_error
from thinslab.posterior.sets import CredibleSet, CredibleSets
from thinslab.posterior.verdict import CLEAR_GAIN
from thinslab.report.phrases import effect_scale, number

_HEADLINE_LEAD = 0.8


@dataclass(frozen=True)
class Finding:
    """A credible set as the page shows it."""

    found: CredibleSet
    title: str
    effect: str

    @classmethod
    def of(cls, found: CredibleSet, posterior: Posterior, target: str, positive: str) -> "Finding":
        """`positive` is the class whose chance a classifier gives."""
        first, response = found.names[0], posterior.response
        level = posterior.design.encoder.indicators[found.positions[0]]
        direction = "higher" if found.effect > 0 else "lower"
        outcome = (
            f"a {direction} chance that {target} is {positive}"
            if response.binary
            else f"{direction} values of {target}"
        )
        scale = effect_scale(response, target)
        size = f"{'+' * (found.effect > 0)}{number(found.effect)}{f' in {scale}' * (scale != target)}"
        step = (
            "per unit" if not level else "against the rest" if len(found) > 1 else "against the average level"
        )
        title = f"One of {len(found)} correlated predictors" if found.ambiguous else found.factor or first
        lower, upper = map(number, found.interval)
        effect = (
            f"{'Higher ' * (not level)}{first} goes with {outcome}: {size} {step}"
            f"{', counting the whole group' * found.ambiguous} (90% interval {lower} to {upper})."
        )
        return cls(found, title, effect)


def headline(sets: CredibleSets, target: str, loo: LeaveOneOut) -> str:
    names = [*map(_called, sets)]
    names += sets.factors
    if len(names) > 4:
        return f"{len(names)} predictors or groups of predictors matter for {target}."
    if names:
        subject = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        subject = "A" + subject[1:] if sets and sets[0].ambiguous else subject
        return f"{subject} matter{'s' * (len(names) == 1)} for {target}."
    if sets.nearest_misses and (lead := sets.nearest_misses[0]).probability >= _HEADLINE_LEAD:
        return f"Nothing is established for {target}, but the evidence points to {_called(lead)}."
    if predicts(loo):
        return f"Together the predictors carry a signal for {target}, but none can be singled out."
    return f"Nothing is shown to matter for {target}."


def _called(found: CredibleSet) -> str:
    return f"a group led by {found.names[0]}" if found.ambiguous else found.factor or found.names[0]


def predicts(loo: LeaveOneOut) -> bool:
    """Whether held-out rows are predicted clearly better than by the mean."""
    scale = loo.baseline_rmse or 1.0
    gains = (loo.baseline_errors / scale) ** 2 - (loo.errors / scale) ** 2
    return bool(gains.mean() > CLEAR_GAIN * standard_error(gains))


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
    explained = "over 99%" if loo.r2 > 0.995 else f"{loo.r2:.0%}"
    return f"{grade}. {figures}" + ("" if loo.binary else f" That explains {explained} of the variance.")
