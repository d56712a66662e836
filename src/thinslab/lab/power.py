"""Estimating power at chosen sample sizes, and searching for the smallest size that has enough."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from thinslab.engine.threads import single_threaded_blas
from thinslab.errors import InputError
from thinslab.lab.parallel import run_tasks, sweep_work
from thinslab.lab.posterior_so_far import PosteriorSoFar
from thinslab.lab.stated_effects import StatedEffects
from thinslab.lab.trials import Outcome

Scenario = StatedEffects | PosteriorSoFar

_BATCH = 5  # replicates in a task
_SCOUTS = 20  # replicates that find the right order of size
_SWEEPS = 300  # about, in a replicate
_STEPS = 8  # about, in a search
_CLOSE = 0.05  # the search ends when its two sizes differ by this share
_MOST_ROWS, _MOST_CELLS = 1024, 4_000_000


@dataclass
class PowerStudy:
    """Sizes count new rows. A replicate keeps its truth and first rows at every size, for smooth curves."""

    scenario: Scenario
    replicates: int
    seed: int
    n_jobs: int | None
    outcomes: dict[tuple[int, int], Outcome] = field(default_factory=dict)  # by size and replicate

    def simulate(self, sizes: list[int], replicates: int, steps: int = 1) -> None:
        """`steps` is about how many such calls will share the cost of starting processes."""
        batches = [range(start, min(start + _BATCH, replicates)) for start in range(0, replicates, _BATCH)]
        todo = [
            (size, batch) for size in sizes for batch in batches if (size, batch[-1]) not in self.outcomes
        ]
        work = sum(
            len(batch) * sweep_work((self.scenario.measured + size) * self.scenario.size)
            for size, batch in todo
        )
        tasks = [(self.scenario, self.seed, size, batch) for size, batch in todo]
        title = f"Simulating n = {', '.join(str(self.scenario.measured + size) for size in sizes)}"
        for done in run_tasks(_replicates, tasks, title, self.n_jobs, steps * _SWEEPS * work):
            self.outcomes |= done

    def power(self, size: int, replicates: int) -> float:
        self.simulate([size], replicates, _STEPS)
        return float(np.mean([self.outcomes[size, replicate].power for replicate in range(replicates)]))

    def search(self, wanted: float) -> None:
        """Double until the power is reached, then bisect."""
        scenario, fewest = self.scenario, self.scenario.fewest
        most = int(min(scenario.source.most, _MOST_ROWS, max(_MOST_CELLS // scenario.size, 128)))
        high = min(max(8, fewest, scenario.measured // 4), most)
        for replicates in (min(_SCOUTS, self.replicates), self.replicates):
            while self.power(high, replicates) < wanted and high < most:
                high = min(2 * high, most)
        if scenario.measured and self.power(0, self.replicates) >= wanted:
            return
        low = max(high // 2, fewest)
        while self.power(low, self.replicates) >= wanted and low > fewest:
            low, high = max(low // 2, fewest), low
        reached = self.power(high, self.replicates) >= wanted
        while reached and high - low > max(1, _CLOSE * (scenario.measured + high)):
            middle = (low + high) // 2
            low, high = (low, middle) if self.power(middle, self.replicates) >= wanted else (middle, high)

    def table(self) -> pd.DataFrame:
        """Each measure's mean and Monte Carlo standard error, by the total number of rows."""
        sizes = sorted(size for size, replicate in self.outcomes if replicate == self.replicates - 1)
        values = np.array([[self.outcomes[size, each] for each in range(self.replicates)] for size in sizes])
        columns: dict[str, pd.Series] = {}
        for name, column in zip(Outcome._fields, np.moveaxis(values, 2, 0), strict=True):
            sample = pd.DataFrame(column)  # its means pass over the replicates that could not be fitted
            columns |= {name: sample.mean(axis=1), f"{name}_se": sample.sem(axis=1)}
        # A run of successes is no proof of certainty, so count two more of each kind (Agresti and Coull).
        padded = (self.replicates * columns["power"] + 2) / (self.replicates + 4)
        columns["power_se"] = np.sqrt(padded * (1 - padded) / (self.replicates + 4))
        return pd.DataFrame(columns).set_axis(pd.Index(np.add(sizes, self.scenario.measured), name="n"))


def _replicates(scenario: Scenario, seed: int, size: int, batch: range) -> dict[tuple[int, int], Outcome]:
    with single_threaded_blas():
        return {
            (size, each): _replicate(scenario, size, np.random.default_rng([seed, each])) for each in batch
        }


def _replicate(scenario: Scenario, size: int, rng: np.random.Generator) -> Outcome:
    settings = replace(scenario.settings, random_state=int(rng.integers(2**63)))
    try:
        trial = scenario.trial(size, rng)
    except InputError:  # a few rows of a pool can be all alike, and then they reveal nothing
        return Outcome(0.0, 0.0, np.nan, np.nan)
    return trial.outcome(settings)
