"""How much data is needed?"""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

import thinslab
from thinslab import fitting
from thinslab.errors import InputError
from thinslab.lab.posterior_so_far import PosteriorSoFar
from thinslab.lab.power import PowerStudy, Scenario
from thinslab.lab.stated_effects import StatedEffects
from thinslab.posterior.design import MOST_RANK
from thinslab.priors.distributions import check_count, check_number, check_share
from thinslab.tables.names import counted


def resolution(n_samples: int, noise_sd: float, n_weak: int, weak_sd: float) -> float:
    """The SD to which a strong effect can be known: √((noise_sd² + n_weak · weak_sd²) / n_samples).

    It supposes independent predictors of SD 1, and that you know which k are strong. In a small sample the
    true SD is larger by √(n / (n − k − 2)).
    """
    check_number("n_samples", n_samples)
    for name, value in (("noise_sd", noise_sd), ("n_weak", n_weak), ("weak_sd", weak_sd)):
        check_number(name, value, zero_allowed=True)
    return math.hypot(noise_sd, math.sqrt(n_weak) * weak_sd) / math.sqrt(n_samples)


def plan_sample_size(
    predictors: Any,
    effects: Any,
    noise_sd: float,
    weak_sd: float = 0,
    sizes: Iterable[int] | None = None,
    replicates: int = 200,
    random_state: Any = None,
    *,
    power: float = 0.8,
    model: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Simulate the experiment at several sample sizes, and fit each replicate.

    The result is indexed by n. `power` is the chance that every effect gets an inclusion above 0.5;
    `false_discoveries` counts the other predictors that do; `rmse` and `coverage` (of 90% intervals) are for
    new measurements. Each has its Monte Carlo error in `…_se`. `.attrs["verdict"]` is the answer in a
    sentence, and `.attrs["smallest_n"]` the smallest n that reaches `power`, or None.

    predictors: how many independent ones there are in all, or your own pool of candidates.
    effects: the strong effects, per SD of their predictors. A dict names them; otherwise they fall at random.
    noise_sd, weak_sd: the SD of the noise, and of the effect of every other predictor.
    sizes: by default, a search for the smallest that is enough.
    model: the unfitted `SparseRegressor` that you will use, if not the default.
    n_jobs: processes. None uses every core if the work is worth it. It never changes the result.
    """
    model = thinslab.SparseRegressor() if model is None else model
    scenario = StatedEffects.of(predictors, effects, noise_sd, weak_sd, model)
    return _plan(scenario, sizes, replicates, power, random_state, n_jobs)


def plan_more_samples(
    model: Any,
    pool: Any = None,
    sizes: Iterable[int] | None = None,
    replicates: int = 200,
    random_state: Any = None,
    *,
    power: float = 0.8,
    min_effect: float | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """How many more rows? As `plan_sample_size`, with each replicate's truth drawn from a fitted model.

    `sizes` and the column `more` count new rows; the index counts all rows.

    pool: the candidates that new rows will be picked from. By default they resemble the rows so far.
    min_effect: the smallest effect that must be found, per predictor SD; by default 0.1 of the target's SD.
    """
    if not hasattr(model, "_settings"):
        raise InputError(f"model must be a fitted model, such as thinslab.load(path) gives, not {model!r}.")
    rows = None if pool is None else model._encode(pool).matrix
    scenario = PosteriorSoFar.of(model.fit_, rows, min_effect)
    plan = _plan(scenario, sizes, replicates, power, random_state, n_jobs)
    plan.insert(0, "more", plan.index - scenario.measured)
    return plan


def _plan(
    scenario: Scenario, sizes: Any, replicates: int, power: float, random_state: Any, n_jobs: int | None
) -> pd.DataFrame:
    check_count("replicates", replicates, least=2)
    check_share("power", power)
    if scenario.source.most < max(scenario.fewest, 1):
        raise InputError(f"The pool has only {counted(int(scenario.source.most), 'row')}. Add candidates.")
    study = PowerStudy(scenario, replicates, int(fitting.generator(random_state).integers(2**63)), n_jobs)
    if sizes is None:
        study.search(power)
    else:
        study.simulate(_checked_sizes(sizes, scenario), replicates)
    plan = study.table()
    enough = plan.index[plan["power"] >= power]
    smallest = int(enough[0]) if len(enough) else None
    verdict = _verdict(plan, smallest, power, scenario.measured)
    plan.attrs = {"wanted_power": power, "smallest_n": smallest, "verdict": verdict}
    return plan


def _checked_sizes(sizes: Any, scenario: Scenario) -> list[int]:
    if not (sizes := list(sizes) if isinstance(sizes, Iterable) else [sizes]):
        raise InputError("sizes is empty. Give at least one, or leave it out.")
    for size in sizes:
        check_count("Each of sizes", size, least=scenario.fewest)
    if max(sizes) > scenario.source.most:
        raise InputError(
            f"sizes reaches {max(sizes):,}, but the pool has only {scenario.source.most:,} rows."
        )
    if min(scenario.measured + max(sizes), scenario.size) > MOST_RANK:
        raise InputError(f"With this many predictors, a fit takes at most {MOST_RANK:,} rows. Lower sizes.")
    return sorted(set(map(int, sizes)))


def _verdict(plan: pd.DataFrame, smallest: int | None, power: float, measured: int) -> str:
    goal = f"at least {power:.0%} power to find every effect"
    n = plan["power"].idxmax() if smallest is None else smallest
    estimate = f"{plan.at[n, 'power']:.2f} ± {plan.at[n, 'power_se']:.2f}"
    if smallest is None:
        return f"No size up to n = {plan.index[-1]:,} gave {goal} (at best {estimate}, at n = {n:,})."
    if smallest == measured:
        return f"The {measured:,} rows so far already give {goal} (estimated {estimate})."
    more = f", which is {counted(smallest - measured, 'more row')}" if measured else ""
    return f"The smallest size tried that gives {goal} is n = {smallest:,}{more} (estimated {estimate})."
