"""Rows that can make or erase a finding."""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from thinslab.posterior.posterior import Posterior
from thinslab.posterior.readings import Predicted

_FALSE_ALARMS = 0.02  # the share of clean data sets in which any row is flagged, at most
_NOTABLE, _FOUND, _MOST_CHECKED = 0.1, 0.5, 30


def outlying_rows(predicted: Predicted) -> np.ndarray:
    """Positions of the rows that the others predict very badly, worst first."""
    weights, response = predicted.held_out_weights, predicted.response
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
    weights = np.ones((len(design.scores), 1))
    if posterior.response.df is not None:  # such a fit has already set its outliers aside
        weights[:, 0] = np.sqrt(
            np.median(posterior.response.observed.precisions(posterior.run.draws), axis=0)
        )
    strong, fragile = posterior.strong[:, ranked].toarray(), {}
    for place in np.flatnonzero((inclusion[ranked] > _NOTABLE) & strong.any(axis=0)):
        # Judge it beside the predictors that it appears with, which leaves out its own stand-ins.
        predictor, companions = ranked[place], ranked[strong[strong[:, place]].mean(axis=0) > _FOUND]
        companions = companions[companions != predictor][: len(weights) // 3]
        columns = [
            design.rotation.unshrunk,
            design.scores[:, [*companions, predictor]],
            posterior.response.standard,
        ]
        weighted = weights * np.column_stack(columns)
        whole, without = _t_statistics(weighted[:, :-2], weighted[:, -2], weighted[:, -1])
        row = int(np.argmin(without))
        if whole > 3 and without[row] < min(2.0, whole / 2.5):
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
