"""Removing the unshrunk terms, and rotating the rows onto the principal axes of what is left."""

from typing import NamedTuple

import numpy as np


class Rotation(NamedTuple):
    """The design as the sampler sees it. It depends on no target, so many targets can share one."""

    unshrunk: np.ndarray  # (n, q) orthonormal basis of the intercept and the `always` columns
    axes: np.ndarray  # (n, r) orthonormal, orthogonal to `unshrunk`, spanning the rest of the design
    rows: np.ndarray  # (r, p) the design on those axes; its rows are orthogonal

    @property
    def null_count(self) -> int:
        """How many directions hold nothing but noise."""
        return len(self.axes) - self.unshrunk.shape[1] - self.axes.shape[1]

    def residualise(self, values: np.ndarray) -> np.ndarray:
        return values - self.unshrunk @ (self.unshrunk.T @ values)


def rotate(design: np.ndarray, unshrunk: np.ndarray) -> Rotation:
    # With many columns, the triangle of a QR has the same left singular vectors and is small.
    compact = np.transpose(np.linalg.qr(design.T, mode="r")) if design.shape[1] > len(design) else design
    tolerance = np.linalg.norm(compact) * max(design.shape) * np.finfo(float).eps
    axes, singular, _ = np.linalg.svd(compact - unshrunk @ (unshrunk.T @ compact), full_matrices=False)
    axes = np.ascontiguousarray(axes[:, singular > tolerance])
    return Rotation(unshrunk, axes, axes.T @ design)
