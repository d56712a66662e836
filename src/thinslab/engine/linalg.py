"""Arithmetic on preallocated, contiguous vectors. A matrix counts as its rows laid end to end."""

import numpy as np

from thinslab.engine.compiling import formula, kernel
from thinslab.engine.packs import WIDTH, exceeding, load, lowest_bit, repeat, store, total


@formula
def dot(first: np.ndarray, second: np.ndarray, size: int) -> float:
    sums = repeat(0.0)
    for at in range(0, size, WIDTH):
        sums += load(first, at, size - at) * load(second, at, size - at)
    return total(sums)


@formula
def add_up(values: np.ndarray) -> float:
    sums = repeat(0.0)
    for at in range(0, len(values), WIDTH):
        sums += load(values, at, len(values) - at)
    return total(sums)


@formula
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray, size: int) -> None:
    for at in range(0, size, WIDTH):
        store(
            target, at, size - at, load(target, at, size - at) + repeat(factor) * load(source, at, size - at)
        )


@formula
def add_squares(target: np.ndarray, factor: float, source: np.ndarray, size: int) -> None:
    for at in range(0, size, WIDTH):
        values = load(source, at, size - at)
        store(target, at, size - at, load(target, at, size - at) + repeat(factor) * values * values)


@formula
def set_scaled(target: np.ndarray, factor: float, source: np.ndarray, size: int) -> None:
    for at in range(0, size, WIDTH):
        store(target, at, size - at, repeat(factor) * load(source, at, size - at))


@formula
def scale(target: np.ndarray, factor: float, size: int) -> None:
    set_scaled(target, factor, target, size)


@formula
def scale_each(target: np.ndarray, factors: np.ndarray) -> None:
    size = len(factors)
    for at in range(0, size, WIDTH):
        store(target, at, size - at, load(target, at, size - at) * load(factors, at, size - at))


@formula
def fill(target: np.ndarray, value: float, size: int) -> None:
    for at in range(0, size, WIDTH):
        store(target, at, size - at, repeat(value))


@kernel
def list_above(places: np.ndarray, values: np.ndarray, bars: np.ndarray, size: int) -> int:
    """List where a value exceeds its bar; return how many do."""
    count = 0
    for at in range(0, size, WIDTH):
        lanes = exceeding(load(values, at, size - at), load(bars, at, size - at))
        while lanes:
            places[count] = at + lowest_bit(lanes)
            count, lanes = count + 1, lanes & (lanes - 1)
    return count


@kernel
def transpose(target: np.ndarray, at: int, source: np.ndarray, start: int, rows: int, columns: int) -> None:
    """target[:columns, at : at + rows] = source[:rows, start : start + columns]ᵀ"""
    for i in range(rows):
        for j in range(columns):
            target[j, np.uint64(at + i)] = source[i, np.uint64(start + j)]


@kernel
def mirror(matrix: np.ndarray) -> None:
    """Fill in the lower triangle of a symmetric matrix from the upper one."""
    for i in range(len(matrix)):
        for j in range(i):
            matrix[i, j] = matrix[j, i]
