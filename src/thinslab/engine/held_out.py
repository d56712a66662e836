"""Each row's prediction from the others, given a draw of the variances.

With K the precision of y once the unshrunk terms are removed, row i has the held-out residual (Ky)_i / K_ii
and the variance 1 / K_ii.
"""

import numpy as np

from thinslab.engine.draws import Draws
from thinslab.engine.model import BULK, NOISE
from thinslab.engine.rotation import Rotation

_BATCH_CELLS = 2_000_000


def held_out_residuals(rotation: Rotation, target: np.ndarray, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """(D, n) residuals and their variances."""
    rank, size = rotation.rows.shape
    cells = (
        rank * max(size, len(target)) if draws.backgrounds.size else len(target) * (draws.counts.max() + 2)
    )
    step = max(1, _BATCH_CELLS // cells)
    parts = [_batch(rotation, target, draws.take(slice(at, at + step))) for at in range(0, len(draws), step)]
    scores, precisions = np.concatenate(parts, axis=1)
    precisions = np.maximum(precisions, 1e-12)  # a row that an `always` column fits alone cannot be predicted
    return scores / precisions, 1 / precisions


def _batch(rotation: Rotation, target: np.ndarray, draws: Draws) -> np.ndarray:
    """(2, D, n): Ky and the diagonal of K."""
    axes, rows, response = rotation.axes, rotation.rows, rotation.axes.T @ target
    noise = np.exp(2 * draws.log_scales[:, NOISE, None])
    # The scaled active columns, padded with zeros, then the target.
    vectors = np.zeros((len(draws), draws.counts.max() + 1, len(rows)))
    slots = np.arange(len(draws.members)) - (np.cumsum(draws.counts) - draws.counts)[draws.owners]
    vectors[draws.owners, slots] = np.sqrt(draws.excess)[:, None] * rows.T[draws.members]
    vectors[:, -1] = response

    if draws.backgrounds.size:
        background = (rows * draws.backgrounds[:, None, :]) @ rows.T + noise[:, :, None] * np.eye(len(rows))
        inverse = np.linalg.inv(background)
        solved, precisions = vectors @ inverse, np.sum(axes @ inverse * axes, axis=2)
    else:
        inverse = 1 / (
            noise + np.exp(2 * draws.log_scales[:, BULK, None]) * np.einsum("ij,ij->i", rows, rows)
        )
        solved, precisions = vectors * inverse[:, None, :], inverse @ (axes**2).T

    overlaps = solved[:, :-1] @ vectors.mT
    whitener = np.linalg.inv(np.linalg.cholesky(overlaps[:, :, :-1] + np.eye(overlaps.shape[1])))
    in_rows = (solved.reshape(-1, len(rows)) @ axes.T).reshape(len(draws), -1, len(axes))
    directions = whitener @ in_rows[:, :-1]
    scores = in_rows[:, -1] - np.sum(whitener @ overlaps[:, :, -1:] * directions, axis=1)
    precisions -= np.sum(directions**2, axis=1)
    if rotation.null_count:
        scores += (rotation.residualise(target) - axes @ response) / noise
        precisions += (1 - np.sum(axes**2, axis=1) - np.sum(rotation.unshrunk**2, axis=1)) / noise
    return np.stack([scores, precisions])
