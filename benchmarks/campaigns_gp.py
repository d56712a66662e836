"""BoTorch's default Gaussian process with qLogEI, on the pools that campaigns.py has cached.

    python benchmarks/campaigns_gp.py CACHE

It needs `pip install botorch` but not thinslab, so it can have an environment of its own.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from botorch.acquisition.logei import qLogExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.models.model import Model
from botorch.optim import optimize_acqf_discrete
from botorch.posteriors import GPyTorchPosterior
from gpytorch.distributions import MultivariateNormal
from gpytorch.mlls import ExactMarginalLogLikelihood


class OnPool(Model):
    """The GP's posterior, worked out once for the pool and looked up by row number. This only saves time."""

    num_outputs = 1

    def __init__(self, gp, X):
        super().__init__()
        joint = gp.posterior(X).distribution
        self.mean, self.covariance = joint.mean, joint.covariance_matrix

    def posterior(self, X, **_):
        rows = X[..., 0].long()
        covariance = self.covariance[rows[..., :, None], rows[..., None, :]]
        return GPyTorchPosterior(
            MultivariateNormal(self.mean[rows], covariance + 1e-10 * torch.eye(X.shape[-2]))
        )


def next_batch(X, y, measured, size):
    gp = SingleTaskGP(X[measured], y[measured, None])
    fit_gpytorch_mll(ExactMarginalLogLikelihood(gp.likelihood, gp))
    choices = torch.tensor(np.setdiff1d(np.arange(len(X)), measured), dtype=torch.double)[:, None]
    with torch.no_grad():
        improvement = qLogExpectedImprovement(OnPool(gp, X), best_f=y[measured].max())
        chosen, _ = optimize_acqf_discrete(improvement, size, choices, max_batch_size=128)
    return chosen[:, 0].long().tolist()


def replay(X, y, start):
    torch.manual_seed(start)
    measured = np.random.default_rng([0, start]).permutation(len(y))[:10].tolist()  # as thinslab.backtest
    for _ in range(8):
        measured += next_batch(X, y, measured, 5)
    return measured


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--starts", type=int, default=20)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    for start in range(options.starts):
        for pool in sorted(options.cache.glob("*.npz")):
            if not (result := options.cache / f"{pool.stem}.gp.{start}.json").exists():
                X, y = (np.load(pool)[name] for name in "Xy")
                X = X[:, np.ptp(X, axis=0) > 0]
                unit_cube = (X - X.min(axis=0)) / np.ptp(X, axis=0)
                began = time.process_time()
                picks = replay(torch.tensor(unit_cube), torch.tensor(y), start)
                result.write_text(json.dumps({"picks": picks, "seconds": time.process_time() - began}))


if __name__ == "__main__":
    main()
