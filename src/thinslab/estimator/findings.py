"""The methods that defend a fit's findings."""

from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from thinslab.estimator.base import SparseModel
from thinslab.files import StrPath
from thinslab.fitting import Fit
from thinslab.posterior import selection, sensitivity, sets
from thinslab.posterior.leave_one_out import LeaveOneOut, leave_one_out

# Plots and the report all ask for it, and it may have taken refits.
_LEFT_OUT: WeakKeyDictionary[Fit, LeaveOneOut] = WeakKeyDictionary()


class FindingsMethods(SparseModel):
    def credible_sets(self, coverage: float = 0.95, min_correlation: float = 0.5) -> sets.CredibleSets:
        """Disjoint groups of correlated predictors; each holds a strong effect with probability ≥ `coverage`.

        Every two members correlate by at least `min_correlation`, of either sign. The list also has
        `.nearest_misses`, the groups that fell short.
        """
        return sets.credible_sets(self.posterior_, self.fragile_, coverage, min_correlation)

    def select(self, fdr: float = 0.1) -> list[str]:
        """Single predictors, likeliest first, of which a share of at most `fdr` is expected to be false."""
        return selection.select(self.posterior_, fdr)

    def loo(self) -> LeaveOneOut:
        """Each training row predicted from the others: `.elpd, .se, .rmse, .coverage, .pointwise`."""
        if self.fit_ not in _LEFT_OUT:
            _LEFT_OUT[self.fit_] = leave_one_out(self.posterior_, self.fit_.refit)
        kept = _LEFT_OUT[self.fit_]
        return LeaveOneOut(kept.table.copy(), kept.binary)

    def sensitivity(self, priors: sensitivity.Priors | None = None) -> pd.DataFrame:
        """Each finding's probability under other priors (a refit each), and whether it `survives` them."""
        fit = self.fit_
        priors = sensitivity.alternatives(fit.settings.prior, fit.context) if priors is None else priors
        return sensitivity.sensitivity(fit.posterior, fit.refit, priors)

    def report(
        self, path: StrPath, proposals: pd.DataFrame | None = None, *, target: str | None = None
    ) -> None:
        """Write one self-contained HTML page. `proposals` comes from `propose`; `target` names y."""
        from thinslab.report.page import write_report

        write_report(self, path, proposals, target)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """In a notebook, a fitted model shows its findings."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**kwargs)
        from thinslab.report.page import notebook_summary

        return {"text/plain": repr(self), "text/html": notebook_summary(self)}
