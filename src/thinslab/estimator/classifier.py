"""Sparse probit regression."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from thinslab.estimator.findings import FindingsMethods
from thinslab.estimator.inputs import check_classes
from thinslab.estimator.proposing import ProposingMethods
from thinslab.posterior.response import Response
from thinslab.priors.base import Prior
from thinslab.tables.features import Features
from thinslab.tables.target import target_notes


class SparseClassifier(ClassifierMixin, FindingsMethods, ProposingMethods):
    """The exact posterior of P(y = classes_[1]) = Φ(intercept + X β), with β drawn from a sparse `prior`.

    The arguments are those of `SparseRegressor`, less the noise and the transform. Effects, prior scales and
    `min_effect` are in probit units. The intercept and the `always` terms have a wide normal prior.
    """

    def __init__(
        self,
        prior: Prior | None = None,
        *,
        min_effect: float | None = None,
        always: Sequence[str | int] = (),
        features: Features | None = None,
        fit_intercept: bool = True,
        standardize: bool = True,
        extrapolate: bool = False,
        chains: int = 4,
        draws: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.prior = prior
        self.min_effect = min_effect
        self.always = always
        self.features = features
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.extrapolate = extrapolate
        self.chains = chains
        self.draws = draws
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, *, pool: Any = None) -> Self:
        """Sample the posterior; y holds any two labels. `pool` holds the candidates, when known."""
        design, encoded = self._prepare(X, pool, y)
        self.classes_, positive = check_classes(y, design.labels)
        response = Response.of_classes(positive)
        notes = target_notes(response.values, encoded, design.encoder, response.transform)
        return self._sample(design, response, encoded.notes + notes)

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, 2) posterior probabilities, in the order of `classes_`."""
        positive = self._mean(X)
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> np.ndarray:
        """The more probable class of each row."""
        positive = self._mean(X) > 0.5
        return self.classes_[positive.astype(int)]

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """(lower, upper): a central interval for each row's probability of `classes_[1]`."""
        return super().predict_interval(X, level)
