"""The notes that tell a user how far to trust a fit."""

import math
from collections.abc import Hashable

import numpy as np

from thinslab.engine.diagnostics import ESS_TARGET, RHAT_LIMIT, Diagnostics
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.readings import Predicted
from thinslab.tables.names import counted, listed

CLEAR_GAIN = 1.3  # standard errors by which held-out errors must beat the mean's


def convergence_note(diagnostics: Diagnostics) -> str:
    longer = int(diagnostics.sweeps * np.clip(2 * diagnostics.shortfall, 2, 10))
    return (
        f"The sampler has not converged after {diagnostics.sweeps:,} sweeps per chain (R-hat "
        f"{diagnostics.max_rhat:.3f}, wanted at most {RHAT_LIMIT}; effective sample size {diagnostics.min_ess:.0f}, "
        f"wanted {ESS_TARGET}), so its figures are rough. Run longer with draws={max(longer, 1000)}, give "
        "noise_floor if you know how well your instrument repeats, or remove near-duplicate predictors."
    )


def row_notes(posterior: Posterior, outliers: np.ndarray, fragile: dict[str, Hashable]) -> list[str]:
    notes = []
    if len(outliers):
        rows = listed(posterior.design.labels[outliers].tolist(), 8)
        notes.append(
            f"Possible outlier{'s' * (len(outliers) > 1)}: row{'s' * (len(outliers) > 1)} {rows}, far from what "
            "the other rows predict. One such row can hide real effects, so check the measurement"
            + (
                "."
                if posterior.response.df or posterior.response.binary
                else ", or fit with noise_df=4 (--noise-df 4)."
            )
        )
    rows_of = {row: [name for name in fragile if fragile[name] == row] for row in fragile.values()}
    if len(rows_of) > 2:  # in a very small table most findings do, and a note each would drown the rest
        pairs = ", ".join(f"{listed(names, 2)} on row {listed([row])}" for row, names in rows_of.items())
        return [*notes, f"The evidence for several predictors rests on one row each: {pairs}."]
    for row, names in rows_of.items():
        notes.append(
            f"The evidence for {listed(names)} rests on one row, {listed([row])}, which may be an outlier. "
            "Repeat that measurement before relying on it."
        )
    return notes


def affordable_draws(posterior: Posterior) -> int:
    """How many draws the checks of every fit may use, so that they cost a small part of the fit."""
    rank, size = posterior.design.rotation.rows.shape
    dense = posterior.run.draws.backgrounds.size or posterior.response.observed.unequal
    return (
        int(np.clip(2e9 // (rank * rank * max(size, len(posterior.design.scores))), 20, 200))
        if dense
        else 200
    )


def nothing_found_note(posterior: Posterior, predicted: Predicted) -> list[str]:
    """Tell pure noise from a signal that is spread thinly, by whether held-out rows are predicted at all."""
    design, response = posterior.design, posterior.response
    target, means = (
        (response.values, predicted.expected()) if response.binary else (response.standard, predicted.mean)
    )
    factors = design.encoder.factors.values()
    if posterior.inclusion[design.selectable].max() > 0.5 or any(
        posterior.any_strong(f) > 0.5 for f in factors
    ):
        return []
    errors = target - np.sum(predicted.held_out_weights * means, axis=0)
    leverage = np.sum(design.rotation.unshrunk**2, axis=1)
    plain_errors = design.rotation.residualise(target) / np.maximum(1 - leverage, 1e-9)
    gains = (plain_errors**2 - errors**2)[leverage < 0.999]
    if gains.mean() * math.sqrt(len(gains)) <= CLEAR_GAIN * gains.std():
        return [
            f"No predictor stands out, and together they predict held-out rows no better than the mean. In "
            f"these {counted(len(target), 'row')} the target cannot be told from noise."
        ]
    return [
        f"No single predictor stands out, yet together they explain {gains.sum() / np.sum(plain_errors**2):.0%} of "
        "the variance in held-out rows. The signal is spread over many small effects, or shared by correlated "
        "predictors."
    ]
