"""Elementary functions and counter-based random numbers, without calls or branches so that loops vectorise.

Each is accurate to a few units in the last place.
"""

import math

import numpy as np

from thinslab.engine.compiling import formula

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@formula
def bits(value: float) -> int:
    """The bit pattern, which orders non-negative numbers as their values do."""
    return np.float64(value).view(np.int64)  # type: ignore[return-value]


@formula
def from_bits(pattern: int) -> float:
    return np.int64(pattern).view(np.float64)


@formula
def exp(x: float) -> float:
    """exp(x) for x ≤ 709, and exactly 0 below −700."""
    shifted = x * (1 / math.log(2)) + _ROUNDER
    power = shifted - _ROUNDER
    r = x - power * _LN2_HIGH - power * _LN2_LOW
    tail = 1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600))))
    middle = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * tail)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * middle)))
    return 0.0 if x < -700 else series * from_bits((bits(shifted) + 1023) << 52)


@formula
def log(x: float) -> float:
    """log(x) for a positive, finite, normal x."""
    power = (bits(x) - _SQRT_HALF_BITS) >> 52
    mantissa = from_bits(bits(x) - (power << 52))
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    tail = 1 / 11 + q * (1 / 13 + q * (1 / 15 + q * (1 / 17 + q * (1 / 19))))
    return power * math.log(2) + 2 * s * (
        1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * tail))))
    )


@formula
def sin_quarter(x: float) -> float:
    """sin(πx / 2) for |x| ≤ 1."""
    angle = x * (math.pi / 2)
    q = -angle * angle
    tail = 1 / 1307674368000 + q * (1 / 355687428096000 + q * (1 / 121645100408832000))
    middle = 1 / 362880 + q * (1 / 39916800 + q * (1 / 6227020800 + q * tail))
    return angle * (1 + q * (1 / 6 + q * (1 / 120 + q * (1 / 5040 + q * middle))))


@formula
def uniform_at(seed: int, index: int) -> float:
    """Number `index` of the SplitMix64 stream `seed`, inside (0, 1)."""
    state = np.uint64(seed) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    state = state ^ (state >> np.uint64(31))
    return (np.int64(state >> np.uint64(12)) + 0.5) * 2.0**-52  # type: ignore[return-value]


@formula
def normal_at(seed: int, index: int) -> float:
    """A standard normal by Box and Muller. Model files store seeds, so this stream must never change."""
    radius = math.sqrt(-2 * log(uniform_at(seed, 2 * index)))
    return radius * sin_quarter(2 * uniform_at(seed, 2 * index + 1) - 1)


@formula
def new_seed(rng: np.random.Generator) -> int:
    return int(rng.random() * 2.0**53)


@formula
def pick(rng: np.random.Generator, count: int) -> int:
    """One of 0 … count − 1, uniformly."""
    return int(rng.random() * count)


@formula
def accept(rng: np.random.Generator, log_ratio: float) -> bool:
    """The Metropolis decision. NaN is refused."""
    return log_ratio > -rng.standard_exponential()


@formula
def failures(rng: np.random.Generator, chance: float) -> int:
    """How many trials fail before one succeeds, which skips through rare events without drawing each."""
    return int(min(rng.standard_exponential() / abs(math.log1p(-chance)), 1e15))
