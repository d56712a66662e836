"""The planner against independent default fits on the weak-sparse problem: python benchmarks/planning.py"""

import time

import numpy as np
import pandas as pd

import thinslab as ts

SIZES, COMPARED, REPLICATES, TEST_ROWS = (8, 10, 12, 16, 20), (10, 12), 200, 40


def full_fit(n, seed):
    X, y, _ = ts.make_weak_sparse(n + TEST_ROWS, random_state=seed)
    start = time.process_time()
    model = ts.SparseRegressor(n_jobs=1, random_state=seed).fit(X[:n], y[:n])
    seconds, new, y_new = time.process_time() - start, model.predict_table(X[n:]), y[n:]
    return {
        "power": np.all(model.inclusion_[:2] > 0.5),
        "rmse": np.sqrt(np.mean((new["mean"] - y_new) ** 2)),
        "coverage": np.mean((new.lower < y_new) & (y_new < new.upper)),
        "seconds": seconds,
    }


def main():
    fits = {n: pd.DataFrame([full_fit(n, seed) for seed in range(REPLICATES)], dtype=float) for n in COMPARED}
    start = time.process_time()
    plan = ts.plan_sample_size(202, (0.9, 2.1), 0.05, 0.01, SIZES, REPLICATES, random_state=0, n_jobs=1)
    seconds, one_fit = (
        time.process_time() - start,
        np.mean([full_fit(20, seed)["seconds"] for seed in range(50)]),
    )
    names = ("power", "rmse", "coverage")
    print(f"| n | {' | '.join(f'{name}: plan | full fits' for name in names)} |\n{'|---' * 7}|")
    for n, full in fits.items():
        pairs = [(plan.at[n, c], plan.at[n, f"{c}_se"], full[c].mean(), full[c].sem()) for c in names]
        print(f"| {n} | {' | '.join('{:.2f} ± {:.2f} | {:.2f} ± {:.2f}'.format(*pair) for pair in pairs)} |")
    print(f"\nThe plan took {seconds:.1f} CPU seconds: {seconds / one_fit:.0f} default fits at n = 20.")


if __name__ == "__main__":
    main()
