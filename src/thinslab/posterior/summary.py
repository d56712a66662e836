"""One line for each predictor."""

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.posterior.posterior import Posterior


def central_interval(draws: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Equal-tailed limits along the last axis, which is sorted in place (faster than selecting twice)."""
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.9 for a 90% interval; got {level!r}.")
    draws.sort()
    below, share = divmod((1 - level) / 2 * (draws.shape[-1] - 1), 1)
    first, second = int(below), min(int(below) + 1, draws.shape[-1] - 1)
    lower = draws[..., first] + share * (draws[..., second] - draws[..., first])
    return lower, draws[..., -1 - first] + share * (draws[..., -1 - second] - draws[..., -1 - first])


def spread(draws: np.ndarray) -> np.ndarray:
    """The SD along the last axis of sorted draws, whose squares might overflow or underflow."""
    size = np.maximum(np.maximum(-draws[..., :1], draws[..., -1:]), np.finfo(float).tiny)
    return np.std(draws / size, axis=-1) * size[..., 0]


def ranking(posterior: Posterior) -> np.ndarray:
    """Predictors, strongest first: by inclusion, then by the size of the effect per SD."""
    size = np.abs(posterior.mean_coef * posterior.design.scaling.sd)
    return np.lexsort((-size, -posterior.inclusion.round(9)))


def summarise(posterior: Posterior, level: float) -> pd.DataFrame:
    sd, lower, upper = np.empty((3, posterior.size))
    for block in posterior.run.draws.blocks(posterior.size):
        draws = np.ascontiguousarray(posterior.coef_of(block).T)
        lower[block], upper[block] = central_interval(draws, level)
        sd[block] = spread(draws)
    columns = {
        "inclusion": posterior.inclusion,
        "mean": posterior.mean_coef,
        "sd": sd,
        "lower": lower,
        "upper": upper,
    }
    return pd.DataFrame(columns, index=pd.Index(posterior.design.names, name="predictor")).iloc[
        ranking(posterior)
    ]
