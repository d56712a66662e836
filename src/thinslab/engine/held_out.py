"""Each row's prediction from the others, given a draw of the variances.

With K the precision of y once the unshrunk terms are removed, row i has the held-out residual (Ky)_i / K_ii
and the variance 1 / K_ii.
"""

import numpy as np

from thinslab.engine.draws import Draws
from thinslab.engine.model import BULK, NOISE
from thinslab.engine.observed import Observed
from thinslab.engine.rotation import Rotation

_BATCH_CELLS = 2_000_000


def held_out_moments(rotation: Rotation, observed: Observed, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """(D, n) means and variances of each row's noise-free value."""
    (rank, size), count = rotation.rows.shape, len(observed.values)
    dense = draws.backgrounds.size or observed.unequal
    cells = (
        rank * max(size * bool(draws.backgrounds.size), count) if dense else count * (draws.counts.max() + 2)
    )
    step = max(1, _BATCH_CELLS // cells)
    parts = [
        _batch(rotation, observed, draws.take(slice(at, at + step))) for at in range(0, len(draws), step)
    ]
    means, variances = np.concatenate(parts, axis=1)
    return means, variances


def _batch(rotation: Rotation, observed: Observed, draws: Draws) -> np.ndarray:
    rows, values, weights = rotation.rows, observed.completed(draws), observed.precisions(draws)
    rank, noise = len(rows), np.exp(2 * draws.log_scales[:, NOISE, None])
    # Least squares on the frame, as in observed.py. `axes` maps the rows to the reduced responses.
    frame = np.hstack([rotation.axes, rotation.unshrunk])
    pull = observed.pull * (np.arange(frame.shape[1]) >= rank)
    weighted = weights[:, :, None] * frame
    covariance = (
        np.linalg.inv(frame.T @ weighted + np.diag(pull))
        if observed.unequal
        else np.diag(1 / (1 + pull))[None]
    )
    estimator = weighted @ covariance if observed.unequal else weighted / (1 + pull)
    estimate, axes = _times(values[:, None, :], estimator)[:, 0], estimator[:, :, :rank]

    # The scaled active columns, padded with zeros, then the response.
    vectors = np.zeros((len(draws), draws.counts.max() + 1, rank))
    slots = np.arange(len(draws.members)) - (np.cumsum(draws.counts) - draws.counts)[draws.owners]
    vectors[draws.owners, slots] = np.sqrt(draws.excess)[:, None] * rows.T[draws.members]
    vectors[:, -1] = estimate[:, :rank]

    spikes = np.exp(2 * draws.log_scales[:, BULK, None]) * np.einsum("ij,ij->i", rows, rows)
    if draws.backgrounds.size or observed.unequal:
        gram = (
            (rows * draws.backgrounds[:, None, :]) @ rows.T
            if draws.backgrounds.size
            else spikes[:, :, None] * np.eye(rank)
        )
        inverse = np.linalg.inv(gram + noise[:, :, None] * covariance[:, :rank, :rank])
        solved, precisions = vectors @ inverse, np.sum(axes @ inverse * axes, axis=2)
    else:
        solved, precisions = vectors / (noise + spikes)[:, None, :], 1 / (noise + spikes) @ (axes[0] ** 2).T

    overlaps = solved[:, :-1] @ vectors.mT
    # Not by Cholesky, which rounding can defeat when the noise is tiny and the actives outnumber the rows.
    strengths, mixtures = np.linalg.eigh(overlaps[:, :, :-1])
    whitener = mixtures.mT / np.sqrt(1 + np.abs(strengths))[:, :, None]
    in_rows = _times(solved, axes.mT)
    directions = whitener @ in_rows[:, :-1]
    scores = in_rows[:, -1] - np.sum(whitener @ overlaps[:, :, -1:] * directions, axis=1)
    precisions -= np.sum(directions**2, axis=1)
    if rotation.null_count or observed.pull:
        scores += weights * (values - estimate @ frame.T) / noise
        precisions += (weights - np.sum(estimator * weighted, axis=2)) / noise
    precisions = np.maximum(precisions, 1e-12)  # a row that an `always` column fits alone cannot be predicted
    return np.stack([values - scores / precisions, np.maximum(1 / precisions - noise / weights, 0.0)])


def _times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left @ right over a batch; one large product when the batch shares `right`."""
    if len(right) > 1:
        return left @ right
    return (left.reshape(-1, left.shape[2]) @ right[0]).reshape(len(left), left.shape[1], -1)
