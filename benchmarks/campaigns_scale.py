"""CPU time and added memory for a batch of 10, as the pool of 200 predictors grows.

python benchmarks/campaigns_scale.py
"""

import time
import tracemalloc

import numpy as np

import thinslab as ts


def main():
    X, y, _ = ts.make_weak_sparse(20, n_weak=198, random_state=0)
    model = ts.SparseRegressor(random_state=0, n_jobs=1).fit(X, y)
    pool = np.random.default_rng(1).standard_normal((100_000, 200))
    model.propose(pool[:10])
    for size in (1_000, 10_000, 50_000, 100_000):
        tracemalloc.start()
        began = time.process_time()
        model.propose(pool[:size], n=10)
        seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{size:>8,} candidates: {seconds:5.2f} CPU-seconds, {peak / 1e6:4.0f} MB added at the peak")


if __name__ == "__main__":
    main()
