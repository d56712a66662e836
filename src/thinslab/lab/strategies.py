"""What each candidate would add to a batch. A strategy scores candidates, given the rows already taken."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from thinslab.errors import InputError
from thinslab.lab.outlook import Outlook
from thinslab.posterior.prediction import Forecast
from thinslab.tables.names import listed

_WATCHED = 50  # predictors whose effects `learn` tries to settle


@dataclass(frozen=True, eq=False)
class Prospects:
    """Noise-free draws at some rows, as (draws, rows)."""

    signal: np.ndarray
    tested: np.ndarray  # the signal without the effects on which there are no data

    @classmethod
    def of(cls, forecast: Forecast) -> "Prospects":
        return cls(forecast.joint_signal(), forecast.tested_signal)

    def __len__(self) -> int:
        return self.signal.shape[1]

    def at(self, rows: list[int]) -> "Prospects":
        return Prospects(self.signal[:, rows], self.tested[:, rows])


Gains = Callable[[Prospects, Prospects], np.ndarray]  # (candidates, taken) → a score for each candidate
Strategy = Callable[[Outlook], Gains]


def _improving(outlook: Outlook, place: int) -> Gains:
    """The expected rise in the sum of the best `place` readings, if the rows taken are measured too."""
    response = outlook.posterior.response
    measured = np.sort(outlook.merit(response.standard))[-place:]

    def gains(candidates: Prospects, taken: Prospects) -> np.ndarray:
        awaited = [outlook.merit(taken.signal[:, [slot]] + outlook.noise(slot)) for slot in range(len(taken))]
        readings = np.hstack([np.tile(measured, (len(taken.signal), 1)), *awaited])
        bar = np.sort(readings)[:, [-len(measured)]]
        merit = outlook.merit(candidates.signal + outlook.noise(len(taken)))
        return np.maximum(merit - bar, 0.0).mean(axis=0)

    return gains


def best(outlook: Outlook) -> Gains:
    return _improving(outlook, 1)


def many(outlook: Outlook) -> Gains:
    return lambda candidates, taken: outlook.merit(candidates.signal).mean(axis=0)


def balanced(outlook: Outlook) -> Gains:
    exploring, exploiting = best(outlook), many(outlook)
    return lambda candidates, taken: (exploring if len(taken) % 5 == 4 else exploiting)(candidates, taken)


def thompson(outlook: Outlook) -> Gains:
    """Each place in the batch goes to the best candidate under one draw from the posterior."""
    draws = np.random.default_rng(0).permutation(len(outlook.posterior))
    return lambda candidates, taken: outlook.merit(candidates.signal[draws[len(taken) % len(draws)]])


def learn(outlook: Outlook) -> Gains:
    """What a reading tells about the likeliest effects and the untested ones, in a normal approximation:

    ½ log Var(reading | taken) − ½ log Var(reading | taken, those effects)
    """
    posterior = outlook.posterior
    watched = np.argsort(-posterior.inclusion, kind="stable")[: min(_WATCHED, 1 + len(posterior) // 10)]
    known = np.column_stack([np.ones(len(posterior)), posterior.standard_coef(watched)])
    inverse, noise = np.linalg.pinv(known), float(np.mean(posterior.standard_noise**2))

    def unexplained(rows: Prospects) -> np.ndarray:
        return rows.tested - known @ (inverse @ rows.tested)

    def gains(candidates: Prospects, taken: Prospects) -> np.ndarray:
        before = _variance_given(candidates.signal, taken.signal, noise)
        return 0.5 * np.log(before / _variance_given(unexplained(candidates), unexplained(taken), noise))

    return gains


def _variance_given(signal: np.ndarray, others: np.ndarray, noise: float) -> np.ndarray:
    """Of a reading of each column of `signal`, given readings of the `others`."""
    others = others - others.mean(axis=0)
    among = others.T @ others / len(signal) + noise * np.eye(others.shape[1])
    between = others.T @ signal / len(signal)
    explained = np.sum(between * np.linalg.solve(among, between), axis=0)
    return np.maximum(signal.var(axis=0) - explained, 0.0) + noise


STRATEGIES: dict[str, Strategy] = {
    strategy.__name__: strategy for strategy in (balanced, best, many, thompson, learn)
}


def strategy_named(name: str | None) -> Strategy:
    if name is not None and (not isinstance(name, str) or name not in STRATEGIES):
        raise InputError(f"strategy must be one of {listed(STRATEGIES)}, not {name!r}.")
    return STRATEGIES[name or "balanced"]
