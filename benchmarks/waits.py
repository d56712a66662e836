"""Wall time wherever a user waits. Run it on an otherwise idle machine.

python benchmarks/waits.py DATA_FOLDER [fits scaling start-up functions commands]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV

import thinslab as ts

IMPORTS = ["-c", "import sklearn.linear_model, numba, pandas"]


def seconds(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def python(*arguments, repeats=1, **environment):
    command = [sys.executable, *map(str, arguments)]
    return seconds(
        lambda: subprocess.run(command, check=True, capture_output=True, env=os.environ | environment),
        repeats,
    )


def simulated(rows, predictors):
    """Correlated predictors, four effects, and a tenth of the variance as noise."""
    X, y, _ = ts.make_weak_sparse(
        rows, predictors - 4, (1, -1, 0.7, 0.5), 0.2 / predictors**0.5, 0.5, 0.3, 31
    )
    return pd.DataFrame(X.round(4)).add_prefix("x").rename_axis("id"), pd.Series(y.round(4), name="y")


def fits(data):
    table = pd.read_csv(data / "riboflavin.csv.gz", index_col="id").to_numpy()
    problems = {
        "riboflavin": (table[:, 1:], table[:, 0]),
        "200 × 20,000": ts.make_weak_sparse(200, 19_998, random_state=1)[:2],
    }
    ts.SparseRegressor().fit(*ts.make_weak_sparse()[:2])
    for name, problem in problems.items():
        models = [
            ts.SparseRegressor(n_jobs=n_jobs, random_state=seed) for n_jobs in (2, 1) for seed in range(3)
        ]
        two, one = np.reshape(
            [seconds(lambda model=model, given=problem: model.fit(*given)) for model in models], (2, 3)
        ).mean(axis=1)
        with warnings.catch_warnings(action="ignore"):
            lasso = seconds(lambda given=problem: LassoCV(cv=5).fit(*given), 3)
        converged = all(model.diagnostics_.converged for model in models)
        print(
            f"{name}: {two:.2f} s on two cores = {two / lasso:.2f} × LassoCV ({lasso:.2f} s); "
            f"one core {one / two:.2f} × that; converged {converged}",
            flush=True,
        )


def scaling(data):
    """Run this part alone: it reports the peak memory of the process so far."""
    ts.SparseRegressor().fit(*ts.make_weak_sparse()[:2])
    for predictors in (10_000, 25_000, 50_000, 100_000):
        X, y, _ = ts.make_weak_sparse(200, predictors - 2, random_state=1)
        model = ts.SparseRegressor(random_state=0)
        spent = seconds(lambda model=model, X=X, y=y: model.fit(X, y))
        summarising, diagnostics = seconds(model.summary), model.diagnostics_
        print(
            f"200 × {predictors:,}: {spent:.1f} s, {1000 * spent / 4 / (diagnostics.sweeps + 100):.2f} ms a sweep, "
            f"converged {diagnostics.converged}, summary {summarising:.1f} s, "
            f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB",
            flush=True,
        )


def start_up(data):
    X, y, _ = ts.make_weak_sparse(random_state=1)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("small.csv", index=False)
    fit = "-m", "thinslab", "fit", "small.csv", "--target", "y"
    first = python(*fit, NUMBA_CACHE_DIR=str(Path("cache").resolve()))
    python(*fit)
    imports, fitting, helping = (
        python(*each, repeats=7) for each in (IMPORTS, fit, ("-m", "thinslab", "--help"))
    )
    print(
        f"imports {imports:.2f} s; fit {fitting:.2f} s = {fitting / imports:.2f} ×; "
        f"--help {helping:.2f} s = {helping / imports:.2f} ×; first run ever {first:.1f} s"
    )


SIZES = {"small": (24, 150), "large": (90, 6000)}


def calls(rows, predictors):
    everything, readings = simulated(rows + 500, predictors)
    X, y, pool = everything[:rows], readings[:rows], everything[rows:]
    X.assign(y=y).to_csv("table.csv")
    model, seeded = ts.SparseRegressor(random_state=0), {"random_state": 0}
    return {
        "read_table": lambda: ts.read_table("table.csv"),
        "fit": lambda: model.fit(X, y),
        "fit, horseshoe": lambda: ts.SparseRegressor(ts.RegularizedHorseshoe(), **seeded).fit(X, y),
        "fit, noise_df=4": lambda: ts.SparseRegressor(noise_df=4, **seeded).fit(X, y),
        "fit, classifier": lambda: ts.SparseClassifier(**seeded).fit(X, y > 0),
        "summary": model.summary,
        "predict_interval": lambda: model.predict_interval(pool),
        "credible_sets, select": lambda: (model.credible_sets(), model.select()),
        "loo": model.loo,
        "sensitivity": model.sensitivity,
        "propose": lambda: model.propose(pool),
        "report": lambda: model.report("report.html"),
        "to_arviz": model.to_arviz,
        "save, load": lambda: (model.save("model"), ts.load("model")),
        "elicit, prior_predictive": lambda: ts.prior_predictive(
            ts.elicit(n_predictors=predictors, expected_active=4, effect_size=1)
        ),
        "baselines.lasso_bootstrap": lambda: ts.baselines.lasso_bootstrap(X, y, **seeded),
        "fit_many, 4 targets": lambda: ts.fit_many(
            X, pd.DataFrame({k: y + k * X["x6"] for k in range(4)}), **seeded
        ),
    }


def commands_on(rows, predictors):
    X, y = simulated(rows + 100, predictors)
    X.assign(y=y).to_csv("full.csv")
    X.assign(y=y[:rows]).to_csv("sheet.csv")
    lines = {
        "fit": "sheet.csv --target y --out model",
        "predict": "model sheet.csv",
        "propose": "sheet.csv --target y",
        "report": "model --out report.html",
        "compare": "sheet.csv --target y --folds 3",
        "backtest": "full.csv --target y --starts 2 --rounds 4",
        "plan": "--from model --replicates 50",
    }
    return {name: partial(python, "-m", "thinslab", name, *line.split()) for name, line in lines.items()}


def tabulate(named_calls):
    columns = {
        size: {name: seconds(call) for name, call in named_calls(*shape).items()}
        for size, shape in SIZES.items()
    }
    print(pd.DataFrame(columns).round(2).to_string(), flush=True)


def functions(data):
    for call in calls(12, 8).values():  # imports and compiled code are timed with the commands
        call()
    tabulate(calls)


if __name__ == "__main__":
    parts = {
        "scaling": scaling,
        "fits": fits,
        "start-up": start_up,
        "functions": functions,
        "commands": lambda data: tabulate(commands_on),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in options.parts:
            parts[part](options.data)
