"""A beam search for small least-squares subsets, which tells the jump where distant modes may be.

It only guides proposals, so its rough scores cannot bias the posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from thinslab.engine.state import Data

_NARROW = 12
_CELLS = 1_500_000  # subsets × predictors scored at each size of a wide search
# Once a subset holds a few true predictors it ranks high, so only the first sizes need the whole width.
_WIDE_SIZES, _LATER_SHARE = 4, 8
LARGEST = 12


class Subset(NamedTuple):
    members: np.ndarray
    effects: np.ndarray
    residual_sd: float


def promising_subsets(data: Data, noise_floor: float, count: int) -> list[Subset]:
    """The best subset, the empty one, then up to `count` − 2 more that are not neighbours of those."""
    size = data.rows.shape[1]
    found = _beam(data, noise_floor, _NARROW)
    score, members = max(found)
    explains_all = _fit(data, members).residual_sd < 0.12 * _fit(data, ()).residual_sd
    if _NARROW < size < _CELLS // _NARROW and not (explains_all and score > found[0][0] + 12):
        found += _beam(data, noise_floor, _CELLS // size)
    chosen: list[tuple[int, ...]] = []
    for _, members in sorted(found, reverse=True):
        distinct = all(
            len(set(members) - set(other)) > 1 and not set(other) <= set(members) for other in chosen
        )
        if members and distinct and len(chosen) < count - 1:
            chosen.append(members)
    return [_fit(data, members) for members in [*chosen[:1], (), *chosen[1:]]]


def _fit(data: Data, members: tuple[int, ...]) -> Subset:
    design, response = data.columns[list(members)].T, data.response
    effects = np.linalg.lstsq(design, response)[0]
    squares = np.sum((response - design @ effects) ** 2) + data.leftover[0]
    freedom = len(response) + data.null_count - len(members)
    return Subset(np.array(members, np.int64), effects, max(math.sqrt(squares / freedom), 1e-12))


def _log_evidence(squares: float, count: int, rows: int, size: int) -> float:
    """Roughly the log posterior of one subset of `count`, with the noise and the effects integrated out."""
    shape = max((rows - count) / 2 - 1, 0.5)
    log_subsets = math.lgamma(size + 1) - math.lgamma(size - count + 1) - math.lgamma(count + 1)
    return (
        math.lgamma(shape) - shape * math.log(squares / 2) - count * 0.5 * math.log(rows * 0.6) - log_subsets
    )


def _beam(data: Data, noise_floor: float, width: int) -> list[tuple[float, tuple[int, ...]]]:
    """The best few subsets of each size, with their scores; the empty one comes first."""
    rank, size = data.rows.shape
    rows = rank + data.null_count
    unexplained = data.leftover[0] + rows * max(noise_floor, 1e-6) ** 2
    members, bases = np.zeros((1, 0), np.int64), np.zeros((1, 0, rank))
    residuals, norms = data.response[None, :], data.norms[None, :]
    squares = np.array([np.sum(residuals**2) + unexplained])
    found: list[tuple[float, tuple[int, ...]]] = [(_log_evidence(squares[0], 0, rows, size), ())]
    for count in range(1, min(rows // 2 - 1, rank, LARGEST) + 1):
        after = residuals @ data.rows
        np.square(after, out=after)
        after /= np.where(norms > 1e-9 * data.norms, norms, np.inf)
        np.subtract(squares[:, None], after, out=after)
        kept = max(width if count <= _WIDE_SIZES else width // _LATER_SHARE, _NARROW)
        parents, added, squares = _best_distinct(after, squares, kept, unexplained)
        if len(parents) == 0:
            break
        members, bases = np.column_stack([members[parents], added]), bases[parents]
        new = data.columns[added]
        new -= np.einsum("wk,wkr->wr", np.einsum("wkr,wr->wk", bases, new), bases)
        new /= np.linalg.norm(new, axis=1, keepdims=True)
        bases = np.concatenate([bases, new[:, None]], axis=1)
        residuals = residuals[parents] - np.einsum("wr,wr->w", residuals[parents], new)[:, None] * new
        norms = norms[parents] - (new @ data.rows) ** 2
        best = [
            (_log_evidence(squares[i], count, rows, size), tuple(sorted(members[i].tolist())))
            for i in range(min(4, len(members)))
        ]
        found += best
        if best[0][0] < max(found)[0] - 6 and count >= 7 or best[0][0] < max(found)[0] - 20:
            break
    return found


def _best_distinct(
    after: np.ndarray, before: np.ndarray, width: int, least: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(parent, added predictor, sum of squares) of the best extensions. Equal sums mean the same subset."""
    flat = after.ravel()
    best = np.argpartition(flat, min(2 * width, len(flat) - 1))[: 2 * width]
    best = best[flat[best] < before[best // after.shape[1]] * (1 - 1e-9)]
    squares = np.maximum(flat[best], least)
    distinct = np.unique(np.round(np.log(squares), 9), return_index=True)[1][:width]
    parents, added = np.divmod(best[distinct], after.shape[1])
    return parents, added, squares[distinct]
