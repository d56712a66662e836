"""Choosing a batch: one pass over the pool in chunks, then a joint choice from a shortlist."""

from dataclasses import dataclass

import numpy as np

from thinslab.lab.outlook import Outlook
from thinslab.lab.strategies import Gains, Prospects
from thinslab.progress import progress_bar
from thinslab.tables.encoding import Encoded

_CHUNK_ROWS = 250
_SHORTLIST = 1000
_NEAR = 0.1  # of the typical distance between two measured rows


@dataclass(frozen=True, eq=False)
class Screen:
    shortlist: np.ndarray  # positions in the pool
    stopping_chance: float


def screen(
    outlook: Outlook,
    gains: Gains,
    rows: Encoded,
    remaining: np.ndarray,
    pending: np.ndarray,
    size: int,
    margin: float,
) -> Screen:
    """The shortlist holds the highest scorers and, for variety, the winner of each draw."""
    draws = len(outlook.posterior)
    taken = Prospects.of(outlook.forecast(rows, pending))
    scores, means = np.empty((2, len(remaining)))
    none_beats, records, winners = np.ones(draws), np.full(draws, -np.inf), np.zeros(draws, int)
    with progress_bar("Scoring candidates") as report:
        for start in range(0, len(remaining), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            candidates = Prospects.of(outlook.forecast(rows, remaining[chunk]))
            merit = outlook.merit(candidates.signal)
            scores[chunk], means[chunk] = gains(candidates, taken), merit.mean(axis=0)
            none_beats *= np.prod(1 - outlook.chances(candidates.signal, margin), axis=1)
            highest = merit.max(axis=1)
            winners = np.where(highest > records, start + merit.argmax(axis=1), winners)
            records = np.maximum(records, highest)
            report(start, len(remaining))
    ranked = np.lexsort((-means, -scores))[: _SHORTLIST + size]
    return Screen(remaining[np.union1d(ranked, winners)], float(1 - none_beats.mean()))


def choose(
    outlook: Outlook, gains: Gains, rows: Encoded, shortlist: np.ndarray, pending: np.ndarray, size: int
) -> np.ndarray:
    """Positions in the pool, in rank order. Near-copies of a row taken, and unknown molecules, come last."""
    considered = np.concatenate([pending, shortlist])
    forecast = outlook.forecast(rows, considered)
    prospects, places = Prospects.of(forecast), forecast.standard
    design, means = outlook.posterior.design, outlook.merit(prospects.signal).mean(axis=0)
    near = _NEAR**2 * 2 * design.standard(design.scores).var(axis=0).sum()
    lengths = np.einsum("ij,ij->i", places, places)
    delay = 2 * rows.unreadable[considered]
    taken: list[int] = []
    for slot in range(len(pending) + min(size, len(shortlist))):
        pick = slot
        if slot >= len(pending):
            pick = int(np.lexsort((-means, -gains(prospects, prospects.at(taken)), delay))[0])
        taken.append(pick)
        delay = np.maximum(delay, lengths + lengths[pick] - 2 * places @ places[pick] < near)
        delay[pick] = 3
    return considered[taken[len(pending) :]]
