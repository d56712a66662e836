"""Linear algebra on preallocated arrays.

Vectors are the rows of C-ordered matrices, which Fortran reads as columns. A symmetric or triangular
matrix is held in Fortran's lower triangle, that is at [i, j] with j ≥ i.
"""

import math

import numpy as np

from thinslab.engine import elementary
from thinslab.engine.compiling import kernel
from thinslab.engine.foreign import fortran_routine

TILE = 256  # predictors handled at a time, so that their block of the design stays in cache

_LOWER = _LEFT = np.uint8(ord("L"))
_PLAIN, _TRANSPOSED = np.uint8(ord("N")), np.uint8(ord("T"))
_syrk, _trmm, _trsm = (fortran_routine("blas", name) for name in ("dsyrk", "dtrmm", "dtrsm"))
_potrf, _potri, _trtri = (fortran_routine("lapack", name) for name in ("dpotrf", "dpotri", "dtrtri"))


@kernel
def dot(first: np.ndarray, second: np.ndarray, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += first[i] * second[i]
    return total


@kernel
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray, size: int) -> None:
    for i in range(size):
        target[i] += factor * source[i]


@kernel
def set_scaled(target: np.ndarray, factor: float, source: np.ndarray, size: int) -> None:
    for i in range(size):
        target[i] = factor * source[i]


@kernel
def scale(target: np.ndarray, factor: float, size: int) -> None:
    for i in range(size):
        target[i] *= factor


@kernel
def fill(target: np.ndarray, value: float, size: int) -> None:
    for i in range(size):
        target[i] = value


@kernel
def add_rows(
    target: np.ndarray, weights: np.ndarray, matrix: np.ndarray, first: int, last: int, start: int, size: int
) -> None:
    """target[:size] += weights[first:last] @ matrix[first:last, start : start + size]"""
    fours = first + (last - first) // 4 * 4
    for i in range(first, fours, 4):
        a, b, c, d = matrix[i][start:], matrix[i + 1][start:], matrix[i + 2][start:], matrix[i + 3][start:]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(size):
            target[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
    for i in range(fours, last):
        add_scaled(target, weights[i], matrix[i][start:], size)


@kernel
def combine_rows(target: np.ndarray, weights: np.ndarray, matrix: np.ndarray, count: int, size: int) -> None:
    """target[:size] = weights[:count] @ matrix[:count, :size]"""
    fill(target, 0.0, size)
    for start in range(0, size, 8 * TILE):
        add_rows(target[start:], weights, matrix, 0, count, start, min(8 * TILE, size - start))


@kernel
def add_outer_products(matrix: np.ndarray, sign: float, vectors: np.ndarray, count: int) -> None:
    """matrix += sign · Σ v vᵀ over the first `count` vectors."""
    size = len(matrix)
    _syrk((_LOWER, _PLAIN, size, count, sign, vectors, vectors.shape[1], 1.0, matrix, size))


@kernel
def add_inner_products(matrix: np.ndarray, sign: float, vectors: np.ndarray, length: int) -> None:
    """matrix[i, j] += sign · v_i · v_j over the first `length` entries of the vectors."""
    size = len(matrix)
    _syrk((_LOWER, _TRANSPOSED, size, length, sign, vectors, vectors.shape[1], 1.0, matrix, size))


@kernel
def cholesky(matrix: np.ndarray) -> float:
    """Factorise in place. Returns the log determinant, or infinity if the matrix is not positive definite."""
    if _potrf((_LOWER, len(matrix), matrix, len(matrix), 0)) != 0:
        return math.inf
    total = 0.0
    for i in range(len(matrix)):
        total += 2 * elementary.log(matrix[i, i])
    return total


@kernel
def mirror(matrix: np.ndarray) -> None:
    """Fill in the other triangle of a symmetric matrix."""
    for i in range(len(matrix)):
        for j in range(i):
            matrix[i, j] = matrix[j, i]


@kernel
def invert_from_cholesky(matrix: np.ndarray) -> None:
    """Replace a Cholesky factor by the whole inverse of its matrix."""
    _potri((_LOWER, len(matrix), matrix, len(matrix), 0))
    mirror(matrix)


@kernel
def invert_triangle(matrix: np.ndarray) -> None:
    _trtri((_LOWER, _PLAIN, len(matrix), matrix, len(matrix), 0))


@kernel
def solve_triangle(factor: np.ndarray, vectors: np.ndarray, count: int, transposed: bool) -> None:
    """v ← L⁻¹ v, or L⁻ᵀ v, for the first `count` vectors."""
    size, side = len(factor), _TRANSPOSED if transposed else _PLAIN
    _trsm((_LEFT, _LOWER, side, _PLAIN, size, count, 1.0, factor, size, vectors, vectors.shape[1]))


@kernel
def multiply_triangle(factor: np.ndarray, vectors: np.ndarray, count: int) -> None:
    """v ← L v for the first `count` vectors."""
    size = len(factor)
    _trmm((_LEFT, _LOWER, _PLAIN, _PLAIN, size, count, 1.0, factor, size, vectors, vectors.shape[1]))
