"""The baseline: the exact horseshoe Gibbs sampler of Johndrow, Orenstein and Bhattacharya (2020), compiled.

A sweep forms X diag(λ²) Xᵀ once, steps on τ/σ with β and σ integrated out, draws β by the method of
Bhattacharya, Chakraborty and Mallick, and slice-samples each λ. It uses thinslab's own matrix kernels,
vectorised functions and rotation, so that the comparison is between algorithms.

The paper scales the prior by σ. To sample thinslab's posterior instead, the conjugate draw of σ is a
proposal, and the Metropolis ratio carries the priors τ ~ HalfCauchy(tau_scale) and σ² ~ Exponential(2).
"""

import math

import numpy as np

from thinslab.engine import cholesky, elementary, linalg, products
from thinslab.engine.compiling import entry_point, kernel

SCALE_STEPS, SLICE_STEPS = 3, 1  # the fastest of those tried; the paper takes one step on τ


@kernel
def _set_covariance(work, gram, ratio):
    """M = I + ratio² · gram."""
    for i in range(len(gram)):
        linalg.set_scaled(work[i], ratio * ratio, gram[i], len(gram))
        work[i, i] = 1 + ratio * ratio * gram[i, i]


@kernel
def _integrate(gram, ratio, response, work):
    """log |M| and yᵀM⁻¹y."""
    _set_covariance(work, gram, ratio)
    for i in range(len(gram)):
        work[i, len(gram)] = response[i]
    determinant, squares = cholesky.eliminate(work, 1, False), 0.0
    for i in range(len(gram)):
        squares += work[i, len(gram)] ** 2
    return determinant, squares


@kernel
def _log_prior(ratio, noise, tau_scale):
    tau = ratio * noise
    return (
        math.log(tau / (1 + (tau / tau_scale) ** 2) * noise**2) - 2 * noise**2 if noise > 1e-4 else -math.inf
    )


@entry_point
def _run(rows, columns, response, tau_scale, work, warm_up, thin, scales, coefficients, rng):
    state, local, beta, shift, gram, root, tile, solved = work
    (rank, size), (ratio, noise, step) = rows.shape, state
    for sweep in range(-warm_up, len(scales) * thin):
        linalg.fill(gram.reshape(-1), 0.0, gram.size)
        for start in range(0, size, products.TILE):
            held = min(products.TILE, size - start)
            for j in range(held):
                linalg.set_scaled(tile[j], math.sqrt(local[start + j]), columns[start + j], rank)
            products.add_outer_products(gram, 1.0, tile, held)

        determinant, squares = _integrate(gram, ratio, response, root.work)
        for turn in range(2 * SCALE_STEPS):
            proposal, new_determinant, new_squares = ratio, determinant, squares
            if turn % 2 == 0:  # odd turns draw σ alone, which needs no factorisation
                proposal = ratio * math.exp(step * rng.standard_normal())
                new_determinant, new_squares = _integrate(gram, proposal, response, root.work)
            new_noise = math.sqrt(new_squares / 2 / rng.standard_gamma(rank / 2))
            gain = -0.5 * (new_determinant - determinant + rank * math.log(new_squares / squares))
            gain += _log_prior(proposal, new_noise, tau_scale) - _log_prior(ratio, noise, tau_scale)
            accepted = elementary.accept(rng, gain)
            if accepted:
                ratio, noise, determinant, squares = proposal, new_noise, new_determinant, new_squares
            if sweep < 0 and turn % 2 == 0:
                step *= math.exp(0.02 * (accepted - 0.44))

        tau, seed = ratio * noise, elementary.new_seed(rng)
        for j in range(size):
            beta[j] = tau * math.sqrt(local[j]) * elementary.normal_at(seed, j)
        for i in range(rank):
            solved[0, i] = response[i] - linalg.dot(rows[i], beta, size) - noise * rng.standard_normal()
        _set_covariance(root.work, gram, ratio)
        cholesky.invert(root)
        products.times_triangle(solved, 1, root.upper, True)
        products.times_triangle(solved, 1, root.lower, False)
        products.combine_rows(shift, solved[0], rows, rank, size)
        for j in range(size):
            beta[j] += ratio * ratio * local[j] * shift[j]

        for _ in range(SLICE_STEPS):
            seed = elementary.new_seed(rng)
            for j in range(size):
                rate = 0.5 * (beta[j] / tau) ** 2 + 1e-300
                reach = rate * ((1 + 1 / local[j]) / elementary.uniform_at(seed, 2 * j) - 1)
                level = elementary.uniform_at(seed, 2 * j + 1)
                cut = -elementary.log(1 - level * (1 - elementary.exp(-reach)))
                local[j] = rate / (
                    cut
                    if level * reach > 1e-8
                    else level * (1 - elementary.exp(-reach) if reach > 1e-8 else reach)
                )
        if sweep >= 0 and sweep % thin == 0:
            scales[sweep // thin, 0], scales[sweep // thin, 1] = noise, tau
            for j in range(size):
                coefficients[sweep // thin, j] = beta[j]
    state[0], state[1], state[2] = ratio, noise, step


class Chain:
    """For a rotated design with no null directions."""

    def __init__(self, rows, response, tau_scale, rng):
        rank, size = rows.shape
        work = (
            np.array([tau_scale * math.exp(2 * rng.standard_normal()), 0.5, 0.5]),
            rng.standard_cauchy(size) ** 2,
            *np.zeros((2, size)),
            np.zeros((rank, rank)),
            cholesky.Root.blank(rank),
            np.zeros((products.TILE, rank)),
            np.zeros((1, rank)),
        )
        self.problem, self.rng = (rows, np.ascontiguousarray(rows.T), response, tau_scale, work), rng

    def run(self, draws, thin, warm_up=0):
        """(draws, 2) of σ and τ, and (draws, p) of β."""
        scales, coefficients = (
            np.empty((draws, 2), np.float32),
            np.empty((draws, len(self.problem[1])), np.float32),
        )
        _run(*self.problem, warm_up, thin, scales, coefficients, self.rng)
        return scales, coefficients
