"""The joint posterior. Large arrays of coefficients are rebuilt a block at a time, never held whole."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from thinslab.engine.model import NOISE
from thinslab.engine.sampling import Run
from thinslab.posterior.design import Design
from thinslab.posterior.response import Response

_MOST_CACHED = 8_500_000  # coefficient draws


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """`coef`, `intercept`, `noise_sd` and `hyper` are draws in the user's units, indexed (chain, draw, …).

    Under a transform those are the units of the transformed target. The other members serve the package;
    they put the D draws of all chains on one axis, and those called standard use the sampler's units.
    """

    design: Design
    response: Response
    run: Run
    fitted_unshrunk: np.ndarray  # (D, terms) standard unshrunk coefficients before the loadings are taken off
    mean_unshrunk: np.ndarray  # their posterior mean
    hyper: dict[str, np.ndarray]
    min_effect: float | None  # per predictor SD; None where the prior's indicator says what is strong

    def __repr__(self) -> str:
        return f"<Posterior: {self.run.chains} chains × {len(self) // self.run.chains} draws × {self.size} predictors>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cached_draws"}

    def __len__(self) -> int:
        return len(self.run.draws)

    @property
    def size(self) -> int:
        return len(self.design.names)

    def by_chain(self, draws: np.ndarray) -> np.ndarray:
        return draws.reshape(self.run.chains, -1, *draws.shape[1:])

    @property
    def coef(self) -> np.ndarray:
        coef = np.empty((len(self), self.size))
        for block in self.run.draws.blocks(self.size):
            coef[:, block] = self.coef_of(block)
        return self.by_chain(coef)

    @property
    def intercept(self) -> np.ndarray:
        standard = (
            self.signal(self._intercept_row[None])[:, 0] if self.design.intercept else np.zeros(len(self))
        )
        return self.by_chain(self.response.origin + self.response.unit * standard)

    @property
    def noise_sd(self) -> np.ndarray:
        return self.by_chain(self.response.unit * self.standard_noise)

    @property
    def standard_noise(self) -> np.ndarray:
        return np.exp(self.run.draws.log_scales[:, NOISE])

    @property
    def reading_scale(self) -> np.ndarray:
        """(D, 1) the standard noise of a new reading, whose known error is taken to be a typical old one's."""
        known = self.response.observed.known
        return np.sqrt(self.standard_noise**2 + (0.0 if known is None else np.median(known)))[:, None]

    def thinned(self, most_draws: int) -> "Posterior":
        """An even spread of the draws, for predicting. They count as one chain."""
        kept = np.linspace(0, len(self) - 1, min(len(self), most_draws)).astype(int)
        run = replace(self.run, draws=self.run.draws.take(kept), chains=1)
        return replace(self, run=run, fitted_unshrunk=self.fitted_unshrunk[kept], hyper={})

    @cached_property
    def mean_coef(self) -> np.ndarray:
        means = self._standard_means[1].copy()
        for levels in self._centred_factors:
            means[levels] -= means[levels].mean()
        return means * self.response.unit / self.design.units

    @cached_property
    def mean_intercept(self) -> float:
        standard = self.mean_signal(self._intercept_row[None])[0] if self.design.intercept else 0.0
        return float(self.response.origin + self.response.unit * standard)

    def coef_of(self, predictors: np.ndarray) -> np.ndarray:
        """(D, len(predictors)) draws in the user's units."""
        draws = self.standard_coef(predictors)
        for levels in self._centred_factors:
            if (among := np.isin(predictors, levels)).any():
                draws[:, among] -= self.standard_coef(levels).mean(axis=1, keepdims=True)
        draws *= self.response.unit / self.design.units[predictors]
        return draws

    def standard_coef(self, predictors: np.ndarray) -> np.ndarray:
        """(D, len(predictors)) draws for distinct predictors; 0 for untested ones."""
        places, always = self.design.places[predictors], self.design.always
        shrunk, unshrunk = places >= 0, np.isin(predictors, always)
        found = self._selectable_draws(places[shrunk])
        if shrunk.all():
            return found
        draws = np.zeros((len(self), len(predictors)))
        draws[:, shrunk] = found
        if unshrunk.any():
            terms = self.design.intercept + np.searchsorted(always, predictors[unshrunk])
            draws[:, unshrunk] = self._unshrunk_draws[:, terms]
        return draws

    def signal(self, standard: np.ndarray) -> np.ndarray:
        """(D, rows) draws of the standard, noise-free target at rows of standard predictors."""
        terms = self.design.unshrunk_columns(standard)
        weights = self.design.selectable_columns(standard) - terms @ self.design.loadings
        return self.fitted_unshrunk @ terms.T + self._combine(weights)

    def mean_signal(self, standard: np.ndarray) -> np.ndarray:
        intercept, means = self._standard_means
        return intercept + standard @ means

    @cached_property
    def strong(self) -> sparse.csc_array:
        """(D, p) booleans: the selectable predictors that are strong in each draw."""
        selectable = self.design.selectable
        if self.min_effect is None:
            draws, places = self.run.draws.owners, self.run.draws.members
        else:
            bars = (
                self.min_effect
                / self.response.unit
                * self.design.units[selectable]
                / self.design.scaling.sd[selectable]
            )
            found = [
                (block, np.nonzero(np.abs(values) > bars[block]))
                for block, values in self._selectable_blocks()
            ]
            draws = np.concatenate([rows for _, (rows, _) in found])
            places = np.concatenate([block[columns] for block, (_, columns) in found])
        return sparse.csc_array(
            (np.ones(len(draws), bool), (draws, selectable[places])), (len(self), self.size)
        )

    @cached_property
    def inclusion(self) -> np.ndarray:
        if self.min_effect is None:
            inclusion = np.zeros(self.size)
            inclusion[self.design.selectable] = self.run.inclusion
        else:
            inclusion = np.diff(self.strong.indptr) / len(self)
        inclusion[self.design.always] = 1.0
        return inclusion

    def any_strong(self, predictors: np.ndarray) -> float:
        """P(at least one of them is strong), from joint draws, and never less than one's own chance."""
        joint = len(np.unique(self.strong[:, predictors].indices)) / len(self)
        return float(max(joint, self.inclusion[predictors].max()))

    @property
    def _centred_factors(self) -> list[np.ndarray]:
        """Levels are reported against their average, which the intercept takes up."""
        factors = self.design.encoder.factors.values() if self.design.intercept else ()
        return [seen for levels in factors if len(seen := levels[self.design.scaling.tested[levels]])]

    @property
    def _intercept_row(self) -> np.ndarray:
        """Standard predictors where every number is 0 and every factor is at its average level."""
        values = np.zeros(self.size)
        for levels in self._centred_factors:
            values[levels] = 1 / len(levels)
        return np.where(
            self.design.scaling.tested, (values - self.design.scaling.centre) / self.design.units, 0.0
        )

    @cached_property
    def _standard_means(self) -> tuple[float, np.ndarray]:
        design, means = self.design, np.zeros(self.size)
        unshrunk = self.mean_unshrunk - design.loadings @ self.run.means
        means[design.selectable], means[design.always] = self.run.means, unshrunk[int(design.intercept) :]
        return (unshrunk[0] if design.intercept else 0.0), means

    @cached_property
    def _unshrunk_draws(self) -> np.ndarray:
        return self.fitted_unshrunk - self._combine(self.design.loadings)

    def _combine(self, weights: np.ndarray) -> np.ndarray:
        """Draws of weights @ β over the selectable predictors."""
        if self._cached_draws is not None:
            return self._cached_draws @ weights.T
        total = np.zeros((len(self), len(weights)))
        for block, values in self._selectable_blocks():
            total += values @ weights[:, block].T
        return total

    def _selectable_blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for block in self.run.draws.blocks(len(self.design.selectable)):
            yield block, self._selectable_draws(block)

    def _selectable_draws(self, places: np.ndarray) -> np.ndarray:
        return self.run.draws.coefficients(self.design.rotation.rows, places)

    @cached_property
    def _cached_draws(self) -> np.ndarray | None:
        size = len(self.design.selectable)
        return self._selectable_draws(np.arange(size)) if len(self) * size <= _MOST_CACHED else None
