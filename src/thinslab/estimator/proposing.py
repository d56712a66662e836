"""The method that says what to measure next."""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from thinslab.estimator.base import SparseModel
from thinslab.estimator.inputs import check_table
from thinslab.lab import proposals


class ProposingMethods(SparseModel):
    def propose(
        self,
        pool: Any,
        n: int = 5,
        goal: str | float = "max",
        strategy: str | None = None,
        pending: Iterable[Hashable] | None = None,
        *,
        margin: float = 0.0,
        exclude: Iterable[Hashable] | None = None,
    ) -> pd.DataFrame:
        """The next `n` rows of `pool` to measure, chosen jointly, in rank order under the pool's labels.

        goal: "max", "min", or a value to hit. For a classifier, "max" seeks `classes_[1]`.
        strategy: "balanced" (the default), "best", "many", "thompson" or "learn".
        pending: labels of rows being measured, which the batch complements.
        margin: the least improvement that is worth having, in the target's units.
        exclude: labels of rows never to propose, such as failed ones.

        `.attrs["stopping_chance"]` is the chance that any remaining candidate would read better than the
        best so far by more than `margin`; `.attrs["notes"]` says what was passed over. A row counts as
        measured if a named index, or its molecule and conditions, matches a training row.
        """
        posterior, request = self.posterior_, proposals.Request.of(n, goal, strategy, margin)
        proposals.check_pool(pool)
        candidates = proposals.open_candidates(
            posterior, check_table(self, pool, reset=False), pending, exclude
        )
        return proposals.propose(
            posterior, candidates, request, self.extrapolate, getattr(self, "classes_", None)
        )
