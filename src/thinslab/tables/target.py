"""The scale on which the target is modelled, and what looks wrong about it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from thinslab.errors import InputError
from thinslab.tables.encoding import Encoded, Encoder
from thinslab.tables.outcomes import outcome_notes

# A measurement can sit on a bound, so the logit's poles lie this share of the range beyond the bounds.
_MARGIN = 0.025
_STRONG_SKEW = 2.0


@dataclass(frozen=True)
class TargetTransform:
    """The identity, the logarithm, or a logit between two bounds."""

    kind: str = "identity"
    low: float = 0.0
    high: float = 1.0
    margin: float = _MARGIN

    @classmethod
    def of(cls, transform: Any, y: Any = None) -> "TargetTransform":
        """From None, "log" or (low, high). Training values `y`, if given, are checked."""
        if transform is None:
            made = cls()
        elif isinstance(transform, str) and transform == "log":
            made = cls("log")
        else:
            made = cls("logit", *_bounds(transform))
        if y is not None:
            made.forward(y)
        return made

    @property
    def is_identity(self) -> bool:
        return self.kind == "identity"

    def forward(self, y: Any) -> np.ndarray:
        values = np.asarray(y, dtype=float)
        if self.kind == "log":
            _refuse(y, values <= 0, "has no logarithm. Drop --log-target, or enter the detection limit")
            return np.log(values)
        if self.kind == "logit":
            outside = (values < self.low) | (values > self.high)
            _refuse(
                y,
                outside,
                f"lies outside the bounds {self.low:g} to {self.high:g}. Correct it, or widen them",
            )
            return np.log((values - self._poles[0]) / (self._poles[1] - values))
        return values

    def inverse(self, z: Any) -> np.ndarray:
        z = np.asarray(z, dtype=float)
        if self.kind == "log":
            return np.exp(np.minimum(z, 300.0))  # its square, in a variance, is still finite
        if self.kind == "logit":
            below, above = self._poles
            return np.clip(below + (above - below) * expit(z), self.low, self.high)
        return z

    def log_jacobian(self, y: Any) -> np.ndarray:
        """log |d forward / dy|, for each value."""
        y = np.asarray(y, dtype=float)
        if self.kind == "logit":
            below, above = self._poles
            return np.log(1 / (y - below) + 1 / (above - y))
        return -np.log(y) if self.kind == "log" else np.zeros_like(y)

    @property
    def _poles(self) -> tuple[float, float]:
        beyond = self.margin * (self.high - self.low)
        return self.low - beyond, self.high + beyond

    def to_state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "TargetTransform":
        return cls(**state)


def _bounds(transform: Any) -> tuple[float, float]:
    try:
        low, high = map(float, [] if isinstance(transform, str) else transform)
    except (TypeError, ValueError):
        raise InputError(f"`transform` must be None, 'log' or (low, high), not {transform!r}.") from None
    if not -np.inf < low < high < np.inf:
        raise InputError(f"The bounds must be finite, with the lower first; got {low:g} and {high:g}.")
    return low, high


def _refuse(y: Any, impossible: np.ndarray, reason: str) -> None:
    if impossible.any():
        first = int(np.argmax(impossible))
        row = f" in row {y.index.tolist()[first]!r}" if hasattr(y, "iloc") else ""
        more = f" (and {impossible.sum() - 1} more)" if impossible.sum() > 1 else ""
        raise InputError(f"The target value {np.asarray(y, dtype=float).flat[first]:g}{row}{more} {reason}.")


def target_notes(y: Any, encoded: Encoded, encoder: Encoder, transform: TargetTransform) -> list[str]:
    """Notes on the training target `y`, given in the user's units."""
    values = np.asarray(y, dtype=float)
    modelled = transform.forward(values)
    deviations = modelled - modelled.mean()
    if not deviations.any():
        return []
    deviations /= np.abs(deviations).max()
    scores = deviations / deviations.std()
    skewed = transform.is_identity and len(np.unique(values)) > 2
    return (_skew_notes(values, scores) if skewed else []) + outcome_notes(scores, encoded.matrix, encoder)


def _skew_notes(y: np.ndarray, scores: np.ndarray) -> list[str]:
    skew = np.mean(scores**3)
    # A modest skew is enough if the values span orders of magnitude.
    spans_decades = y.min() > 0 and y.max() > 100 * y.min()
    if abs(skew) < _STRONG_SKEW and not (spans_decades and skew > _STRONG_SKEW * 0.75):
        return []
    advice = "--log-target (transform='log')" if skew > 0 and y.min() > 0 else "--bounds if it has limits"
    return [
        f"The target is strongly skewed (skewness {skew:.1f}), so a few rows dominate. Consider {advice}."
    ]
