"""Drawing the intercept and the `always` terms, which the sampler integrates out."""

import numpy as np

from thinslab.engine.draws import Draws
from thinslab.engine.model import NOISE
from thinslab.engine.observed import Observed
from thinslab.engine.rotation import Rotation


def draw_unshrunk(
    rotation: Rotation, observed: Observed, draws: Draws, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(D, q) draws on the unshrunk basis, and their mean: weighted least squares on what the rest leaves."""
    basis, left, weights = rotation.unshrunk, observed.completed(draws), observed.precisions(draws)
    if observed.unequal:  # otherwise the rest is orthogonal to the basis
        rows = rotation.rows
        signal = sum(
            draws.coefficients(rows, block) @ rows[:, block].T for block in draws.blocks(rows.shape[1])
        )
        left = left - signal @ rotation.axes.T
    covariance = np.linalg.inv(
        np.einsum("dn,na,nb->dab", weights, basis, basis) + observed.pull * np.eye(basis.shape[1])
    )
    means = (covariance @ ((weights * left) @ basis)[:, :, None])[:, :, 0]
    errors = (np.linalg.cholesky(covariance) @ rng.standard_normal((len(draws), basis.shape[1], 1)))[:, :, 0]
    return means + np.exp(draws.log_scales[:, NOISE, None]) * errors, means.mean(axis=0)
