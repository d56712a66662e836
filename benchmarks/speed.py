"""thinslab beside its peers, on the same posteriors, in one run.

    python benchmarks/speed.py DATA_FOLDER [nuts johndrow-small johndrow-large millipede]

The peers are installed into an environment of their own, from the dependency group `peers`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import johndrow
import numpy as np
import pandas as pd
from efficiency import Result, thinslab_result, timed
from threadpoolctl import threadpool_limits

import thinslab as ts
from thinslab.engine.rotation import rotate

ROOT = Path(__file__).parents[1]
NUTS_PRIORS = {
    "spike and slab": ts.SpikeSlab(inclusion=ts.Uniform(0, 0.07), spike_sd=0.06, slab_sd=3),
    "horseshoe": ts.Horseshoe(ts.HalfCauchy(0.01)),
    "regularized horseshoe": ts.RegularizedHorseshoe(ts.HalfCauchy(0.01), slab_scale=2, slab_df=4),
    "Laplace": ts.Laplace(ts.Uniform(0.005, 0.1)),
}


def run_peer(options, script, **inputs):
    python = options.peers / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (options.peers / "ready").exists():
        venv.create(options.peers, with_pip=True, upgrade_deps=True)
        subprocess.run([python, "-m", "pip", "install", "--group", "peers"], cwd=ROOT, check=True)
        # It pins a polyagamma that does not build, but runs with the current one.
        subprocess.run([python, "-m", "pip", "install", "--no-deps", "millipede-regression"], check=True)
        (options.peers / "ready").touch()
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder) / "exchange.npz"
        np.savez(exchange, **inputs)
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([python, ROOT / "benchmarks" / "peers" / script, exchange], env=one_thread, check=True)
        with np.load(exchange) as outputs:
            return {name: value[()] for name, value in outputs.items()}


def against_nuts(options):
    X, y, _ = ts.make_weak_sparse(random_state=2027)
    for name, prior in NUTS_PRIORS.items():
        model = ts.SparseRegressor(
            prior,
            noise_sd=ts.ScaledChi(0.15, 19),
            fit_intercept=False,
            standardize=False,
            draws=4000,
            random_state=0,
        )
        ours = thinslab_result(model, X, y)
        print(f"weak-sparse, {name}\n{ours.line(ours)}", flush=True)
        for sampler in ("pymc", "nutpie"):
            print(nuts_result(options, sampler, X=X, y=y, prior=name).line(ours), flush=True)


def nuts_result(options, sampler, **problem):
    """Run it again, longer, until it converges or would outlast our patience. Only the last run is timed."""
    draws, tuning = 1000, 1000
    while True:
        result = Result(sampler, **run_peer(options, "nuts.py", sampler=sampler, draws=draws, **problem))
        affordable = options.patience / result.seconds * (draws + tuning) - tuning
        longer = int(min(draws * 1.5 * (result.rhat - 1) / 0.01, affordable))
        if result.converged or longer < 1.4 * draws:
            return result
        draws = longer


def horseshoe_pair(X, y, draws, thin):
    """thinslab's default horseshoe, and the baseline on the same posterior, run until it converges."""
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()
    tau_scale = 0.2 * np.clip(len(y) / 10, 2, 5) / X.shape[1]
    model = ts.SparseRegressor(ts.Horseshoe(ts.HalfCauchy(tau_scale)), draws=draws, random_state=0)
    ours = thinslab_result(model, X, y)
    rotation = rotate(X, np.full((len(y), 1), len(y) ** -0.5))
    problem = rotation.rows, rotation.axes.T @ y, tau_scale
    johndrow.Chain(*problem, np.random.default_rng(0)).run(1, 1)
    chains = [johndrow.Chain(*problem, rng) for rng in np.random.default_rng(0).spawn(4)]
    kept, seconds = np.empty((4, 0, X.shape[1] + 2), np.float32), 0.0
    while True:
        count = draws // 4 if kept.size else draws
        more, spent = timed(
            lambda *how: [chain.run(*how) for chain in chains], count, thin, 0 if kept.size else 50 * thin
        )
        kept, seconds = np.concatenate([kept, [np.hstack(each) for each in more]], axis=1), seconds + spent
        if (baseline := Result("Johndrow", kept, seconds)).converged:
            return ours, baseline
        if seconds > 60:
            print(f"    so far:{baseline.line(ours)}", file=sys.stderr, flush=True)
        if kept.shape[1] >= 2 * draws:
            kept, thin = kept[:, ::2], 2 * thin


def against_johndrow_small(options):
    print("weak-sparse, horseshoe, 12 data sets")
    rates = []
    for seed in range(2027, 2039):
        ours, baseline = horseshoe_pair(*ts.make_weak_sparse(random_state=seed)[:2], draws=3000, thin=8)
        print(baseline.line(ours), flush=True)
        rates.append([ours.rate, baseline.rate, ours.rate / baseline.rate])
    print(
        "  geometric means: thinslab {:,.0f}, Johndrow {:,.0f}, ratio {:.2f}".format(
            *np.exp(np.log(rates).mean(axis=0))
        )
    )


def riboflavin(options):
    table = pd.read_csv(options.data / "riboflavin.csv.gz", index_col="id").to_numpy()
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    return table[:, 1:], table[:, 0]


def against_johndrow_large(options):
    ours, baseline = horseshoe_pair(*riboflavin(options), draws=1200, thin=100)
    print(f"riboflavin, horseshoe\n{ours.line(ours)}\n{baseline.line(ours)}", flush=True)


def against_millipede(options, runs=8):
    """A point mass with five expected. millipede's slab is scaled by the noise, so the two differ slightly."""
    X, y = riboflavin(options)
    prior = ts.SpikeSlab(inclusion=5 / X.shape[1], spike_sd=0, slab_sd=0.4)
    ts.SparseRegressor(prior, draws=10).fit(X, y)
    fits = [
        timed(ts.SparseRegressor(prior, draws=1000, n_jobs=1, random_state=seed).fit, X, y)
        for seed in range(runs)
    ]
    ours = np.array([model.inclusion_ for model, _ in fits]), np.mean([seconds for _, seconds in fits])
    precision = (np.median(fits[0][0].posterior_.noise_sd) / 0.4) ** 2
    peer = run_peer(options, "tempered_gibbs.py", X=X, y=y, precision=precision, runs=runs)
    print("riboflavin, inclusion probabilities")
    costs = []
    for name, (inclusion, seconds) in {
        "thinslab": ours,
        "millipede": (peer["inclusion"], peer["seconds"]),
    }.items():
        costs.append(inclusion.var(axis=0, ddof=1).sum() * seconds)
        print(f"  {name:10} between-run variance × seconds {costs[-1]:.4f}  ({seconds:.1f} s a run)")
    gap = np.abs(ours[0].mean(axis=0) - peer["inclusion"].mean(axis=0)).max()
    print(f"  thinslab is {costs[1] / costs[0]:.1f}×; largest gap in a probability {gap:.2f}", flush=True)


PARTS = {
    "nuts": against_nuts,
    "johndrow-small": against_johndrow_small,
    "johndrow-large": against_johndrow_large,
    "millipede": against_millipede,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--peers", type=Path, default=ROOT / ".venv-peers", help="the peers' environment")
    parser.add_argument("--patience", type=float, default=75, help="CPU-seconds that a NUTS run may take")
    options = parser.parse_args()
    with threadpool_limits(1):
        for part in options.parts:
            PARTS[part](options)
