"""Replay 10 random picks and 8 batches of 5 on each pool, beside a GP, a greedy lasso and random picks.

    python benchmarks/campaigns.py DATA CACHE       # thinslab, the lasso and random picks
    python benchmarks/campaigns_gp.py CACHE         # BoTorch, from the same starts
    python benchmarks/campaigns.py DATA CACHE       # again, for the full table

Each campaign is kept in the folder CACHE, so a run can be stopped and resumed.
"""

import argparse
import json
import time
from pathlib import Path

import campaigns_pools as pools
import numpy as np
import pandas as pd

import thinslab as ts
from thinslab.lab.backtest import Backtest, prepare_replay
from thinslab.lab.proposals import Request
from thinslab.lab.replay import METHODS, progress_of

TOP = 20


def replayed(replay, method, start, saved):
    if not saved.exists():
        began = time.process_time()
        history = replay.history(method, 0, start, TOP)
        history.assign(seconds=time.process_time() - began).to_csv(saved, index=False)
    return pd.read_csv(saved)


def by_gp(y, start, saved):
    result = json.loads(saved.read_text())
    final = progress_of(np.array(result["picks"]), y, TOP).tail(1)
    return final.assign(method="BoTorch GP", start=start, seconds=result["seconds"])


def histories(options):
    request, model = Request.of(5, "max", options.strategy, 0.0), ts.SparseRegressor()
    loaded = {name: pools.load(name, options.data, options.cache) for name in options.pools}
    replays = {name: prepare_replay(X, y, model, request, 10, 8)[0] for name, (X, y) in loaded.items()}
    for start in range(options.starts):
        for name, replay in replays.items():
            for method in options.methods:
                kind = options.strategy if method == "thinslab" else method.split()[-1]
                yield replayed(replay, method, start, options.cache / f"{name}.{kind}.{start}.csv").assign(
                    pool=name
                )
            if (saved := options.cache / f"{name}.gp.{start}.json").exists():
                yield by_gp(replay.values, start, saved).assign(pool=name)


def print_results(history):
    by_pool = {name: Backtest(rows, TOP, []).summary() for name, rows in history.groupby("pool", sort=False)}
    table = pd.concat(by_pool, names=["pool"])
    print(table.join(history.groupby(["pool", "method"])["start"].nunique().rename("starts")).round(3), "\n")
    real = table[table.index.get_level_values("pool").isin(list(pools.REAL))].groupby("method", sort=False)
    errors = real[["share_se", "gap_se"]].agg(lambda se: np.sqrt((se**2).sum()) / len(se))
    print("Mean of the real pools", real[["share", "gap"]].mean().join(errors).round(3), "", sep="\n")
    print("CPU-seconds a campaign", history.groupby("method")["seconds"].mean().round(1), "", sep="\n")
    calibration = Backtest(history[history["pool"].isin(list(pools.REAL))], TOP, []).calibration()
    print("The stopping figure on the real pools", calibration.round(3), sep="\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--starts", type=int, default=20)
    parser.add_argument("--strategy", default="balanced")
    parser.add_argument("--pools", nargs="+", default=pools.NAMES, choices=pools.NAMES)
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=list(METHODS))
    options = parser.parse_args()
    options.cache.mkdir(exist_ok=True)
    print_results(pd.concat(histories(options), ignore_index=True))


if __name__ == "__main__":
    main()
