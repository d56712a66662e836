"""Rows that can make or erase a finding."""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from thinslab.posterior.posterior import Posterior
from thinslab.posterior.readings import Predicted

_FALSE_ALARMS = 0.02  # the share of clean data sets in which any row is flagged, at most
_NOTABLE, _FOUND, _MOST_CHECKED = 0.1, 0.5, 30


def outlying_rows(predicted: Predicted) -> np.ndarray:
    """Positions of the rows that the others predict very badly, worst first."""
    weights, response = softmax(-predicted.log_density(), axis=0), predicted.response
    if response.df is not None:  # Student-t noise expects outliers, so judge rows by normal noise as wide
        width = math.sqrt(min(response.df / (response.df - 2), 2.0))
        predicted = replace(predicted, response=replace(response, df=None), noise=width * predicted.noise)
    lower = np.sum(weights * predicted.cdf(), axis=0)
    two_sided = 2 * np.minimum(lower, 1 - lower)
    order = np.argsort(two_sided)
    return order[two_sided[order] < _FALSE_ALARMS / len(order)]


def fragile_findings(posterior: Posterior) -> dict[str, Hashable]:
    """Notable predictors whose least-squares evidence goes when one row does, each with that row's label."""
    design, inclusion = posterior.design, posterior.inclusion
    ranked = design.selectable[np.argsort(-inclusion[design.selectable])[:_MOST_CHECKED]]
    target = posterior.response.standard
    if posterior.response.df is not None:  # such a fit has already set its outliers aside
        weights = np.sqrt(np.median(posterior.response.observed.precisions(posterior.run.draws), axis=0))[
            :, None
        ]
    else:
        weights = np.ones((len(target), 1))
    found = ranked[inclusion[ranked] > _FOUND][: len(design.scores) // 3]
    fragile = {}
    for predictor in ranked[inclusion[ranked] > _NOTABLE]:
        others = np.hstack([design.rotation.unshrunk, design.scores[:, found[found != predictor]]])
        whole, without = _t_statistics(
            weights * others, weights[:, 0] * design.scores[:, predictor], weights[:, 0] * target
        )
        row = int(np.argmin(without))
        if without[row] < min(2.0, whole / 2.5):
            fragile[design.names[predictor]] = design.labels[row : row + 1].tolist()[0]
    return fragile


def _t_statistics(others: np.ndarray, column: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
    """|t| of a column beside the others, with all rows and then without each."""
    vectors, singular, _ = np.linalg.svd(others, full_matrices=False)
    basis = vectors[:, singular > 1e-9]
    freedom = len(target) - basis.shape[1] - 2
    x, y = column - basis @ (basis.T @ column), target - basis @ (basis.T @ target)
    # Leaving out row i takes a_i b_i / (1 − leverage_i) off each product of residuals; first, leave out none.
    weights = np.append(0.0, 1 / np.maximum(1 - np.sum(basis**2, axis=1), 1e-9))
    xx, xy, yy = (a @ b - np.append(0.0, a * b) * weights for a, b in ((x, x), (x, y), (y, y)))
    if freedom < 2 or xx[0] < 1e-9:
        return 0.0, np.zeros(len(target))
    explained = np.where(xx > 1e-9 * xx[0], xy**2 / np.maximum(xx, 1e-300), 0.0)
    t = np.sqrt(freedom * explained / np.maximum(yy - explained, 1e-12 * yy[0] + 1e-300))
    return t[0], t[1:]
