"""Whether the defaults find known effects, and with what error and coverage.

python benchmarks/recovery.py [weak-sparse modes outliers] [--classes DATA_FOLDER]
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import thinslab as ts

FIRST_SEED = 5000


def score(n, seed, outlier=0.0, **settings):
    X, y, _ = ts.make_weak_sparse(n + 500, random_state=seed)
    y[0] += outlier * y[:n].std() * (-1) ** seed
    start = time.process_time()
    model = ts.SparseRegressor(random_state=seed, n_jobs=1, **settings).fit(X[:n], y[:n])
    seconds, predicted = time.process_time() - start, model.predict_table(X[n:])
    return {
        "both found": model.inclusion_[:2].min() > 0.5,
        "false": np.sum(model.inclusion_[2:] > 0.5),
        "RMSE": np.sqrt(np.mean((predicted["mean"] - y[n:]) ** 2)),
        "coverage": np.mean((predicted["lower"] < y[n:]) & (y[n:] < predicted["upper"])),
        "converged": model.diagnostics_.converged,
        "any row flagged": bool(model.outliers_),
        "row 0 flagged": 0 in model.outliers_,
        "CPU s": seconds,
    }


def show(cases):
    score(20, 0, draws=10, noise_df=4), score(20, 0, draws=10)
    seeds = range(FIRST_SEED, FIRST_SEED + 100)
    means = {
        name: pd.DataFrame([score(seed=seed, **case) for seed in seeds]).mean()
        for name, case in cases.items()
    }
    print(pd.DataFrame(means).T.round(3).to_string(), flush=True)


def weak_sparse():
    show({"n = 20": {"n": 20}, "n = 12": {"n": 12}})


def outliers():
    robust = {"n": 20, "noise_df": 4}
    show(
        {
            "clean, t": robust,
            "5-SD outlier, t": robust | {"outlier": 5},
            "5-SD outlier": {"n": 20, "outlier": 5},
        }
    )


def five_effects(seed):
    return *ts.make_weak_sparse(20, 195, [1] * 5, weak_sd=0, random_state=seed)[:2], 5


def opposite_pair(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((40, 200))
    X[:, 1] = 0.99 * X[:, 0] + np.sqrt(1 - 0.99**2) * X[:, 1]
    return X, 0.5 * (X[:, 0] - X[:, 1]) / np.sqrt(0.02) + 0.05 * rng.standard_normal(40), 2


def modes():
    for problem in (five_effects, opposite_pair):
        for prior in (ts.SpikeSlab(), ts.RegularizedHorseshoe()):
            found = converged = 0
            for seed in range(FIRST_SEED, FIRST_SEED + 20):
                X, y, count = problem(seed)
                model = ts.SparseRegressor(prior, random_state=seed).fit(X, y)
                found += model.inclusion_[:count].min() > 0.5
                converged += model.diagnostics_.converged
            print(
                f"{problem.__name__}, {type(prior).__name__}: of 20, found {found}, converged {converged}",
                flush=True,
            )


def classes(folder):
    """Five-fold log loss beside cross-validated L1 logistic regression."""
    for name, target in {"colon": "is_tumour", "ovarian": "y", "prostate": "y"}.items():
        X = pd.read_csv(folder / f"{name}.csv.gz").drop(columns="id", errors="ignore")
        y, X = X.pop(target).to_numpy(), X.to_numpy()
        start = time.process_time()
        whole = ts.SparseClassifier(random_state=0).fit(X, y).diagnostics_
        print(
            f"{name}: converged {whole.converged}, {whole}, CPU {time.process_time() - start:.0f} s",
            flush=True,
        )
        models = {"thinslab": ts.SparseClassifier(random_state=0)}
        for scoring in ("accuracy", "neg_log_loss"):
            lasso = LogisticRegressionCV(l1_ratios=[1], solver="liblinear", scoring=scoring, random_state=0)
            models[f"L1, tuned for {scoring}"] = make_pipeline(StandardScaler(), lasso)
        for label, model in models.items():
            chances = np.empty(len(y))
            for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
                with warnings.catch_warnings(action="ignore", category=FutureWarning):
                    chances[test] = model.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
            print(f"  {label}: log loss {log_loss(y, chances):.3f}", flush=True)


if __name__ == "__main__":
    parts = {"weak-sparse": weak_sparse, "modes": modes, "outliers": outliers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--classes", type=Path, metavar="DATA_FOLDER")
    options = parser.parse_args()
    for part in options.parts or ([] if options.classes else parts):
        parts[part]()
    if options.classes:
        classes(options.classes)
