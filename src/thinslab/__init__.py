"""Exact, fast Bayesian sparse regression for far fewer observations than predictors."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `thinslab --help` need not import scikit-learn and Numba.
_HOMES = {
    "SparseRegressor": "estimator.regressor",
    "SparseClassifier": "estimator.classifier",
    "load": "estimator.loading",
    "SpikeSlab": "priors.spike_slab",
    "SoftSpikeSlab": "priors.spike_slab",
    "Laplace": "priors.laplace",
    "Ridge": "priors.ridge",
    "Horseshoe": "priors.horseshoe",
    "RegularizedHorseshoe": "priors.horseshoe",
    "Uniform": "priors.distributions",
    "Beta": "priors.distributions",
    "HalfNormal": "priors.distributions",
    "HalfCauchy": "priors.distributions",
    "ScaledChi": "priors.distributions",
    "Features": "tables.features",
    "read_table": "tables.reading",
    "make_weak_sparse": "datasets",
    "InputError": "errors",
    "backtest": "lab.backtest",
    "propose": "lab.campaign",
    "compare": "lab.compare",
    "fit_many": "lab.many",
    "elicit": "priors.elicitation",
    "prior_predictive": "priors.predictive",
    "resolution": "lab.planning",
    "plan_sample_size": "lab.planning",
    "plan_more_samples": "lab.planning",
}
_MODULES = {"plots": "report.plots", "baselines": "lab.baselines"}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"thinslab.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"thinslab.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'thinslab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
