"""Choosing single predictors at a false discovery rate."""

import numpy as np

from thinslab.errors import InputError
from thinslab.posterior.posterior import Posterior


def selectable_inclusion(posterior: Posterior) -> np.ndarray:
    """Inclusion, but 0 for `always` columns: they are in by decree, and so are no discovery."""
    inclusion = posterior.inclusion.copy()
    inclusion[posterior.design.always] = 0.0
    return inclusion


def discoveries(inclusion: np.ndarray, fdr: float) -> np.ndarray:
    """The longest run of the likeliest predictors whose mean chance of being false is at most `fdr`.

    Each must be likelier than not, or nine certain ones would carry in a tenth on no evidence at all.
    """
    if not 0 < fdr < 1:
        raise InputError(f"fdr must lie between 0 and 1, such as 0.1 for one false in ten; got {fdr!r}.")
    ranked = np.argsort(-inclusion, kind="stable")[: np.sum(inclusion > min(0.5, 1 - fdr))]
    return ranked[np.cumsum(1 - inclusion[ranked]) <= fdr * np.arange(1, len(ranked) + 1)]


def select(posterior: Posterior, fdr: float) -> list[str]:
    return [posterior.design.names[at] for at in discoveries(selectable_inclusion(posterior), fdr)]
