"""Matrix products. Ours have a short side, where BLAS spends as long packing its operands as multiplying."""

from typing import Any

import numpy as np

from thinslab.engine import linalg
from thinslab.engine.compiling import formula, kernel
from thinslab.engine.packs import WIDTH, entry, load, repeat, store

TILE = 48  # short vectors that stay in the fastest cache together
_BAND, _SPAN = 12, 1024  # rows and columns of a long matrix that are read at a time


@formula
def four_sums(
    weights: np.ndarray, rows: tuple[int, ...], step: int, source: np.ndarray, at: int, depth: int, width: int
) -> tuple[Any, Any, Any, Any]:
    """Four weighted sums of `depth` packs, which run down the source from a flat offset.

    Each sum's weights start at a flat offset in `rows`, and lie `step` apart.
    """
    first = second = third = fourth = repeat(0.0)
    for k in range(depth):
        values = load(source, at + k * source.shape[1], width)
        first += repeat(entry(weights, rows[0] + k * step)) * values
        second += repeat(entry(weights, rows[1] + k * step)) * values
        third += repeat(entry(weights, rows[2] + k * step)) * values
        fourth += repeat(entry(weights, rows[3] + k * step)) * values
    return first, second, third, fourth


@formula
def four_offsets(row: int, count: int, stride: int, start: int) -> tuple[int, ...]:
    """Where four rows begin. Past the last of `count`, that one is repeated."""
    last = count - 1
    return (
        start + row * stride,
        start + min(row + 1, last) * stride,
        start + min(row + 2, last) * stride,
        start + min(row + 3, last) * stride,
    )


@formula
def store_four(target: np.ndarray, rows: tuple[int, ...], width: int, packs: Any) -> None:
    """Last to first, so that a repeated row keeps its own pack."""
    store(target, rows[3], width, packs[3])
    store(target, rows[2], width, packs[2])
    store(target, rows[1], width, packs[1])
    store(target, rows[0], width, packs[0])


@formula
def _add_four(target: np.ndarray, rows: tuple[int, ...], width: int, factor: float, sums: Any) -> None:
    first = load(target, rows[0], width) + repeat(factor) * sums[0]
    second = load(target, rows[1], width) + repeat(factor) * sums[1]
    third = load(target, rows[2], width) + repeat(factor) * sums[2]
    fourth = load(target, rows[3], width) + repeat(factor) * sums[3]
    store_four(target, rows, width, (first, second, third, fourth))


@kernel
def times_triangle(vectors: np.ndarray, count: int, triangle: np.ndarray, upper: bool) -> None:
    """vectors[:count] @= triangle, in place. The triangle's other half must hold zeros."""
    size, stride = len(triangle), vectors.shape[1]
    for row in range(0, count, 4):
        for step in range(0, size, WIDTH):
            j = (size - 1) // WIDTH * WIDTH - step if upper else step  # no entry is read once it is written
            first, last = (0, min(j + WIDTH, size)) if upper else (j, size)
            weights = four_offsets(row, count, stride, first)
            sums = four_sums(vectors, weights, 1, triangle, first * size + j, last - first, size - j)
            store_four(vectors, four_offsets(row, count, stride, j), size - j, sums)


@kernel
def add_outer_products(matrix: np.ndarray, sign: float, vectors: np.ndarray, count: int) -> None:
    """matrix += sign · Σ v vᵀ over the first `count` vectors; only the upper triangle is kept up."""
    size, step = len(matrix), vectors.shape[1]
    for first in range(0, count, TILE):
        start, depth = first * step, min(TILE, count - first)
        for i in range(0, size, 4):
            for j in range(i, size, WIDTH):
                sums = four_sums(
                    vectors, four_offsets(i, size, 1, start), step, vectors, start + j, depth, size - j
                )
                _add_four(matrix, four_offsets(i, size, matrix.shape[1], j), size - j, sign, sums)


@kernel
def combine_rows(target: np.ndarray, weights: np.ndarray, matrix: np.ndarray, count: int, size: int) -> None:
    """target[:size] = weights[:count] @ matrix[:count, :size]"""
    linalg.fill(target, 0.0, size)
    for start in range(0, size, 2 * _SPAN):
        for first in range(0, count, _BAND):
            rows, depth = (first, first, first, first), min(_BAND, count - first)
            for j in range(start, min(start + 2 * _SPAN, size), WIDTH):
                sums = four_sums(weights, rows, 1, matrix, first * matrix.shape[1] + j, depth, size - j)
                store(target, j, size - j, load(target, j, size - j) + sums[0])


@kernel
def multiply(
    target: np.ndarray,
    vectors: np.ndarray,
    count: int,
    matrix: np.ndarray,
    squares: np.ndarray,
    factors: np.ndarray,
) -> None:
    """target[:count] = vectors[:count] @ matrix, and in the same pass, squares += factors² @ matrix²."""
    rank, size = matrix.shape
    linalg.fill(target, 0.0, count * target.shape[1])
    for start in range(0, size, _SPAN):
        for first in range(0, rank, _BAND):
            for j in range(start, min(start + _SPAN, size), WIDTH):
                at, depth, width = first * size + j, min(_BAND, rank - first), size - j
                for row in range(0, count, 4):
                    sums = four_sums(
                        vectors,
                        four_offsets(row, count, vectors.shape[1], first),
                        1,
                        matrix,
                        at,
                        depth,
                        width,
                    )
                    _add_four(target, four_offsets(row, count, target.shape[1], j), width, 1.0, sums)
                if len(factors):
                    lengths = load(squares, j, width)
                    for k in range(depth):
                        values = repeat(entry(factors, first + k)) * load(matrix, at + k * size, width)
                        lengths += values * values
                    store(squares, j, width, lengths)


@kernel
def squared_lengths(target: np.ndarray, triangle: np.ndarray, matrix: np.ndarray, spare: np.ndarray) -> None:
    """|T x|² for each column x of the matrix, and a lower triangle T with zeros above it."""
    rank, size = matrix.shape
    strip = spare.reshape(-1)[: rank * WIDTH].reshape(rank, WIDTH)
    for j in range(0, size, WIDTH):
        for i in range(rank):
            store(strip, i * WIDTH, WIDTH, load(matrix, i * size + j, size - j))
        lengths = repeat(0.0)
        for i in range(0, rank, 4):
            sums = four_sums(triangle, four_offsets(i, rank, rank, 0), 1, strip, 0, min(i + 4, rank), WIDTH)
            for row in range(min(4, rank - i)):
                lengths += sums[row] * sums[row]
        store(target, j, size - j, lengths)
