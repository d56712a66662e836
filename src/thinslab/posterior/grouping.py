"""Searching joint draws for small groups of correlated columns of which at least one is strong."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

LARGEST_MISS = 50
LARGEST_SET = 400
_SPARE_SEEDS = 12
_TIERS = (0.9, 0.7)
_ROUNDING = 1e-9
_WORTH_ADDING = 0.002  # the probability for which a group that falls short takes one more column


class Group(NamedTuple):
    members: np.ndarray  # most probable first
    probability: float


@dataclass(frozen=True, eq=False)
class Evidence:
    strong: sparse.csc_array  # (D, p)
    inclusion: np.ndarray  # 0 for a column that cannot be selected
    scores: np.ndarray  # (n, p)
    largest: int = LARGEST_SET  # members of a group, exact copies aside

    @cached_property
    def _directions(self) -> np.ndarray:
        centred = self.scores.T - self.scores.mean(axis=0)[:, None]
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        return np.ascontiguousarray(centred / np.where(lengths > _ROUNDING, lengths, np.inf))

    def correlations(self, rows: np.ndarray | int, columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.clip(self._directions[rows] @ self._directions[columns].T, -1, 1)

    def groups(self, coverage: float, min_correlation: float) -> tuple[list[Group], list[Group]]:
        """Disjoint groups that reach the coverage, and then the best of those that fall short."""
        free, reached = self.inclusion > 0, []
        for column in self._ranked(np.flatnonzero(self.inclusion >= coverage)):
            if free[column]:
                reached.append(self._claim(np.array([column]), free))
        # Tight groups go first, so that a loose one cannot swallow two separate findings.
        for bar in (*(tier for tier in _TIERS if tier > min_correlation), min_correlation):
            while grown := [g for g in self._grown(free, bar, coverage) if g.probability >= coverage]:
                smallest = min(grown, key=lambda group: (len(group.members), -group.probability))
                reached.append(self._claim(smallest.members, free))
        reached.sort(key=lambda group: (len(group.members), -group.probability))
        return reached, list(self._misses(free, min_correlation, coverage))

    def _misses(self, free: np.ndarray, bar: float, coverage: float) -> Iterator[Group]:
        """The best group that is left, and any more that are likelier than not."""
        first = True
        while grown := list(self._grown(free, bar, coverage, trimmed=True)):
            best = max(grown, key=lambda group: group.probability - _WORTH_ADDING * len(group.members))
            if best.probability <= 0.5 and not first:
                return
            yield self._claim(best.members, free, LARGEST_MISS)
            first = False

    def _grown(self, free: np.ndarray, bar: float, coverage: float, trimmed: bool = False) -> Iterator[Group]:
        """One group from each of the likeliest free columns."""
        ranked = self._ranked(np.flatnonzero(free))
        seeds = ranked[: _SPARE_SEEDS + min(int(2 * self.inclusion[ranked].sum()), 100)]
        for seed, correlations in zip(seeds, np.abs(self.correlations(seeds)), strict=True):
            near = ranked[(correlations[ranked] >= bar - _ROUNDING) & (ranked != seed)]
            pool = np.append(seed, near[:LARGEST_SET])
            if trimmed:
                yield self._grow(pool, bar, coverage, min(self.largest, LARGEST_MISS), _WORTH_ADDING)
            elif self.inclusion[pool].sum() >= coverage - 0.05:
                yield self._grow(pool, bar, coverage, self.largest, 0.0)

    def _grow(self, pool: np.ndarray, bar: float, coverage: float, most: int, least_gain: float) -> Group:
        """From pool[0], add the column that is strong in most of the draws that have no member yet."""
        strong = self.strong[:, pool]
        by_column = sparse.csr_array(strong.T, dtype=float)
        compatible = np.abs(self.correlations(pool, pool)) >= bar - _ROUNDING
        counts, uncovered = np.maximum(np.diff(strong.indptr), 1), np.ones(strong.shape[0])
        allowed, chosen = np.ones(len(pool), bool), [0]
        while True:
            uncovered[strong.indices[strong.indptr[chosen[-1]] : strong.indptr[chosen[-1] + 1]]] = 0
            allowed &= compatible[chosen[-1]]
            gains = (by_column @ uncovered) * allowed
            gains[gains <= least_gain * len(uncovered)] = 0
            if 1 - uncovered.mean() >= coverage or len(chosen) >= most or not gains.any():
                return Group(pool[chosen], float(1 - uncovered.mean()))
            # Prefer a true alternative, seldom strong beside a member, that shuts out few of the others.
            kept = compatible @ gains / gains.sum()
            chosen.append(int(np.argmax(gains * gains / counts * kept**4)))

    def _claim(self, members: np.ndarray, free: np.ndarray, most: int | None = None) -> Group:
        """Take the members out of `free`, with their exact copies, which no data can tell from them."""
        copies = free & (np.abs(self.correlations(members)).max(axis=0) > 1 - _ROUNDING)
        copies[members] = False
        members = self._ranked(np.append(members, np.flatnonzero(copies))[:most])
        free[members] = False
        joint = len(np.unique(self.strong[:, members].indices)) / self.strong.shape[0]
        best = float(self.inclusion[members[0]])
        return Group(members, best if len(members) == 1 else max(joint, best))

    def _ranked(self, columns: np.ndarray) -> np.ndarray:
        return columns[np.argsort(-self.inclusion[columns], kind="stable")]
