"""Kept draws, stored so that coefficients are rebuilt a block of predictors at a time.

A draw of β_j is √b_j · z_j + b_j · x_jᵀw, plus its own effect if j is active. The normals z come again from
the draw's seed, so under a spike and slab a draw takes O(r + k) numbers however large p is.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from thinslab.engine import elementary
from thinslab.engine.compiling import entry_point
from thinslab.engine.model import BULK
from thinslab.engine.state import Output

_BLOCK = 2_000_000  # coefficients rebuilt at a time
_PER_DRAW = ("log_scales", "seeds", "duals", "backgrounds", "values", "weights")
_PER_ACTIVE = ("members", "excess", "effects")


@entry_point
def _add_prior_draws(
    out: np.ndarray, predictors: np.ndarray, seeds: np.ndarray, spikes: np.ndarray, backgrounds: np.ndarray
) -> None:
    """Turn x_jᵀw, held as (draw, predictor), into the background's share of β_j."""
    for draw in range(len(out)):
        row, seed, spike, own = out[draw], seeds[draw], spikes[draw], backgrounds[draw]
        for place in range(len(row)):
            variance = own[place] if len(own) else spike
            row[place] = variance * row[place] + math.sqrt(variance) * elementary.normal_at(
                seed, predictors[place]
            )


@dataclass(frozen=True)
class Draws:
    """D draws; the chains lie one after another."""

    log_scales: np.ndarray  # (D, 3)
    seeds: np.ndarray  # (D,)
    duals: np.ndarray  # (D, r)
    backgrounds: np.ndarray  # (D, p), or (D, 0) where every b_j is bulk²
    values: np.ndarray  # (D, n) with bounded rows filled in, or (D, 0) where there are none
    weights: np.ndarray  # (D, n) of Student-t noise, or (D, 0)
    counts: np.ndarray  # (D,) how many are active
    members: np.ndarray  # (Σ counts,) which
    excess: np.ndarray  # (Σ counts,) their variances above the background
    effects: np.ndarray  # (Σ counts,) their coefficients above the background's share

    @classmethod
    def from_output(cls, output: Output, kept: int) -> "Draws":
        starts = output.starts[: kept + 1]
        per_draw = {name: getattr(output, name)[:kept] for name in _PER_DRAW}
        per_active = {name: getattr(output, name)[: starts[-1]].copy() for name in _PER_ACTIVE}
        return cls(**per_draw, counts=np.diff(starts), **per_active)

    @classmethod
    def join(cls, parts: Sequence["Draws"]) -> "Draws":
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.seeds)

    @functools.cached_property
    def owners(self) -> np.ndarray:
        """The draw that each entry of `members` belongs to."""
        return np.repeat(np.arange(len(self)), self.counts)

    def take(self, chosen: slice | np.ndarray) -> "Draws":
        """Some of the draws, in their order."""
        mask = np.zeros(len(self), bool)
        mask[chosen] = True
        per_draw = {name: getattr(self, name)[mask] for name in (*_PER_DRAW, "counts")}
        return Draws(**per_draw, **{name: getattr(self, name)[mask[self.owners]] for name in _PER_ACTIVE})

    def coefficients(self, rows: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        """(D, len(predictors)) draws of distinct predictors' coefficients; `rows` is the rotated design."""
        out = self.duals @ rows[:, predictors]
        own = (
            np.take(self.backgrounds, predictors, axis=1)
            if self.backgrounds.size
            else self.backgrounds.copy()
        )
        spikes = np.exp(2 * self.log_scales[:, BULK])
        _add_prior_draws(out, np.array(predictors, np.int64), self.seeds.copy(), spikes, own)
        places = np.full(rows.shape[1], -1)
        places[predictors] = np.arange(len(predictors))
        wanted = places[self.members] >= 0
        out[self.owners[wanted], places[self.members[wanted]]] += self.effects[wanted]
        return out

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        """Runs of predictors whose draws fit comfortably in memory."""
        width = max(1, _BLOCK // len(self))
        return (np.arange(start, min(start + width, size)) for start in range(0, size, width))
