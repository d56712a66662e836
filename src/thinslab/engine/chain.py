"""One Markov chain: its arrays, where it starts, and running it."""

import math
from typing import Any

import numpy as np

from thinslab.engine.draws import Draws
from thinslab.engine.model import BULK, NOISE, SLAB, Scale, VariancePrior
from thinslab.engine.observed import Observed, Rows, starting_values
from thinslab.engine.partition import MOST_ACTIVE
from thinslab.engine.rotation import Rotation
from thinslab.engine.search import Subset
from thinslab.engine.state import Data, Modes, Output, Prior, Scratch, State, System
from thinslab.engine.sweep import run_sweeps
from thinslab.engine.tuning import choose_sticky, initial_tuning, scale_schedule
from thinslab.errors import InputError

_MOST_ROOM = 1000  # actives of a spike and slab; the cost of a sweep grows as their cube
MOST_SLOTS = 2 * _MOST_ROOM + 40


def rotated_data(rotation: Rotation, observed: Observed) -> Data:
    """The part of the data that chains share."""
    rows, target = rotation.rows, starting_values(observed)
    response = rotation.axes.T @ target
    leftover = rotation.residualise(target) - rotation.axes @ response
    return Data(
        rows,
        np.ascontiguousarray(rows.T),
        np.einsum("ij,ij->i", rows, rows),
        np.einsum("ij,ij->j", rows, rows),
        response,
        np.array([leftover @ leftover if rotation.null_count else 0.0, 0.0]),
        rotation.null_count,
        np.zeros((0, 0)),
        None,
    )


class Chain:
    def __init__(
        self, data: Data, hidden: Rows | None, noise: Scale, prior: VariancePrior, rng: np.random.Generator
    ) -> None:
        if hidden is not None:
            own: dict[str, Any] = {"response": data.response.copy(), "leftover": data.leftover.copy()}
            data = data._replace(hidden=hidden, noise_shape=np.zeros_like(hidden.noise_root.lower), **own)
        self.data, self.rng, self.modes = data, rng, Modes.none()
        self.scales = (noise, prior.bulk, prior.slab)
        self.rank, self.size = data.rows.shape
        law, log_set_prior = prior.law, [0.0] if prior.log_set_prior is None else prior.log_set_prior
        self.continuous = law is not None
        self.dense = self.continuous or len(data.noise_shape) > 0
        self.prior = Prior(
            np.array(self.scales, float),
            np.concatenate([log_set_prior, np.full(self.size + 2 - len(log_set_prior), -np.inf)]),
            self.continuous,
            law is not None and law.scale_family and prior.slab.low == math.inf,
            prior.slab_is_whole,
            *(law.addresses() if law else (0, 0, 0)),
        )
        self.tuning = initial_tuning(
            data, self.continuous, has_slots=self.continuous or len(log_set_prior) > 1
        )
        self.schedule, self.steps = scale_schedule(data, self.scales, self.continuous)
        self.sums = np.zeros((2, self.size))
        self.state = State.blank(self.rank, self.size, 0, self.continuous)
        self._allocate(min(MOST_ACTIVE, self.size) if self.continuous else 12)

    @property
    def cost(self) -> float:
        """Roughly the arithmetic of a sweep."""
        rows = 0 if self.data.hidden is None else self.data.hidden.frame.size * (self.rank / 4 + 10)
        columns, passes = (self.size + 4 * self.rank, self.rank / 10 + 6) if self.dense else (self.size, 1)
        return 4000 + rows + self.rank * columns * passes

    def _allocate(self, room: int) -> None:
        """Make space for `room` actives, and for more empty slots than will ever be drawn beside them."""
        self.tuning.room = room
        self.capacity = capacity = 2 * room + 40
        old, count = self.state, self.state.used[0]
        self.state = old._replace(members=np.zeros(capacity, np.int64), excess=np.zeros(capacity))
        self.state.members[:count], self.state.excess[:count] = old.members[:count], old.excess[:count]
        self.candidate = State.blank(self.rank, self.size, capacity, self.continuous)
        self.system = System.blank(self.rank, capacity, self.dense)
        self.scratch = Scratch.blank(self.rank, self.size, capacity)

    def make_room(self, count: int) -> None:
        if count > self.tuning.room:
            self._allocate(count)

    def place(self, scales: np.ndarray, members: np.ndarray, variances: np.ndarray) -> None:
        """Go to a given point: continuous priors read `variances`, the others `members`."""
        self.make_room(len(members))
        with np.errstate(divide="ignore"):
            self.state.log_scales[:] = np.log(scales)
        self.state.used[0] = len(members)
        self.state.members[: len(members)] = members
        if self.continuous:
            self.state.variances[:] = variances
        else:
            self.state.excess[:] = scales[SLAB] ** 2 - self.prior.slab_is_whole * scales[BULK] ** 2

    def start_from(self, subset: Subset) -> None:
        """Start with a subset active, and its residual shared at random between noise and background."""
        noise, bulk, slab = self.scales
        reach = self.data.eigenvalues.sum() / (self.rank + self.data.null_count)
        share = self.rng.uniform(0.1, 0.9)
        scales = np.empty(3)
        scales[NOISE] = noise.inside(subset.residual_sd * math.sqrt(1 - share))
        scales[BULK] = bulk.inside(min(subset.residual_sd * math.sqrt(share / reach), 3 * bulk.typical))
        largest = np.abs(subset.effects).max(initial=slab.typical)
        scales[SLAB] = slab.inside(largest * math.exp(self.rng.uniform(0, 0.5)))
        if self.prior.slab_is_whole and scales[BULK] >= scales[SLAB]:
            # Start on either side of a value that the spike can lie below and the slab above.
            low, high = max(bulk.low, slab.low), min(bulk.high, slab.high)
            middle = Scale(0.0, low, max(low, high)).inside(scales[BULK])
            scales[BULK] = (bulk.low + min(middle, bulk.high)) / 2
            scales[SLAB] = (
                (max(middle, slab.low) + min(2 * middle, slab.high)) / 2 if slab.learnt else slab.low
            )
        variances = np.full(self.size, scales[BULK] ** 2 * 0.3)
        variances[subset.members] = np.maximum(subset.effects**2, variances[subset.members])
        members = subset.members[: np.isfinite(self.prior.log_set_prior).sum() - 1]
        self.place(scales, members, np.minimum(variances, 0.9 * scales[SLAB] ** 2))

    def run(self, draws: int, thin: int = 1, adapting: bool = False) -> Draws:
        """Make `draws` × `thin` sweeps, or fewer if `tuning.stop` is set from another thread."""
        self.tuning.thin, self.tuning.adapting = thin, adapting
        parts, hidden = [], self.data.hidden
        widths = [self.size * self.continuous, 0, 0]
        if hidden is not None:
            widths[1:] = len(hidden.values) * bool(hidden.sides.any()), len(hidden.values) * bool(hidden.df)
        while True:
            actives = draws * int(2 * max(self.tuning.typical_count, self.state.used[0]) + 4) + self.capacity
            output = Output.blank(draws, self.rank, widths, actives)
            kept = run_sweeps(
                self.data, self.prior, self.state, self.candidate, self.system, self.scratch, self.modes,
                self.tuning, self.schedule, self.steps, self.sums, output, self.rng,
            )  # fmt: skip
            parts.append(Draws.from_output(output, kept))
            draws -= kept
            if draws == 0 or self.tuning.stop:
                return Draws.join(parts)
            if self.state.used[0] > _MOST_ROOM:
                raise InputError(
                    f"More than {_MOST_ROOM:,} predictors are active at once, which is past a spike and slab's "
                    "limit. Lower the inclusion rate, or use Ridge or Horseshoe."
                )
            if self.state.used[0] > self.tuning.room:
                self._allocate(min(2 * self.state.used[0], _MOST_ROOM))

    def forget(self) -> None:
        """End warm-up."""
        if self.continuous:
            choose_sticky(self.tuning, self.sums)
        self.sums[:] = 0.0
        self.tuning.sweeps = 0
