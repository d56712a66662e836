"""`loo` beside refitting without each row, and its cost beside one fit.

python benchmarks/findings_loo.py DATA_FOLDER [--repeats 3]

Each figure is a mean over seeds; its Monte Carlo SD is that of one run.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import norm

import thinslab as ts


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def brute_force(model):
    """Each row's log density from plain draws of a refit, so that it shares no formula with `loo`."""
    design, response = model.posterior_.design, model.posterior_.response
    standard, densities = design.standard(design.scores), []
    for row in range(len(standard)):
        refit = model.fit_.refit(np.delete(np.arange(len(standard)), row))
        terms = norm.logpdf(response.standard[row], refit.signal(standard[[row]])[:, 0], refit.standard_noise)
        densities.append(logsumexp(terms) - np.log(len(terms) * response.unit))
    return np.array(densities)


def measure(X, y, repeats):
    quick, slow, flagged, costs = [], [], [], []
    for seed in range(repeats):
        model = ts.SparseRegressor(n_jobs=1, random_state=seed)
        fit_time = timed(lambda model=model: model.fit(X, y))[1]
        loo, loo_time = timed(model.loo)
        quick.append(loo.pointwise.to_numpy())
        slow.append(brute_force(model))
        flagged.append(loo.table["refitted"].sum())
        costs.append(loo_time / fit_time)
    quick, slow, costs = np.array(quick), np.array(slow), pd.Series(costs)
    return {
        "loo": quick.sum(axis=1).mean(),
        "its SD": np.sqrt(quick.var(axis=0, ddof=1).sum()),
        "refits": slow.sum(axis=1).mean(),
        "their SD": np.sqrt(slow.var(axis=0, ddof=1).sum()),
        "worst row gap": np.abs(quick.mean(axis=0) - slow.mean(axis=0)).max(),
        "rows flagged": np.mean(flagged),
        "cost in fits": costs.mean(),
        "if none flagged": costs[np.equal(flagged, 0)].mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    eye = pd.read_csv(arguments.data / "eyedata.csv")
    problems = {f"weak-sparse {seed}": ts.make_weak_sparse(random_state=seed)[:2] for seed in range(4)}
    problems["eyedata"] = eye.drop(columns="TRIM32"), eye["TRIM32"]
    ts.SparseRegressor(n_jobs=1).fit(*problems["weak-sparse 0"]).loo()  # load the sampler before timing
    results = {name: measure(X, y, arguments.repeats) for name, (X, y) in problems.items()}
    print(pd.DataFrame(results).T.round(2).to_string())


if __name__ == "__main__":
    main()
