"""Telling what was done to a table from what one fit made of it."""

from collections.abc import Hashable

import numpy as np

from thinslab.posterior import verdict
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.readings import held_out


def table_notes(
    notes: list[str], posterior: Posterior, outliers: np.ndarray, fragile: dict[str, Hashable]
) -> list[str]:
    """A fit's notes, less its verdicts."""
    verdicts = verdict.row_notes(posterior, outliers, fragile)
    verdicts += verdict.nothing_found_note(
        posterior, held_out(posterior, verdict.affordable_draws(posterior))
    )
    if not posterior.run.diagnostics.converged:
        verdicts.append(verdict.convergence_note(posterior.run.diagnostics))
    return [note for note in notes if note not in verdicts]
