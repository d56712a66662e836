"""Pointing out predictors that look like a second outcome of the experiment."""

import re

import numpy as np

from thinslab.tables.encoding import Encoder
from thinslab.tables.names import listed, words

_OUTCOME_WORDS = "yield|conversion|selectivity|purity|recovery|viability|outcome|p?[ie]c50"
_OUTCOME = re.compile(_OUTCOME_WORDS, re.IGNORECASE)
_ADVICE = "If that is known only after the experiment, leave it out with --ignore."
_FEWEST_ROWS = 8


def outcome_notes(scores: np.ndarray, matrix: np.ndarray, encoder: Encoder) -> list[str]:
    """`scores` is the standardised target. Only the user's own numeric columns are suspects."""
    numbers = matrix[:, : len(encoder.numeric.positions)]
    if not numbers.size or len(scores) < _FEWEST_ROWS or matrix.shape[1] < 2:
        return []
    notes = []
    explained = _explained(scores, numbers)
    explained[encoder.always[encoder.always < len(explained)]] = 0
    best = int(explained.argmax())
    # An array is more often simulated than measured, so it takes more to suspect it.
    suspects = {best} if explained[best] >= (0.9 if encoder.named else 0.97) else set()
    if suspects:
        notes.append(
            f"{encoder.names[best]!r} alone explains {explained[best]:.0%} of the target's variance, "
            f"as a second outcome would. {_ADVICE}"
        )
    if encoder.named:
        others = (_named_as_outcomes(encoder) | _measured_among_settings(numbers, encoder)) - suspects
        if others := {at for at in others if explained[at] > 0}:
            names = listed(encoder.names[at] for at in sorted(others))
            notes.append(f"Likely a measured outcome rather than a condition: {names}. {_ADVICE}")
    return notes


def _explained(scores: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Each column's squared correlation with the target, safe from overflow."""
    spread = numbers - numbers[0]
    largest = np.maximum(spread.max(axis=0), -spread.min(axis=0))
    spread /= np.where(largest > 0, largest, 1.0)
    spread -= spread.mean(axis=0)
    squares = np.einsum("ij,ij->j", spread, spread)
    return (scores @ spread) ** 2 / (len(scores) * np.where(squares > 0, squares, 1.0))


def _named_as_outcomes(encoder: Encoder) -> set[int]:
    names = encoder.names[: len(encoder.numeric.positions)]
    hinted = ((at, name) for at, name in enumerate(names) if _OUTCOME.search(name))
    return {at for at, name in hinted if any(map(_OUTCOME.fullmatch, [*words(name), name]))}


def _measured_among_settings(numbers: np.ndarray, encoder: Encoder) -> set[int]:
    """In a screen, conditions repeat. One or two columns that hardly ever do were measured."""
    if len(encoder.factors) < 2 or len(numbers) < 50 or numbers.shape[1] > 50:
        return set()
    distinct = np.array([len(np.unique(column)) for column in numbers.T])
    unrepeated = distinct > 0.8 * len(numbers)
    is_screen = unrepeated.sum() <= 2 and np.all(distinct[~unrepeated] <= 12)
    return set(np.flatnonzero(unrepeated).tolist()) if is_screen else set()
