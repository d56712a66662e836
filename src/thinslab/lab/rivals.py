"""The usual methods, tuned by inner cross-validation on the very numbers that the priors get.

A rival's predictive distribution is normal, with its inner cross-validated error as the SD.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit, ndtri
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

from thinslab.lab.folds import Split
from thinslab.lab.working_sets import lasso_coefficients, logistic, logistic_coefficients
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.readings import Predicted
from thinslab.posterior.response import Response

# (training rows, their target, new rows) → the new rows' predictions under each penalty, strongest first.
Path = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

_UNSHRUNK = 30.0  # stretching a column this much all but frees it from liblinear's penalty
_SUREST = 1e-12


def rival_predictions(
    posterior: Posterior, standard: np.ndarray, readings: Response, inner: list[Split]
) -> dict[str, Predicted]:
    """Predictions at the rows `standard`, from the rows that the posterior was fitted to."""
    readings = replace(readings, df=None, sd=None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the weakest penalties, which seldom win
        warnings.filterwarnings(
            "ignore", category=FutureWarning, module="sklearn"
        )  # see its pin in pyproject.toml
        return (_classifiers if readings.binary else _regressions)(posterior, standard, readings, inner)


def _regressions(
    posterior: Posterior, standard: np.ndarray, readings: Response, inner: list[Split]
) -> dict[str, Predicted]:
    design, target = posterior.design, posterior.response.standard
    terms, X = _terms_and_predictors(posterior, design.standard(design.scores))
    new_terms, new = _terms_and_predictors(posterior, standard)
    largest = np.abs(design.rotation.residualise(target) @ X).max() / len(X) + _SUREST
    spread = np.sum(design.rotation.rows**2) / len(X)
    methods: dict[str, tuple[Path, np.ndarray, np.ndarray]] = {
        "lasso (CV)": (_lasso(largest * np.geomspace(1, 1e-3, 60)), X, new),
        "ridge (CV)": (_ridge(spread * np.geomspace(1e4, 1e-6, 60)), *_in_span_of_rows(X, new)),
        "mean": (lambda X, y, new: np.zeros((len(new), 1)), X[:, :0], new[:, :0]),
    }

    def predict(
        path: Path, known: np.ndarray, rows: np.ndarray | slice, at_terms: np.ndarray, at: np.ndarray
    ) -> np.ndarray:
        """The intercept and the `always` terms are taken out by least squares, so they go unpenalised."""
        inverse, known = np.linalg.pinv(terms[rows], rcond=1e-10), known[rows]
        loadings, level = inverse @ known, inverse @ target[rows]
        rest = path(
            known - terms[rows] @ loadings, target[rows] - terms[rows] @ level, at - at_terms @ loadings
        )
        return rest + (at_terms @ level)[:, None]

    predictions = {}
    for name, (path, known, at) in methods.items():
        errors = [
            predict(path, known, train, terms[test], known[test]) - target[test, None]
            for train, test in inner
        ]
        rmse = np.sqrt(np.mean(np.vstack(errors) ** 2, axis=0))
        mean = predict(path, known, slice(None), new_terms, at)[:, rmse.argmin()]
        predictions[name] = Predicted(readings, mean[None], 0.0, np.full((1, 1), max(rmse.min(), _SUREST)))
    return predictions


def _classifiers(
    posterior: Posterior, standard: np.ndarray, readings: Response, inner: list[Split]
) -> dict[str, Predicted]:
    design, y = posterior.design, posterior.response.values
    X, new = (
        np.hstack([_UNSHRUNK * terms, predictors])
        for terms, predictors in (
            _terms_and_predictors(posterior, s) for s in (design.standard(design.scores), standard)
        )
    )
    spread = np.sum(design.rotation.rows**2)
    methods = {
        "L1 logistic (CV)": (_l1_logistic(np.geomspace(1, 1e4, 13) / len(X)), X, new),
        "L2 logistic (CV)": (_l2_logistic(np.geomspace(0.1, 1e6, 15) / spread), *_in_span_of_rows(X, new)),
    }
    chances = {}
    for name, (path, known, at) in methods.items():
        fits = [
            log_expit((2 * y[test, None] - 1) * path(known[train], y[train], known[test])).sum(axis=0)
            for train, test in inner
            if np.ptp(y[train])
        ]
        chances[name] = expit(path(known, y, at)[:, np.argmax(np.sum(fits, axis=0))])
    chances["class shares"] = np.full(len(new), y.mean())
    return {
        name: Predicted(readings, ndtri(chance.clip(_SUREST, 1 - _SUREST))[None], 0.0, np.ones((1, 1)))
        for name, chance in chances.items()
    }


def _terms_and_predictors(posterior: Posterior, standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return posterior.design.unshrunk_columns(standard), posterior.design.selectable_columns(standard)


def _in_span_of_rows(X: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fewer columns with the same predictions, since an L2 fit to any of X's rows lies in their span."""
    if X.shape[1] <= len(X):
        return X, new
    basis = np.linalg.qr(X.T)[0]
    return X @ basis, new @ basis


def _lasso(penalties: np.ndarray) -> Path:
    return lambda X, y, new: new @ lasso_coefficients(X, y, penalties)


def _ridge(penalties: np.ndarray) -> Path:
    def path(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
        copies = np.tile(y[:, None], len(penalties))
        return Ridge(penalties, fit_intercept=False, solver="svd").fit(X, copies).predict(new)

    return path


def _l1_logistic(freedoms: np.ndarray) -> Path:
    return lambda X, y, new: new @ logistic_coefficients(X, y, freedoms)


def _l2_logistic(freedoms: np.ndarray) -> Path:
    return lambda X, y, new: new @ np.vstack([logistic(C, l1_ratio=0).fit(X, y).coef_ for C in freedoms]).T
