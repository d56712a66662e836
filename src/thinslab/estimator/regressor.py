"""Sparse linear regression."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd
from sklearn.base import RegressorMixin

from thinslab.estimator.findings import FindingsMethods
from thinslab.estimator.inputs import check_censoring, check_errors, check_numbers
from thinslab.estimator.proposing import ProposingMethods
from thinslab.posterior.response import Response
from thinslab.priors.base import Prior
from thinslab.priors.distributions import Hyperparameter
from thinslab.tables.features import Features
from thinslab.tables.target import TargetTransform, target_notes


class SparseRegressor(RegressorMixin, FindingsMethods, ProposingMethods):
    """The exact posterior of y = intercept + X β + noise, with β drawn from a sparse `prior`.

    Parameters
    ----------
    prior : how effects are distributed; `SpikeSlab()` by default.
    noise_sd : the residual SD in y's units: a number, a distribution, or None for a default scaled to y.
    noise_floor : where the noise prior is cut off below, such as the instrument's repeatability.
    noise_df : Student-t residuals with these degrees of freedom (> 2); `noise_sd` is then their scale.
    min_effect : what counts as strong under a continuous prior, in y's units per predictor SD.
    always : names or positions of columns that stay in the model, unshrunk.
    features : how a table becomes predictors.
    transform : "log", or (low, high) for a bounded target. Predictions come back in the original units.
    fit_intercept : whether to fit an unshrunk intercept.
    standardize : whether prior scales are per SD of each predictor, rather than per unit.
    extrapolate : whether to stay linear however far a value lies outside the training data.
    chains, draws : kept draws per chain; None samples until R-hat ≤ 1.01 and ESS ≥ 400, up to a cap.
    n_jobs : threads. None uses every core, or one inside a joblib worker. It never changes a result.
    random_state : a seed, which makes the result repeat.
    """

    def __init__(
        self,
        prior: Prior | None = None,
        *,
        noise_sd: Hyperparameter = None,
        noise_floor: float | None = None,
        noise_df: float | None = None,
        min_effect: float | None = None,
        always: Sequence[str | int] = (),
        features: Features | None = None,
        transform: str | tuple[float, float] | None = None,
        fit_intercept: bool = True,
        standardize: bool = True,
        extrapolate: bool = False,
        chains: int = 4,
        draws: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.prior = prior
        self.noise_sd = noise_sd
        self.noise_floor = noise_floor
        self.noise_df = noise_df
        self.min_effect = min_effect
        self.always = always
        self.features = features
        self.transform = transform
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.extrapolate = extrapolate
        self.chains = chains
        self.draws = draws
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def transform(self) -> Any:
        # scikit-learn takes whatever has this attribute for a transformer, so it is absent unless set.
        if vars(self).get("transform") is None:
            raise AttributeError("No transform is set; get_params()['transform'] is None.")
        return vars(self)["transform"]

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def fit(self, X: Any, y: Any, *, y_sd: Any = None, censored: Any = None, pool: Any = None) -> Self:
        """Sample the posterior.

        `y_sd` holds known measurement SDs, added in quadrature to the noise. `censored` holds −1 where the true
        value is below y, +1 where it is above, else 0. `pool` holds the candidates, to supply levels and scales.
        """
        design, encoded = self._prepare(X, pool, y)
        values = check_numbers("y", y, design.labels)
        transform = TargetTransform.of(vars(self)["transform"], pd.Series(values, design.labels))
        errors = (
            check_errors(y_sd, design.labels),
            check_censoring(censored, design.labels),
            self.noise_df,
        )
        notes = encoded.notes + target_notes(values, encoded, design.encoder, transform)
        return self._sample(design, Response.fit(values, transform, design, *errors), notes)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The mean of a new measurement at each row, and if asked its SD, noise included."""
        if return_std:
            table = self.predict_table(X)
            return table["mean"].to_numpy(copy=True), table["sd"].to_numpy(copy=True)
        return self._mean(X)
