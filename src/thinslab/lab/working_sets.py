"""scikit-learn's L1 solvers, given only the columns that can matter.

A coefficient of 0 is optimal if the loss pulls on it no harder than the penalty. So a fit to a working set of
columns is the fit to the whole table, once no other column breaks that (KKT) condition.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.linear_model import LogisticRegression, enet_path

# (working columns, a guess at their coefficients, penalties) → coefficients and residuals, a column per penalty.
Solver = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_NEWCOMERS = 50  # columns that join a working set at a time
_STRETCH = 4  # lasso penalties that share a working set
_WIDEST_GRAM = 2000


def lasso_coefficients(
    X: np.ndarray, y: np.ndarray, penalties: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray:
    """As `lasso_path`, a column for each penalty, strongest first. `start` is a guess at the first."""

    def solve(columns: np.ndarray, guess: np.ndarray, alphas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        narrow = columns.shape[1] <= min(6 * len(y), _WIDEST_GRAM)  # beyond that, a Gram matrix is slower
        gram = columns.T @ columns if narrow else False
        settings = {"precompute": gram, "Xy": y @ columns, "coef_init": guess, "check_input": False}
        coef = enet_path(columns, y, l1_ratio=1.0, alphas=alphas, **settings)[1]
        return coef, (y[:, None] - columns @ coef) / len(y)

    guess = np.zeros(X.shape[1]) if start is None else start
    stretches = np.split(penalties, range(_STRETCH, len(penalties), _STRETCH))
    return _path(X, solve, stretches, guess, y - X @ guess)


def logistic_coefficients(X: np.ndarray, y: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
    """L1 logistic regression of 0s and 1s with no intercept, a column for each value of C, least first."""

    def solve(columns: np.ndarray, _: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coef = logistic(1 / penalty.item(), l1_ratio=1).fit(columns, y).coef_.T
        return coef, y[:, None] - expit(columns @ coef)

    return _path(X, solve, 1 / freedoms[:, None], np.zeros(X.shape[1]), y - 0.5)


def logistic(freedom: float, l1_ratio: int) -> LogisticRegression:
    return LogisticRegression(
        C=freedom, l1_ratio=l1_ratio, solver="liblinear", fit_intercept=False, random_state=0
    )


def _path(
    X: np.ndarray, solve: Solver, stretches: Iterable[np.ndarray], guess: np.ndarray, residual: np.ndarray
) -> np.ndarray:
    """Each stretch of penalties starts from the last one's columns, and those that were nearest to joining."""
    path, pull = [], np.abs(residual @ X)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for penalties in stretches:
            working, settled = guess != 0, False
            while not settled:
                working = _widened(working, pull)
                coef = np.zeros((X.shape[1], len(penalties)))
                coef[working], residuals = solve(np.asfortranarray(X[:, working]), guess[working], penalties)
                pulls = np.abs(residuals.T @ X)
                # The solver leaves some slack. Within it, the whole table's duality gap is the working set's.
                allowed = np.maximum(penalties, pulls[:, working].max(axis=1))
                pull, guess = (pulls / allowed[:, None]).max(axis=0), coef[:, 0]
                settled = not (pull > 1).any()
            path.append(coef)
            pull, guess = pulls[-1], coef[:, -1]
    return np.hstack(path)


def _widened(working: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """Growing by a share of its size bounds the rounds that a dense solution takes."""
    count = min(max(_NEWCOMERS, working.sum() // 2), len(working))
    wider = working.copy()
    wider[np.argpartition(np.where(working, -1.0, pull), -count)[-count:]] = True
    return wider
