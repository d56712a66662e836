"""Our own linear algebra against NumPy's, at sizes on both sides of every pack and block."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from thinslab.engine import cholesky, linalg, products
from thinslab.engine.packs import padded

SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 19, 31, 33, 50, 101, 135]


def callable_from_python(kernel):
    return numba.njit(lambda *arguments: kernel(*arguments))


eliminate, invert, list_above, outer, combine, multiply, lengths, times_triangle = map(
    callable_from_python,
    [
        cholesky.eliminate,
        cholesky.invert,
        linalg.list_above,
        products.add_outer_products,
        products.combine_rows,
        products.multiply,
        products.squared_lengths,
        products.times_triangle,
    ],
)


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("size", SIZES)
def test_factors_solutions_and_inverses(size):
    rng, root = np.random.default_rng(size), cholesky.Root.blank(size, 21)
    matrix = 1e-7 * np.cov(rng.standard_normal((size, 2 * size + 3))).reshape(size, size)
    factor, extra = np.linalg.cholesky(matrix), rng.standard_normal((size, 21))
    root.work[:, : size + 21] = np.hstack([np.triu(matrix), extra])
    close(eliminate(root.work, 21, False), np.linalg.slogdet(matrix)[1])
    close(factor @ root.work[:, size : size + 21], extra)
    root.work[:, :size] = matrix
    close(invert(root), np.linalg.slogdet(matrix)[1])
    close(root.lower @ factor, np.eye(size))
    assert (root.upper == np.tril(root.lower).T).all()


@pytest.mark.parametrize("bad", [-1.0, 0.0, np.nan, np.inf])
def test_a_matrix_that_has_no_factor_says_so_and_leaves_no_trace(bad):
    root = cholesky.Root.blank(7)
    root.work[:, :7] = np.diag([1, 1, 1, 1, 1, bad, 1])
    assert invert(root) == np.inf
    root.work[:, :7] = np.eye(7)
    assert invert(root) == 0
    assert (root.lower == np.eye(7)).all()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("count", "width"), [(1, 5), (6, 64), (51, 2100)])
def test_products(size, count, width):
    rng = np.random.default_rng(size)
    vectors, matrix = padded(max(count + 1, products.TILE), size + 1), rng.standard_normal((size, width))
    vectors[:] = rng.standard_normal(vectors.shape)
    used, triangle = vectors[:count, :size], np.tril(rng.standard_normal((size, size)))

    gram = np.eye(size)
    outer(gram, -2.0, vectors, count)
    close(np.triu(gram), np.triu(np.eye(size) - 2 * used.T @ used))

    target, squares = np.full((count + 1, width + 1), 7.0), np.ones(width + 1)
    multiply(target, vectors, count, matrix, squares, triangle[-1])
    close(target[:count, :width], used @ matrix)
    close(squares, [*(1 + triangle[-1] ** 2 @ matrix**2), 1])
    assert (target[count] == 7).all()

    combine(squares, vectors[0], matrix, size, width)
    close(squares, [*(used[0] @ matrix), 1])
    lengths(squares, triangle, matrix, vectors.copy())
    close(squares, [*np.sum((triangle @ matrix) ** 2, axis=0), 1])

    for upper, each in enumerate([triangle, triangle.T.copy()]):
        changed, expected = vectors.copy(), vectors.copy()
        times_triangle(changed, count, each, bool(upper))
        expected[:count, :size] = used @ each
        close(changed, expected)


@pytest.mark.parametrize("size", SIZES)
def test_listing(size):
    values, bars = np.random.default_rng(size).integers(3, size=(2, size + 20)).astype(float)
    places = np.zeros(size, np.int64)
    count = list_above(places, values, bars, size)
    assert places[:count].tolist() == np.flatnonzero(values[:size] > bars[:size]).tolist()


def test_a_processor_without_wide_registers_gives_the_same():
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not processor"]
    done = subprocess.run(command, env=generic, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
