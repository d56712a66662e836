"""The prior on the residual SD."""

import math

from thinslab.engine.model import Scale
from thinslab.errors import InputError
from thinslab.priors.distributions import (
    Hyperparameter,
    ScaledChi,
    check_hyperparameter,
    check_number,
    resolve_scale,
)

_DEFAULT = ScaledChi(math.sqrt(0.5), df=2)  # σ² ~ Exponential(rate 2)
_DEFAULT_FLOOR = 1e-4  # without one, a noise-free target has no proper posterior
_LEAST_FLOOR = 1e-7  # below this, rounding is larger than the noise


def resolve_noise(noise_sd: Hyperparameter, noise_floor: float | None, target_sd: float) -> Scale:
    check_hyperparameter("noise_sd", noise_sd)
    scale = resolve_scale(noise_sd, target_sd, _DEFAULT.as_scale(1.0))
    if scale.high <= _LEAST_FLOOR:
        raise InputError(
            f"noise_sd must reach {_LEAST_FLOOR * target_sd:.3g}, a ten-millionth of the target's SD."
        )
    if noise_floor is None:
        floor = _DEFAULT_FLOOR if scale.high > _DEFAULT_FLOOR else 0.0
    else:
        check_number("noise_floor", noise_floor, zero_allowed=True)
        floor = noise_floor / target_sd
        if floor > scale.high or (floor == scale.high and scale.learnt):
            raise InputError(
                f"noise_sd={noise_sd!r} lies below noise_floor={noise_floor!r}. Change one of them."
            )
    return scale._replace(low=max(scale.low, floor, _LEAST_FLOOR)) if scale.learnt else scale
