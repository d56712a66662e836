"""What each candidate would add to a batch. A strategy scores candidates, given the rows already taken."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from thinslab.errors import InputError
from thinslab.lab.outlook import Outlook
from thinslab.posterior.prediction import Forecast
from thinslab.tables.names import listed

_EXPLORING_EVERY = 5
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
Strategy = Callable[
    [Outlook, range], Gains
]  # the range holds the batch's slots, which follow the pending rows


def best(outlook: Outlook, slots: range) -> Gains:
    """Expected improvement: E max(0, reading − the best of the readings measured or taken)."""
    record = outlook.merit(outlook.posterior.response.standard).max()

    def gains(candidates: Prospects, taken: Prospects) -> np.ndarray:
        bar = np.full((len(taken.signal), 1), record)
        for slot in range(len(taken)):
            bar = np.maximum(bar, outlook.merit(taken.signal[:, [slot]] + outlook.noise(slot)))
        merit = outlook.merit(candidates.signal + outlook.noise(len(taken)))
        return np.maximum(merit - bar, 0.0).mean(axis=0)

    return gains


def many(outlook: Outlook, slots: range) -> Gains:
    """The posterior mean."""
    return lambda candidates, taken: outlook.merit(candidates.signal).mean(axis=0)


def balanced(outlook: Outlook, slots: range) -> Gains:
    """`many`, but one experiment in five goes to `best`, at the end of its batch.

    The count runs over the whole campaign, so batches of fewer than five explore in their turn.
    """
    done = len(outlook.posterior.response.values)
    explorers = sum((done + slot + 1) % _EXPLORING_EVERY == 0 for slot in slots)
    safe, bold = many(outlook, slots), best(outlook, slots)
    return lambda candidates, taken: (bold if len(taken) >= slots.stop - explorers else safe)(
        candidates, taken
    )


def thompson(outlook: Outlook, slots: range) -> Gains:
    """Each place in the batch goes to the best candidate under one draw from the posterior."""
    draws = np.random.default_rng(0).permutation(len(outlook.posterior))
    return lambda candidates, taken: outlook.merit(candidates.signal[draws[len(taken) % len(draws)]])


def learn(outlook: Outlook, slots: range) -> Gains:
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
