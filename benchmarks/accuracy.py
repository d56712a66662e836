"""Test error and coverage from a few training rows, beside scikit-learn's linear models.

python benchmarks/accuracy.py DATA_FOLDER [--splits 10]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import BayesianRidge, LassoCV, RidgeCV

import thinslab as ts

# File, target, training rows, and whether to use the SMILES alone.
DATA_SETS = [
    ("esol.csv", "logS", 30, True),
    ("freesolv.csv", "dG_hyd_kcal_mol", 30, True),
    ("photoswitch.csv", "E_pi_pistar_nm", 30, True),
    ("riboflavin.csv.gz", "log_riboflavin", 50, False),
    ("eyedata.csv", "TRIM32", 40, False),
    ("cookie.csv.gz", "fat", 30, False),
]
PEERS = {
    "LassoCV": lambda: LassoCV(cv=5),
    "RidgeCV": lambda: RidgeCV(alphas=np.logspace(-4, 5, 46)),
    "BayesianRidge": BayesianRidge,
}
LEVEL = 0.9


def prepared(model, X):
    """The predictors exactly as the model saw them: filled, standardised, and damped far from the data."""
    design = model.posterior_.design
    return design.scaling.scores(model.encoder_.transform(X).matrix)[0][:, design.selectable]


def scores(X, y, train, test, seed):
    """Each method's RMSE in SDs of the target, and the coverage of the two that give intervals."""
    model = ts.SparseRegressor(random_state=seed).fit(X.iloc[train], y[train])
    table = model.predict_table(X.iloc[test], LEVEL)
    predictions = {"thinslab": table["mean"].to_numpy()}
    Z, Z_test = prepared(model, X.iloc[train]), prepared(model, X.iloc[test])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        peers = {name: make().fit(Z, y[train]) for name, make in PEERS.items()}
    predictions |= {name: peer.predict(Z_test) for name, peer in peers.items()}
    mean, sd = peers["BayesianRidge"].predict(Z_test, return_std=True)
    return {
        name: np.sqrt(np.mean((y[test] - guess) ** 2)) / y.std() for name, guess in predictions.items()
    } | {
        "coverage": np.mean((table["lower"] <= y[test]) & (y[test] <= table["upper"])),
        "peer coverage": np.mean(np.abs(y[test] - mean) <= norm.ppf((1 + LEVEL) / 2) * sd),
    }


def splits_of(path, target, n_train, smiles_only, splits):
    X = ts.read_table(path, target=target)
    y = X.pop(target).to_numpy()
    X = X[["smiles"]] if smiles_only else X
    orders = (np.random.default_rng(seed).permutation(len(y)) for seed in range(splits))
    return pd.DataFrame(
        scores(X, y, order[:n_train], order[n_train:], seed) for seed, order in enumerate(orders)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    arguments = parser.parse_args()
    methods = ["thinslab", *PEERS]
    headings = ["data (training rows)", *methods, "thinslab − best peer", "coverage", "BayesianRidge's"]
    print(f"| {' | '.join(headings)} |\n" + "|---" * len(headings) + "|")
    means = []
    for file, target, n_train, smiles_only in DATA_SETS:
        results = splits_of(arguments.folder / file, target, n_train, smiles_only, arguments.splits)
        means.append(mean := results.mean())
        gap = results["thinslab"] - results[mean[list(PEERS)].idxmin()]
        cells = [f"{file.split('.')[0]} ({n_train})", *(f"{mean[name]:.3f}" for name in methods)]
        cells += [
            f"{gap.mean():+.3f} ± {gap.sem():.3f}",
            f"{mean['coverage']:.1%}",
            f"{mean['peer coverage']:.1%}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    overall = pd.DataFrame(means).mean()
    print(f"| mean | {' | '.join(f'{overall[name]:.3f}' for name in methods)} | | | |")


if __name__ == "__main__":
    main()
