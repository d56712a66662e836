"""How often credible sets and `select` are right, with simulated effects on real correlated predictors.

python benchmarks/findings_sets.py DATA_FOLDER [--data-sets 200] [--cache FOLDER] [--jobs 1]

Each data set has three effects of equal size and random sign with R² = 0.8; half as many more are pure noise.
"""

import argparse
import itertools
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import thinslab as ts
from thinslab.posterior.grouping import Evidence
from thinslab.posterior.selection import discoveries
from thinslab.tables.encoder import fit_encoder


def real_predictors(folder):
    genes = pd.read_csv(folder / "riboflavin.csv.gz").drop(columns=["id", "log_riboflavin"])
    molecules = pd.read_csv(folder / "esol.csv")[["smiles"]]
    return {"riboflavin": genes.to_numpy(), "esol": fit_encoder(molecules)[1].matrix}


def simulate(pool, rows, effects, seed):
    rng = np.random.default_rng([seed, rows, effects])
    X = pool[rng.choice(len(pool), rows, replace=False)]
    X = X[:, np.ptp(X, axis=0) > 1e-9 * np.abs(X).max(axis=0)]
    true = rng.choice(X.shape[1], effects, replace=False)
    signal = ((X[:, true] - X[:, true].mean(axis=0)) / X[:, true].std(axis=0)) @ rng.choice([-1, 1], effects)
    return X, signal + (signal.std() / 2 if effects else 1) * rng.standard_normal(rows), true


def draws(X, y, seed, cached):
    """What the rules read of a default fit, kept so that another rule can be tried without refitting."""
    if cached and cached.exists():
        return pickle.loads(cached.read_bytes())
    with warnings.catch_warnings(action="ignore"):
        posterior = ts.SparseRegressor(n_jobs=1, random_state=seed).fit(X, y).posterior_
    kept = {"strong": posterior.strong, "inclusion": posterior.inclusion}
    if cached:
        cached.write_bytes(pickle.dumps(kept))
    return kept


def judge(name, pool, rows, effects, seed, cache):
    X, y, true = simulate(pool, rows, effects, seed)
    fit = draws(X, y, seed, cache and cache / f"{name}-{rows}-{effects}-{seed}.pkl")
    sets, misses = Evidence(fit["strong"], fit["inclusion"], X / X.std(axis=0)).groups(0.95, 0.5)
    right = np.isin(discoveries(fit["inclusion"], 0.1), true)
    leads = [group for group in misses if group.probability > 0.5]
    return {
        "predictors": name,
        "n": rows,
        "effects": effects,
        "sets": len(sets),
        "true sets": sum(np.isin(group.members, true).any() for group in sets),
        "false share": np.sum(~right) / max(len(right), 1),
        "selected": right.sum(),
        "in sets": np.isin(true, [at for group in sets for at in group.members]).sum(),
        "in sets or misses": np.isin(true, [at for group in sets + leads for at in group.members]).sum(),
        "anything": bool(sets or len(right)),
    }


def figures(runs):
    signal, noise = runs[runs["effects"] > 0], runs[runs["effects"] == 0]
    found = {name: signal[name].mean() / 3 for name in ("selected", "in sets", "in sets or misses")}
    counts = {"sets": signal["sets"].sum(), "true sets": signal["true sets"].sum()}
    return pd.Series(
        counts | {"FDR": signal["false share"].mean()} | found | {"noise reports": noise["anything"].mean()}
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--data-sets", type=int, default=200)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)
    pools = real_predictors(arguments.data)
    cases = itertools.product(range(arguments.data_sets), pools, (20, 40, 70), (3, 0))
    runs = pd.DataFrame(
        Parallel(arguments.jobs)(
            delayed(judge)(name, pools[name], rows, effects, seed, arguments.cache)
            for seed, name, rows, effects in cases
            if effects or seed % 2 == 0
        )
    )
    print(runs.groupby(["predictors", "n"]).apply(figures).round(3).to_string())
    print(runs.groupby("n").apply(figures).round(3).to_string())


if __name__ == "__main__":
    main()
