"""A beam search for small least-squares subsets, which tells the jump where distant modes may be.

It only guides proposals, so its rough scores cannot bias the posterior.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from thinslab.engine import linalg, products
from thinslab.engine.compiling import entry_point
from thinslab.engine.state import Data

_NARROW = 12
_WORK = 120_000_000  # subsets × the design's cells, at each size of a wide search
_WIDEST = 40_000
# Once a subset holds a few true predictors it ranks high, so only the first sizes need the whole width.
_WIDE_SIZES, _LATER_SHARE = 4, 32
LARGEST, _LONGEST = 12, 200  # the largest subset of the beam, and of the single greedy path


class Subset(NamedTuple):
    members: np.ndarray
    effects: np.ndarray
    residual_sd: float


def promising_subsets(data: Data, noise_floor: float, count: int) -> list[Subset]:
    """The best subset, the empty one, then up to `count` − 2 more that are not neighbours of those."""
    size, width = data.rows.shape[1], min(_WORK // data.rows.size, _WIDEST)
    found = _beam(data, noise_floor, _NARROW)
    score, members = max(found)
    explains_all = least_squares(data, members).residual_sd < 0.12 * least_squares(data, ()).residual_sd
    if size > _NARROW and width > _NARROW and not (explains_all and score > found[0][0] + 12):
        found += _beam(data, noise_floor, width)
    if len(members) > LARGEST // 2 or not explains_all:
        found += _greedy_path(data, noise_floor)
    chosen: list[tuple[int, ...]] = []
    for _, members in sorted(found, reverse=True):
        distinct = all(
            len(set(members) - set(other)) > 1 and not set(other) <= set(members) for other in chosen
        )
        if members and distinct and len(chosen) < count - 1:
            chosen.append(members)
    return [least_squares(data, members) for members in [*chosen[:1], (), *chosen[1:]]]


def least_squares(data: Data, members: tuple[int, ...]) -> Subset:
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


def pruned(data: Data, members: np.ndarray) -> tuple[int, ...]:
    """Without the members that do not earn their place, which ordinary moves try as they go. One always stays."""
    rows, size = len(data.response) + data.null_count, data.rows.shape[1]

    def evidence(subset: tuple[int, ...]) -> float:
        squares = least_squares(data, subset).residual_sd ** 2 * (rows - len(subset))
        return _log_evidence(squares, len(subset), rows, size)

    kept = tuple(members.tolist())
    while len(kept) > 1:
        best = max([kept, *itertools.combinations(kept, len(kept) - 1)], key=evidence)
        if best == kept:
            break
        kept = best
    return kept


def _unexplained(data: Data, noise_floor: float) -> float:
    return data.leftover[0] + (len(data.response) + data.null_count) * max(noise_floor, 1e-6) ** 2


def _greedy_path(data: Data, noise_floor: float) -> list[tuple[float, tuple[int, ...]]]:
    """The best subset beyond the beam's sizes. A learnt spike can swallow dozens of clear effects at once."""
    rank, size = data.rows.shape
    rows, unexplained = rank + data.null_count, _unexplained(data, noise_floor)
    axes, members, scores = np.zeros((0, rank)), list[int](), list[float]()
    residual, lengths, overlaps = data.response, data.norms.copy(), data.response @ data.rows
    for count in range(1, min(rows // 2, rank, _LONGEST) + 1):
        gains = overlaps**2 / np.where(lengths > 1e-9 * data.norms, lengths, np.inf)
        if not gains.any() or (count > LARGEST and scores[-1] < max(scores) - 25):
            break
        members.append(int(gains.argmax()))
        axis = data.columns[members[-1]] - axes.T @ (axes @ data.columns[members[-1]])
        axes = np.vstack([axes, axis / np.linalg.norm(axis)])
        along, explained = axes[-1] @ data.rows, axes[-1] @ residual
        residual, lengths, overlaps = (
            residual - explained * axes[-1],
            lengths - along**2,
            overlaps - explained * along,
        )
        scores.append(_log_evidence(residual @ residual + unexplained, count, rows, size))
    return [max((score, tuple(members[: at + 1])) for at, score in enumerate(scores))] if scores else []


def _beam(data: Data, noise_floor: float, width: int) -> list[tuple[float, tuple[int, ...]]]:
    """The best few subsets of each size, with their scores; the empty one comes first."""
    rank, size = data.rows.shape
    rows = rank + data.null_count
    unexplained = _unexplained(data, noise_floor)
    paths, squares = np.zeros((1, 0), np.int64), np.array([data.response @ data.response + unexplained])
    found: list[tuple[float, tuple[int, ...]]] = [(_log_evidence(squares[0], 0, rows, size), ())]
    for count in range(1, min(rows // 2 - 1, rank, LARGEST) + 1):
        kept = max(width if count <= _WIDE_SIZES else width // _LATER_SHARE, _NARROW)
        codes, squares = _best_extensions(data, paths, kept, unexplained)
        if len(codes) == 0:
            break
        best = [
            (
                _log_evidence(squares[at], count, rows, size),
                tuple(sorted([*paths[code // size].tolist(), code % size])),
            )
            for at, code in enumerate(codes[:4].tolist())
        ]
        found += best
        if best[0][0] < max(found)[0] - (6 if count >= 7 else 20):
            break
        parents, added = np.divmod(
            np.sort(codes), size
        )  # in this order, neighbours share their first members
        paths = np.column_stack([paths[parents], added])
    return found


def _best_extensions(
    data: Data, paths: np.ndarray, width: int, unexplained: float
) -> tuple[np.ndarray, np.ndarray]:
    """The best subsets with one more member, as path · p + predictor, and their sums of squares, in order."""
    (rank, size), depth = data.rows.shape, paths.shape[1] + 1
    codes, squares = np.empty(4 * width + 2 * size, np.int64), np.empty(4 * width + 2 * size)
    design = data.rows, data.columns, data.norms, data.response
    work = np.empty((2, depth, rank)), np.empty((2, depth + 1, size))
    done, held, bar = 0, 0, math.inf
    while done < len(paths):
        done, held = _extend(*design, paths, done, bar, codes, squares, held, *work)
        # Equal sums mean one subset reached in another order, or with a duplicate column.
        levels = np.log(np.maximum(squares[:held], 0) + unexplained).round(9)
        order = np.argsort(levels)
        best = order[np.diff(levels[order], prepend=-math.inf) > 0][:width]
        held = len(best)
        codes[:held], squares[:held] = codes[best], squares[best]
        bar = squares[held - 1] if held == width else bar
    return codes[:held], np.maximum(squares[:held], 0) + unexplained


@entry_point
def _extend(
    rows: np.ndarray,
    columns: np.ndarray,
    norms: np.ndarray,
    response: np.ndarray,
    paths: np.ndarray,
    first: int,
    bar: float,
    codes: np.ndarray,
    squares: np.ndarray,
    held: int,
    short: np.ndarray,
    long: np.ndarray,
) -> tuple[int, int]:
    """List the extensions whose sum of squares is below the bar; return the next path and the list's length."""
    (rank, size), count = rows.shape, paths.shape[1]
    # After each of a path's members: its axis and the residual; each column's length and overlap with that.
    axes, residuals, lengths, overlaps = short[0], short[1], long[0], long[1]
    linalg.set_scaled(residuals[0], 1.0, response, rank)
    linalg.set_scaled(lengths[0], 1.0, norms, size)
    products.combine_rows(overlaps[0], response, rows, rank, size)
    for path in range(first, len(paths)):
        if held + size > len(codes):
            return path, held
        shared = 0
        while path > first and shared < count and paths[path, shared] == paths[path - 1, shared]:
            shared += 1
        for level in range(shared, count):
            axis, along = axes[level], lengths[count + 1]
            linalg.set_scaled(axis, 1.0, columns[paths[path, level]], rank)
            for earlier in range(level):
                linalg.add_scaled(axis, -linalg.dot(axes[earlier], axis, rank), axes[earlier], rank)
            linalg.scale(axis, 1 / math.sqrt(linalg.dot(axis, axis, rank)), rank)
            explained = linalg.dot(axis, residuals[level], rank)
            linalg.set_scaled(residuals[level + 1], 1.0, residuals[level], rank)
            linalg.add_scaled(residuals[level + 1], -explained, axis, rank)
            products.combine_rows(along, axis, rows, rank, size)
            linalg.set_scaled(lengths[level + 1], 1.0, lengths[level], size)
            linalg.add_squares(lengths[level + 1], -1.0, along, size)
            linalg.set_scaled(overlaps[level + 1], 1.0, overlaps[level], size)
            linalg.add_scaled(overlaps[level + 1], -explained, along, size)
        before, length, overlap = (
            linalg.dot(residuals[count], residuals[count], rank),
            lengths[count],
            overlaps[count],
        )
        needed = max(before - bar, 1e-9 * before)
        gains, bars, listed = lengths[count + 1], overlaps[count + 1], codes[held:]
        linalg.set_scaled(bars, needed, length, size)
        linalg.set_scaled(gains, 1.0, overlap, size)
        linalg.scale_each(gains, overlap[:size])
        for j in listed[: linalg.list_above(listed, gains, bars, size)]:
            if length[j] > 1e-9 * norms[j]:
                codes[held], squares[held] = path * size + j, before - gains[j] / length[j]
                held += 1
    return len(paths), held
