"""Simulated problems with a known answer."""

import math
from collections.abc import Sequence

import numpy as np

from thinslab.errors import InputError


def make_weak_sparse(
    n_samples: int = 20,
    n_weak: int = 200,
    strong: Sequence[float] = (0.9, 2.1),
    weak_sd: float = 0.01,
    noise_sd: float = 0.05,
    correlation: float = 0,
    random_state: int | np.random.Generator | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A few strong effects among many weak ones; returns X, y and the coefficients, strong ones first.

    Predictors are standard normal, and columns i and j correlate as `correlation` ** |i − j|. A seed gives
    the same coefficients and the same first rows whatever `n_samples` is.
    """
    if n_samples < 1 or n_weak < 0 or weak_sd < 0 or noise_sd < 0 or not -1 < correlation < 1:
        raise InputError(
            "make_weak_sparse needs n_samples ≥ 1; n_weak, weak_sd and noise_sd ≥ 0; and −1 < correlation < 1."
        )
    rng = np.random.default_rng(random_state)
    coef = np.concatenate([np.asarray(strong, float), rng.normal(0, weak_sd, n_weak)])
    normals = rng.standard_normal((n_samples, len(coef) + 1))
    X, noise = normals[:, 1:].copy(), normals[:, 0]
    for j in range(1, len(coef) if correlation else 0):
        X[:, j] = correlation * X[:, j - 1] + math.sqrt(1 - correlation**2) * X[:, j]
    return X, X @ coef + noise_sd * noise, coef
