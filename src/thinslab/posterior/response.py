"""The training target, and the standard scale on which the sampler sees it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from thinslab.errors import InputError
from thinslab.posterior.design import Design
from thinslab.tables.target import TargetTransform


@dataclass(frozen=True, eq=False)
class Response:
    """A standard value is (transform(y) − origin) / unit."""

    values: np.ndarray  # in the user's units
    transform: TargetTransform
    origin: float
    unit: float  # the SD that the intercept and the `always` columns leave

    @classmethod
    def fit(cls, values: np.ndarray, transform: TargetTransform, design: Design) -> "Response":
        rotation, modelled = design.rotation, transform.forward(values)
        size = max(np.abs(modelled).max(), np.finfo(float).tiny)
        origin = np.mean(modelled / size) if design.intercept else 0.0
        if np.ptp(modelled / size) < 1e-14:
            raise InputError(
                f"The target is constant ({values[0]:g} in every row), so there is nothing to explain."
            )
        unit = np.sqrt(np.mean(rotation.residualise(modelled / size - origin) ** 2))
        if unit < 1e-10 * np.std(modelled / size):
            raise InputError(
                "The `always` columns explain the target exactly. Leave out any that is a copy of it."
            )
        return cls(values, transform, float(origin * size), float(unit * size))

    def of_rows(self, rows: np.ndarray) -> "Response":
        return replace(self, values=self.values[rows])

    @cached_property
    def standard(self) -> np.ndarray:
        return (self.transform.forward(self.values) - self.origin) / self.unit

    def in_user_units(self, standard: np.ndarray) -> np.ndarray:
        return self.transform.inverse(self.origin + self.unit * standard)
