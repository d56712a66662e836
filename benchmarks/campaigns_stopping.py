"""Is the stopping figure calibrated on campaigns simulated from the default prior?

    python benchmarks/campaigns_stopping.py

Each campaign draws its noise, spike, slab and strong effects from the default prior at unit scale, and a
margin of up to one unit. The model gets the defaults, so it has to learn the scale from its measured rows.
"""

import argparse

import numpy as np
import pandas as pd

import thinslab as ts
from thinslab.lab.backtest import Backtest

POOL, PREDICTORS, EXPECTED_ACTIVE = 100, 50, 2


def simulated(rng):
    strong = rng.random(PREDICTORS) < rng.beta(1, PREDICTORS / EXPECTED_ACTIVE)
    variances = rng.normal(0, 0.05) ** 2 + strong * 0.3 / rng.gamma(2)
    X = rng.standard_normal((POOL, PREDICTORS))
    return X, X @ rng.normal(0, np.sqrt(variances)) + rng.normal(0, np.sqrt(rng.exponential(0.5)), POOL)


def campaign(seed):
    rng = np.random.default_rng(seed)
    X, y = simulated(rng)
    options = {"rounds": 4, "starts": 1, "methods": ["thinslab"], "n_jobs": 1}
    return ts.backtest(X, y, margin=rng.random(), random_state=seed, **options).history.assign(start=seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=300)
    history = pd.concat(map(campaign, range(parser.parse_args().campaigns)), ignore_index=True)
    print(Backtest(history, 1, []).calibration().round(3))


if __name__ == "__main__":
    main()
