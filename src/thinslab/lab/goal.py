"""What a campaign is after: the highest reading, the lowest, or the nearest to a value."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from thinslab.errors import InputError


@dataclass(frozen=True)
class Goal:
    direction: int  # +1 or −1; 0 to hit `aim`
    aim: float = math.nan

    @classmethod
    def of(cls, goal: Any) -> "Goal":
        if isinstance(goal, str) and goal in ("max", "min"):
            return cls(1 if goal == "max" else -1)
        if isinstance(goal, Real) and not isinstance(goal, bool) and math.isfinite(goal):
            return cls(0, float(goal))
        raise InputError(f"goal must be 'max', 'min' or a finite number to hit, not {goal!r}.")

    def merit(self, values: np.ndarray) -> np.ndarray:
        """Higher is better, whatever the goal."""
        return self.direction * values if self.direction else -np.abs(values - self.aim)

    def best(self, values: np.ndarray) -> float:
        return float(values[np.argmax(self.merit(values))])

    def better_than(self, value: float, margin: float) -> tuple[float, float]:
        """The range of readings that beat `value` by more than `margin`."""
        if self.direction:
            return (value + margin, math.inf) if self.direction > 0 else (-math.inf, value - margin)
        reach = max(abs(value - self.aim) - margin, 0.0)
        return self.aim - reach, self.aim + reach
