"""The training target, and the standard scale on which the sampler sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np

from thinslab.engine.observed import Observed, starting_values
from thinslab.errors import InputError
from thinslab.posterior.design import Design
from thinslab.tables.target import TargetTransform

# Defaults are scaled to the target's SD. For classes, take the hidden value's SD to be this many noise SDs.
_PROBIT_UNIT = 2.5
_ROBUST_SDS = 5.0


@dataclass(frozen=True, eq=False)
class Response:
    """A standard value is (transform(y) − origin) / unit."""

    values: np.ndarray  # in the user's units; 0 and 1 for classes
    transform: TargetTransform
    origin: float
    unit: float  # the SD that the intercept and the `always` columns leave
    sd: np.ndarray | None = None  # known measurement SDs, in the user's units
    censored: np.ndarray | None = None  # −1 where the true value is lower, +1 where it is higher
    df: float | None = None  # of Student-t noise
    binary: bool = False

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        transform: TargetTransform,
        design: Design,
        sd: np.ndarray | None = None,
        censored: np.ndarray | None = None,
        df: float | None = None,
    ) -> "Response":
        if df is not None and not (isinstance(df, Real) and 2 < df < np.inf):
            raise InputError(f"noise_df must be a number above 2, such as 4, or None; got {df!r}.")
        rotation, modelled = design.rotation, transform.forward(values)
        size = max(np.abs(modelled).max(), np.finfo(float).tiny)
        relative = modelled / size  # squares of the values themselves may overflow
        if np.ptp(relative) < 1e-14:
            raise InputError(
                f"The target is constant ({values[0]:g} in every row), so there is nothing to explain."
            )
        if (
            censored is not None
            and np.linalg.matrix_rank(rotation.unshrunk[censored == 0]) < rotation.unshrunk.shape[1]
        ):
            raise InputError(
                "The uncensored rows are too few to fix the intercept and the `always` terms. Add rows that were "
                "measured within the limits, or leave out an `always` column."
            )
        middle = np.median(relative)
        if df is not None and (reach := _ROBUST_SDS * 1.48 * np.median(np.abs(relative - middle))):
            relative = np.clip(
                relative, middle - reach, middle + reach
            )  # an outlier must not set the defaults
        origin = np.mean(relative) if design.intercept else 0.0
        unit = np.sqrt(np.mean(rotation.residualise(relative - origin) ** 2))
        if unit < 1e-10 * np.std(relative):
            raise InputError(
                "The `always` columns explain the target exactly. Leave out any that is a copy of it."
            )
        return cls(values, transform, float(origin * size), float(unit * size), sd, censored, df)

    @classmethod
    def of_classes(cls, positive: np.ndarray) -> "Response":
        """Probit: a row is positive where a hidden value, whose noise has SD 1, exceeds 0."""
        return cls(positive.astype(float), TargetTransform(), 0.0, _PROBIT_UNIT, binary=True)

    def of_rows(self, rows: np.ndarray) -> "Response":
        by_row = {name: getattr(self, name) for name in ("values", "sd", "censored")}
        return replace(self, **{name: array[rows] for name, array in by_row.items() if array is not None})

    @cached_property
    def observed(self) -> Observed:
        if self.binary:
            return Observed(np.zeros(len(self.values)), 2 * self.values - 1, binary=True)
        standard = (self.transform.forward(self.values) - self.origin) / self.unit
        slope = np.exp(self.transform.log_jacobian(self.values)) / self.unit
        return Observed(standard, self.censored, None if self.sd is None else (self.sd * slope) ** 2, self.df)

    @property
    def standard(self) -> np.ndarray:
        """For classes, a typical hidden value on each side."""
        return starting_values(self.observed) if self.binary else self.observed.values

    def in_user_units(self, standard: np.ndarray) -> np.ndarray:
        return self.transform.inverse(self.origin + self.unit * standard)
