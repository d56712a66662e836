"""Steps on what is hidden in each row: a Student-t weight, and a value known only to lie beyond a bound.

Each is drawn with the coefficients integrated out, against the row's prediction from the other rows. That
prediction comes from the joint posterior of the signal on the frame, which is updated as the rows change.
"""

import math

import numpy as np

from thinslab.engine import cholesky, elementary, linalg, products
from thinslab.engine.collapsed import (
    factorise,
    fit_actives,
    log_likelihood,
    noise_and_stretch,
    quadratic_form,
    whiten,
)
from thinslab.engine.compiling import kernel
from thinslab.engine.observed import Rows, reduce_rows
from thinslab.engine.state import Data, Scratch, State, System

_WEIGHT_STEPS = 4


@kernel
def _normal_above(bound: float, rng: np.random.Generator) -> float:
    """A standard normal given that it exceeds the bound; in the tail, by Robert's exponential proposal."""
    while bound < 0.3:
        value = rng.standard_normal()
        if value > bound:
            return value
    rate = 0.5 * (bound + math.sqrt(bound * bound + 4))
    while True:
        value = bound + rng.standard_exponential() / rate
        if not (value - rate) ** 2 > 2 * rng.standard_exponential():
            return value


@kernel
def _walk_weight(
    weight: float, df: float, noise: float, rest: float, residual: float, rng: np.random.Generator
) -> float:
    """Steps on log w, where w ~ InvGamma(df / 2, df / 2) and residual ~ N(0, noise · w + rest)."""
    current = -math.inf
    for turn in range(_WEIGHT_STEPS + 1):  # turn 0 evaluates the starting point
        proposal = (
            weight * math.exp((0.5 + 3 * rng.random() ** 2) * rng.standard_normal()) if turn else weight
        )
        variance = noise * proposal + rest
        target = -0.5 * (
            df * (elementary.log(proposal) + 1 / proposal) + elementary.log(variance) + residual**2 / variance
        )
        if turn == 0 or elementary.accept(rng, target - current):
            weight, current = proposal, target
    return weight


@kernel
def _signal_posterior(rows: Rows, system: System, count: int, noise: float) -> None:
    """Leave the signal's posterior mean in rows.estimate and its covariance in rows.spread."""
    width, rank = len(rows.estimate), len(system.whitened)
    links, spread, overlaps = rows.work, rows.spread, rows.vectors[0]
    linalg.set_scaled(spread.reshape(-1), noise, rows.covariance.reshape(-1), width * width)
    for i in range(width):
        linalg.set_scaled(links[i], 1.0, spread[i], rank)
    whiten(system, links, width, False)
    linalg.transpose(rows.links, 0, links, 0, width, rank)
    products.add_outer_products(spread, -1.0, rows.links, rank)
    for row in range(count + 1):
        products.combine_rows(overlaps, system.basis[row], rows.links, rank, width)
        if row == 0:
            linalg.add_scaled(rows.estimate, -1.0, overlaps, width)
        else:
            products.add_outer_products(spread, 1.0, rows.vectors, 1)
    linalg.mirror(spread)


@kernel
def refresh_rows(
    rows: Rows | None,
    data: Data,
    state: State,
    system: System,
    scratch: Scratch,
    scans: int,
    rng: np.random.Generator,
) -> None:
    """Given the factorised background, update every row, and leave the background factorised."""
    if rows is None:
        return
    (count, width), noise = rows.frame.shape, noise_and_stretch(state)[0]
    fit_actives(data, state, system, state.used[0], scratch.small[1])
    _signal_posterior(rows, system, state.used[0], noise)
    gains, remainders, rests = rows.work, rows.vectors[0], rows.vectors[1]
    for scan in range(1 if rows.df else scans):
        for i in range(count):
            if rows.sides[i] == 0 and rows.df == 0:
                continue
            own = noise * rows.weights[i] + rows.known[i]
            if scan == 0:
                products.combine_rows(gains[i], rows.frame[i], rows.spread, width, width)
                signal = linalg.dot(gains[i], rows.frame[i], width)
                remainders[i] = 1 - signal / own
                rests[i] = abs(signal) / remainders[i] + rows.known[i]
            remainder, rest = remainders[i], rests[i]
            if remainder < 1e-10:  # an unshrunk term fits this row alone, so it tells nothing
                continue
            surprise = (rows.values[i] - linalg.dot(rows.frame[i], rows.estimate, width)) / remainder
            mean = rows.values[i] - surprise
            if rows.sides[i] != 0:
                sd = rows.sides[i] * math.sqrt(rest + noise * rows.weights[i])
                rows.values[i] = mean + sd * _normal_above((rows.bounds[i] - mean) / sd, rng)
            if rows.df:
                rows.weights[i] = _walk_weight(
                    rows.weights[i], rows.df, noise, rest, rows.values[i] - mean, rng
                )
            # Take the old row out of the posterior and put the new one in.
            after = 1 / (rest + noise * rows.weights[i])
            shift = (rows.values[i] - mean) * after / remainder - surprise / own
            linalg.add_scaled(rows.estimate, shift, gains[i], width)
            if rows.df:
                change = (remainder / own - after) / remainder**2
                for j in range(width):
                    linalg.add_scaled(rows.spread[j], change * gains[i, j], gains[i], width)
    reduce_hidden(rows, data, state)
    factorise(data, state, system)
    for i in range(len(data.noise_shape)):
        linalg.set_scaled(rows.noise_root.work[i], 1.0, data.noise_shape[i], len(data.noise_shape))
    cholesky.invert(rows.noise_root)


@kernel
def settle_rows(
    rows: Rows | None, data: Data, state: State, system: System, scratch: Scratch, rng: np.random.Generator
) -> None:
    """After the scales have moved: reduce at the accepted noise, and draw the scale of binary rows' values."""
    if rows is None:
        return
    noise, stretch = noise_and_stretch(state)
    if rows.binary:
        log_likelihood(data, state, system, noise, stretch, 1.0, scratch.small[1])
        squares = quadratic_form(data, state, system, noise)
        linalg.scale(
            rows.values, math.sqrt(2 * rng.standard_gamma(len(rows.values) / 2) / squares), len(rows.values)
        )
    reduce_hidden(rows, data, state)


@kernel
def reduce_hidden(rows: Rows | None, data: Data, state: State) -> None:
    if rows is not None:
        reduce_rows(rows, noise_and_stretch(state)[0], data.noise_shape, data.response, data.leftover)


@kernel
def even_out(rows: Rows | None, data: Data, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns and their squared norms in coordinates where the noise is equal; `residual` is moved there."""
    if rows is None:
        return data.columns, data.norms
    size, rank = rows.even_columns.shape
    if size == 0:
        return data.columns, data.norms
    linalg.set_scaled(rows.even_columns.reshape(-1), 1.0, data.columns.reshape(-1), size * rank)
    products.times_triangle(rows.even_columns, size, rows.noise_root.upper, True)
    products.times_triangle(residual, 1, rows.noise_root.upper, True)
    for j in range(size):
        rows.even_norms[j] = linalg.dot(rows.even_columns[j], rows.even_columns[j], rank)
    return rows.even_columns, rows.even_norms
