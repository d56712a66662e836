"""Cholesky factors, A = L Lᵀ, and their inverses.

Elimination carries extra columns along, so one pass both factorises and solves. At the sizes that a sweep
meets, that is several times faster than LAPACK's two calls.
"""

import math
from typing import NamedTuple

import numpy as np

from thinslab.engine import elementary, linalg
from thinslab.engine.compiling import kernel
from thinslab.engine.packs import WIDTH, lane, load, padded, repeat, store
from thinslab.engine.products import four_offsets, four_sums, store_four


class Root(NamedTuple):
    work: np.ndarray  # A, of which only the upper triangle is read, then the extra columns
    lower: np.ndarray  # L⁻¹
    upper: np.ndarray  # L⁻ᵀ

    @classmethod
    def blank(cls, size: int, extra: int = 0) -> "Root":
        return cls(padded(size, size + max(size, extra) + WIDTH), *np.zeros((2, size, size)))


@kernel
def eliminate(work: np.ndarray, extra: int, identity: bool) -> float:
    """Turn [A, C] into [Lᵀ, L⁻¹C]; return log |A|, or infinity if A is not positive definite.

    If C is the `identity`, its zeros are skipped. Four rows are finished at a time, in registers.
    """
    size, stride = work.shape
    ab = ac = ad = bc = bd = cd = pivot_a = pivot_b = pivot_c = pivot_d = 0.0
    for i in range(size):  # the last pack overhangs, and what it finds there would decay to slow subnormals
        store(work, i * stride + size + extra, WIDTH, repeat(0.0))
    for i in range(0, size, 4):
        for j in range(i, size + (min(i + 4, size) if identity else extra), WIDTH):
            first = max(j - size, 0) if identity else 0
            above, rows = four_offsets(i, size, 1, first * stride), four_offsets(i, size, stride, j)
            sums = four_sums(work, above, stride, work, first * stride + j, i - first, WIDTH)
            a, b = load(work, rows[0], WIDTH) - sums[0], load(work, rows[1], WIDTH) - sums[1]
            c, d = load(work, rows[2], WIDTH) - sums[2], load(work, rows[3], WIDTH) - sums[3]
            if j == i:
                pivot_a = lane(a, 0)
                ab, ac, ad = lane(a, 1) / pivot_a, lane(a, 2) / pivot_a, lane(a, 3) / pivot_a
                pivot_b, b2, b3 = (
                    lane(b, 1) - ab * lane(a, 1),
                    lane(b, 2) - ab * lane(a, 2),
                    lane(b, 3) - ab * lane(a, 3),
                )
                bc, bd = b2 / pivot_b, b3 / pivot_b
                pivot_c, c3 = lane(c, 2) - ac * lane(a, 2) - bc * b2, lane(c, 3) - ac * lane(a, 3) - bc * b3
                cd = c3 / pivot_c
                pivot_d = lane(d, 3) - ad * lane(a, 3) - bd * b3 - cd * c3
            b = b - repeat(ab) * a
            c = c - repeat(ac) * a - repeat(bc) * b
            d = d - repeat(ad) * a - repeat(bd) * b - repeat(cd) * c
            a, b = a * repeat(1 / math.sqrt(pivot_a)), b * repeat(1 / math.sqrt(pivot_b))
            c, d = c * repeat(1 / math.sqrt(pivot_c)), d * repeat(1 / math.sqrt(pivot_d))
            store_four(work, rows, WIDTH, (a, b, c, d))
    determinant, product = 0.0, 1.0
    for i in range(size):
        product *= work[i, i]
        if not 1e-100 < product < 1e100 or i == size - 1:
            if not 0 < product < math.inf:
                return math.inf
            determinant, product = determinant + 2 * elementary.log(product), 1.0
    return determinant


@kernel
def invert(root: Root) -> float:
    """Fill in the inverses of the factor of the matrix in `work`; return its log determinant."""
    size = len(root.work)
    for i in range(size):
        linalg.fill(root.work[i][size:], 0.0, size)
        root.work[i, size + i] = 1.0
    determinant = eliminate(root.work, size, True)
    for i in range(size):
        linalg.set_scaled(root.lower[i], 1.0, root.work[i][size:], size)
    linalg.transpose(root.upper, 0, root.lower, 0, size, size)
    return determinant
